"""What a device's document and a fleet's share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Column, Noun, Row, Section, Table, figure, number, subject, words
from artdump.render.wording import count, percent, signed, size

PUBLISHED_COST = "ART's authors reported about 24 KB for the field, on a low-memory device of 2015."


def _whole(number: Any) -> str:
    """A median of counts may have a fraction."""
    return count(number if pd.isna(number) else round(number))


_MEASURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "processes": ("Processes", _whole),
    "objects": ("Objects", _whole),
    "bytes": ("Heap", size),
    "dirty_bytes": ("Heap, all dirtied", size),
    "classes": ("Classes", _whole),
    "field_bytes": ("Flags field", size),
    "dirty_field_bytes": ("Flags field, all dirtied", size),
    "estimated_bytes": ("Heap, with dirtied pages", size),
    "estimated_field_bytes": ("Flags field, with dirtied pages", size),
    "saving": ("Loads saved", percent),
}


def measures_table(title: str, rows: pd.DataFrame, headers: dict[str, str], note: str = "") -> Table:
    """A row for each measure, in that measure's unit. `headers` is by column."""

    def cell(name: str, row: Row) -> str:
        written = _MEASURES[row["measure"]][1](row[name])
        return signed(row[name], written) if name == "delta" else written

    figures = [figure(header, partial(cell, name)) for name, header in headers.items()]
    return Table(title, rows, [words(title, lambda row: _MEASURES[row["measure"]][0]), *figures], note=note)


def changes_table(title: str, result: Result) -> Table:
    headers = {"baseline": "Baseline", "current": "Now", "delta": "Change"}
    return measures_table(title, result.changes, headers, "What processes share is counted once.")


def failures_section(result: Result) -> list[Section]:
    """None if all could be read."""
    columns = [subject("Left out", lambda row: f"{row['file']}: {row['error']}")]
    listed = Table(
        "Inputs that could not be read",
        result.failures,
        columns,
        noun=Noun("failure"),
        top_rows=10,
        note="No figure includes them.",
    )
    return [Section("failures", "Left out", [listed])] if len(result.failures) else []


def totals_columns(heap: str) -> list[Column]:
    return [
        number(heap, "bytes", size),
        number("Classes", "classes"),
        number("Field cost", "field_bytes", size),
    ]
