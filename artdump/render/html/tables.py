"""Tables and bar charts as the page's script takes them, cut to a size that a browser shows with ease."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import pandas as pd

from artdump.core.printable import printable
from artdump.render.document import Bars, Column, Medium, Row, Table, leaders, records_of, written
from artdump.render.html.sites import Part, Site
from artdump.render.wording import clipped, label

Cell = str | tuple[str, float | None] | dict[str, list[Part]]
"""Text; a number as it is written and as it sorts; or the `parts` of a text with links."""

ROWS_A_PAGE = 100
"""Of a list that the explorer makes only as far as it is shown."""

# Long names would otherwise make a large page of few rows.
_BYTES_A_ROW = 180
_LONGEST_LINE = 200
_BYTES_OF_DETAILS = 2_000_000
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ESCAPED_IN_A_PAGE, _LONGER_IF_ESCAPED = re.compile("[<>&']"), len(r"\u003c") - 1


class Grid(NamedTuple):
    columns: Sequence[Column]
    rows: list[tuple[Cell, ...]]
    has_more: bool
    details: list[list[list[int]]]
    """By row and trace: its title and then its lines, as places in `lines`. Paths share most of theirs."""
    lines: list[str]


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float | None]
    texts: list[str]


@dataclass(frozen=True)
class Plot:
    categories: list[str]
    series: list[Series]

    @property
    def most(self) -> float:
        return max((abs(value or 0) for each in self.series for value in each.values), default=0) or 1


def shown(text: str, most: int = 400) -> str:
    return clipped(printable(text), most)


def grid_of(table: Table, site: Site) -> Grid:
    """The rows keep their order."""
    frame, length = (
        table.rows.reset_index(drop=True),
        ROWS_A_PAGE if table.is_open_ended else table.most_on_page,
    )
    first = site.page_of(table.title) * length
    kept = (leaders(frame, table.keeps_largest) if table.keeps_largest else frame).iloc[
        first : first + length
    ]
    records = records_of(kept)
    columns = written(sorted(table.columns, key=lambda each: not each.is_subject), records, Medium.PAGE)
    rows = list(zip(*(_cells(column, texts, records, site) for column, texts in columns), strict=True))
    budget = length * _BYTES_A_ROW
    if not site.is_live and _bytes_in_a_page(rows) > budget:
        rows = rows[: sum(used <= budget for used in accumulate(map(_bytes_in_a_page, rows)))]
    order = kept.index[: len(rows)].argsort().tolist()
    details, lines = _details(table, records[: len(rows)]) if table.details and not site.is_live else ([], [])
    return Grid(
        [column for column, _ in columns],
        [rows[place] for place in order],
        first + len(rows) < len(frame),
        [details[place] for place in order] if details else [],
        lines,
    )


def _cells(column: Column, texts: list[str], rows: list[Row], site: Site) -> list[Cell]:
    if column.is_number:
        numbers = [_plain(row[column.sorts_by]) if column.sorts_by else None for row in rows]
        return list(zip(texts, numbers, strict=True))
    if not site.is_live and not (column.target and any(site.address(column.target(row)) for row in rows[:1])):
        return list(map(shown, texts))
    found = (
        site.parts(shown(text), column.target and column.target(row))
        for text, row in zip(texts, rows, strict=True)
    )
    return [
        {"parts": parts} if any(address for _, address in parts) else "".join(text for text, _ in parts)
        for parts in found
    ]


def _details(table: Table, rows: list[Row]) -> tuple[list[list[list[int]]], list[str]]:
    assert table.details is not None
    places, room = dict[str, int](), _BYTES_OF_DETAILS

    def place_of(text: str) -> int:
        nonlocal room
        room -= 0 if text in places else min(len(text), _LONGEST_LINE) + _LONGER_IF_ESCAPED * text.count("<")
        return places.setdefault(text, len(places))

    details = [
        [[place_of(each.title), *(place_of(line.text) for line in each.lines)] for each in table.details(row)]
        if room > 0
        else []
        for row in rows
    ]
    return details, [shown(each, _LONGEST_LINE) for each in places]


def _bytes_in_a_page(cells: Sequence[Any]) -> int:
    text = _as_json(cells)
    return len(text.encode()) + _LONGER_IF_ESCAPED * len(_ESCAPED_IN_A_PAGE.findall(text))


def _plain(number: Any) -> float | None:
    return None if pd.isna(number) else number


def plot_of(chart: Bars, longest: int = 26) -> Plot:
    return Plot(
        [shown(label(each), longest) for each in chart.categories],
        [
            Series(shown(name, longest), list(map(_plain, values)), list(map(chart.write, values)))
            for name, values in chart.series.items()
        ],
    )
