"""The options that say how and where a result is written."""

from collections.abc import Sequence
from dataclasses import dataclass

import click

import artdump
from artdump.cli.command import Decorator, bundled
from artdump.cli.destination import check_destination, write_text
from artdump.cli.status import Exit, tell
from artdump.render.row_limits import MOST_TOP_ROWS
from artdump_parsers.notices import Noticed, Severity, with_severity

_FOR_PEOPLE = ("text", "markdown")
_FORMATS = ("text", "json", "csv", "markdown")
_PARTIAL_ADVICE = " The result is partial; use a whole copy if you can."


@dataclass(frozen=True)
class Output:
    format_name: str = "text"
    path: str | None = None
    limit: int | None = None
    table: str | None = None

    @property
    def rows_needed(self) -> int | None:
        """For a table that is slow to make whole. One more than is shown tells that there are more."""
        if self.format_name not in _FOR_PEOPLE:
            return self.limit
        return 1 + (MOST_TOP_ROWS if self.limit is None else self.limit)

    def check(self, inputs: Sequence[str]) -> None:
        check_destination(self.path, inputs)

    def write(self, text: str) -> None:
        write_text(self.path, [text], None)

    def emit(self, presenter: str, result: "artdump.Result", about: str | None = None) -> Exit:
        """Writes the result, and its notices as being `about` a file."""
        from artdump.render.formats import render
        from artdump.render.text import ASCII_FALLBACKS

        if self.table is not None and self.table not in result:
            raise artdump.UsageError(f"there is no table {self.table!r}; choose from {', '.join(result)}.")
        status = tell_notices(result, about)
        pieces = render(presenter, result, self.format_name, self.limit, self.table)
        fallbacks = ASCII_FALLBACKS if self.format_name == "text" else None
        write_text(self.path, pieces, fallbacks, is_private=bool(result.arguments.get("values")))
        return status


def tell_notices(result: Noticed, about: str | None = None) -> Exit:
    """Returns the exit status that follows from them."""
    from artdump_parsers.io.streams import label_of

    first_loss = next(iter(with_severity(result.notices, Severity.LOSS)), None)
    for notice in result.notices:
        advice = _PARTIAL_ADVICE if notice is first_loss and not notice.advice else ""
        tell("warning", f"{label_of(about) + ': ' if about else ''}{notice}.{advice}")
    return Exit.DONE if result.complete else Exit.PARTIAL


def _format_option(*formats: str) -> Decorator:
    """The first is the default."""
    text = f"How to write the result. By default, {formats[0]}."
    return click.option("--format", "format_name", type=click.Choice(formats), default=formats[0], help=text)


def _output_options(*formats: str) -> Decorator:
    return bundled(
        "output",
        Output,
        _format_option(*formats),
        click.option("-o", "--output", "path", metavar="FILE", type=click.Path(), help="Write to this file."),
        click.option(
            "--limit",
            type=click.IntRange(min=0),
            metavar="N",
            help="At most N rows of a table."
            " By default, JSON and CSV have all rows and other formats the top ones.",
        ),
        click.option("--table", metavar="NAME", help="Write only this table."),
    )


format_option = _format_option(*_FORMATS)
output_options = _output_options(*_FORMATS)
gate_output_options = _output_options("markdown", "junit", "text", "json", "csv")
