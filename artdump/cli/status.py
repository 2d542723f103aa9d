"""Exit statuses, and the lines that go to standard error."""

import os
import sys
from enum import IntEnum
from typing import TextIO

import click

from artdump.core.printable import printable


class Exit(IntEnum):
    DONE = 0
    CHECK_FAILED = 1
    USAGE = 2
    UNREADABLE = 3
    PARTIAL = 4
    INTERRUPTED = 130


def tell(level: str, message: str) -> None:
    try:
        click.echo(f"artdump: {level}: {printable(message)}", err=True)
    except OSError:
        # The result and the exit status still count.
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """What is still buffered would fail again when Python exits."""
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
