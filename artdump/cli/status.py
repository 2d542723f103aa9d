"""Exit statuses, and the lines that go to standard error."""

from enum import IntEnum

import click

from artdump.printable import printable


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    USAGE = 2
    UNREADABLE = 3
    PARTIAL = 4
    INTERRUPTED = 130
    TERMINATED = 143


def tell(level: str, message: str) -> None:
    click.echo(f"artdump: {level}: {printable(message)}", err=True)
