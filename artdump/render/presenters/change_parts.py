"""Tables and charts of what changed since a baseline, for a heap and for a device."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Bars, Block, Column, Noun, Section, Table, bars
from artdump.render.wording import size_change

_MOST_BARS = 10
_DOUBT = "Part of an input was lost, so what seems to have grown or shrunk may only be missing from one side."


def changes_section(result: Result, blocks: Sequence[Block]) -> Section:
    return Section("changes", "Changes", blocks, "" if result.complete else _DOUBT)


def movers_chart(title: str, growth: "pd.Series[int]", names: "pd.Series[str]") -> list[Bars]:
    """None if nothing changed."""
    moved = growth[growth != 0].astype("int64")
    largest = moved[moved.abs().nlargest(_MOST_BARS).index].sort_values(ascending=False)
    return (
        [bars(title, "change in bytes", names[largest.index], size_change, Change=largest)]
        if len(largest)
        else []
    )


def movers_tables(
    plural: str,
    noun: str,
    changes: pd.DataFrame,
    growth: "pd.Series[Any]",
    columns: Sequence[Column],
    note: str,
) -> list[Table]:
    """`changes` has what grew most first."""
    tables = []
    for verb, rows, top_rows in (
        ("grew", changes[growth > 0], 10),
        ("shrank", changes[growth < 0].iloc[::-1], 5),
    ):
        title = f"{plural.capitalize()} that {verb}"
        # Text shows no title.
        titled = [each._replace(header=title) if each.is_subject else each for each in columns]
        tables.append(Table(title, rows, titled, noun=Noun(noun, plural), top_rows=top_rows, note=note))
    return tables
