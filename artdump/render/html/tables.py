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
from artdump.render.wording import clipped, label

Cell = str | tuple[str, float | None]
"""Text, or a number as it is written and as it sorts."""

# Long names would otherwise make a large page of few rows.
_BYTES_A_ROW = 180
_LONGEST_CATEGORY = 26
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ESCAPED_IN_A_PAGE, _LONGER_IF_ESCAPED = re.compile("[<>&']"), len(r"\u003c") - 1


class Grid(NamedTuple):
    columns: Sequence[Column]
    rows: list[tuple[Cell, ...]]


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float | None]
    texts: list[str]


@dataclass(frozen=True)
class Plot:
    categories: list[str]
    series: list[Series]


def shown(text: str, most: int = 400) -> str:
    return clipped(printable(text), most)


def grid_of(table: Table) -> Grid:
    """The rows keep their order."""
    frame = table.rows.reset_index(drop=True)
    kept = (leaders(frame, table.keeps_largest) if table.keeps_largest else frame).iloc[: table.most_on_page]
    records = records_of(kept)
    columns = written(sorted(table.columns, key=lambda each: not each.is_subject), records, Medium.PAGE)
    rows = list(zip(*(_cells(column, texts, records) for column, texts in columns), strict=True))
    budget = table.most_on_page * _BYTES_A_ROW
    if _bytes_in_a_page(rows) > budget:
        rows = rows[: sum(used <= budget for used in accumulate(map(_bytes_in_a_page, rows)))]
    by_place = dict(zip(kept.index.tolist(), rows, strict=False))
    return Grid([column for column, _ in columns], [by_place[place] for place in sorted(by_place)])


def _cells(column: Column, texts: list[str], rows: list[Row]) -> list[Cell]:
    if not column.is_number:
        return list(map(shown, texts))
    numbers = [_plain(row[column.sorts_by]) if column.sorts_by else None for row in rows]
    return list(zip(texts, numbers, strict=True))


def _bytes_in_a_page(cells: Sequence[Any]) -> int:
    text = _as_json(cells)
    return len(text.encode()) + _LONGER_IF_ESCAPED * len(_ESCAPED_IN_A_PAGE.findall(text))


def _plain(number: Any) -> float | None:
    return None if pd.isna(number) else number


def plot_of(chart: Bars) -> Plot:
    return Plot(
        [shown(label(each), _LONGEST_CATEGORY) for each in chart.categories],
        [
            Series(name, list(map(_plain, values)), list(map(chart.write, values)))
            for name, values in chart.series.items()
        ],
    )
