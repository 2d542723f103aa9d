"""Renders a command's result in the format that was asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from artdump.core.result import Result
from artdump.render import formats

TOP_ROWS = 25
_SOMETHING_LOST = "part of the input was lost, so these figures are incomplete"


def _no_lead(_result: Result) -> list[str]:
    return []


@dataclass(frozen=True)
class View:
    """How one command's result reads to a person."""

    text: Callable[[Result, int], list[str]]
    """The blocks of the text report, given how many rows of a long table to show."""
    lead: Callable[[Result], list[str]] = _no_lead
    """The findings in sentences, with which Markdown opens."""
    csv_table: str | None = None
    """What CSV holds unless a table is named; None for all tables."""
    top_rows: int = TOP_ROWS
    own_formats: Mapping[str, Callable[[Result, int], str]] = field(default_factory=dict)
    """Formats that this command writes in a way of its own."""
    why_partial: str = _SOMETHING_LOST


def partial_banner(result: Result, why: str = _SOMETHING_LOST) -> list[str]:
    return [] if result.complete else [f"PARTIAL RESULT: {why}."]


def render(
    view: View, result: Result, format_name: str, limit: int | None, table: str | None
) -> Iterator[str]:
    if format_name in view.own_formats:
        return iter([view.own_formats[format_name](result, view.top_rows if limit is None else limit)])
    banner = partial_banner(result, view.why_partial)
    if format_name == "text" and table is None:
        blocks = [*banner, *view.text(result, view.top_rows if limit is None else limit)]
        return iter(["\n\n".join(filter(None, blocks)) + "\n"])

    if format_name == "csv":
        table = table or view.csv_table
    if limit is None and format_name in ("text", "markdown"):
        limit = TOP_ROWS
    names = [table] if table else list(result)
    shown = Result(
        {name: result[name].iloc[:limit] for name in names},
        complete=result.complete,
        warnings=result.warnings,
    )
    if format_name == "json":
        return formats.as_json(shown)
    if format_name == "csv":
        return formats.as_csv(shown)
    totals = {name: len(result[name]) for name in names}
    if format_name == "text":
        return chain(
            (f"{each}\n\n" for each in banner), formats.as_plain_table(shown[names[0]], totals[names[0]])
        )
    return formats.as_markdown(shown, [*banner, *([] if table else view.lead(result))], totals)
