"""DataFrames as the tables and bar charts of a page, cut to a size that a browser takes with ease."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from artdump.render.page.parts import Bars, Cell, Series, Table, clipped
from artdump.render.wording import count, signed, size

Writer = Callable[[Any], str]

_MOST_ROWS = 500
# Long names would otherwise make a large page of few rows.
_BYTES_A_ROW = 180
_LONGEST_CATEGORY = 26
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ESCAPED_IN_A_PAGE, _LONGER_IF_ESCAPED = re.compile("[<>&']"), len(r"\u003c") - 1


class Column(NamedTuple):
    header: str
    name: str
    write_number: Writer | None = None
    """None for a column of text."""
    is_optional: bool = False
    """Left out if it holds only zeros and nulls."""


def size_change(number: Any) -> str:
    return signed(number, size(number))


def count_change(number: Any) -> str:
    return signed(number, count(number))


def leaders(frame: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Ordered so that any first rows have the largest by each measure, whichever the reader sorts by."""
    sizes = frame[list(measures)].astype("float64").abs()
    ranks = sizes.where(sizes > 0).rank(ascending=False, method="first").min(axis=1)
    return frame.loc[ranks.sort_values(kind="stable").index]


def table(
    title: str,
    frame: pd.DataFrame,
    columns: Iterable[Column],
    note: str,
    *,
    keep_largest: Sequence[str] = (),
    most_rows: int = _MOST_ROWS,
    is_folded: bool = False,
) -> Table:
    """The rows keep their order. If there are too many, the first stay, or those of `keep_largest`."""
    frame = frame.reset_index(drop=True)
    shown = [each for each in columns if not each.is_optional or frame[each.name].dropna().astype(bool).any()]
    candidates = (leaders(frame, keep_largest) if keep_largest else frame).iloc[:most_rows]
    rows = dict(
        zip(candidates.index, _rows_within(candidates, shown, most_rows * _BYTES_A_ROW), strict=False)
    )
    return Table(
        title,
        note,
        headers=[each.header for each in shown],
        is_number=[each.write_number is not None for each in shown],
        rows=[rows[place] for place in sorted(rows)],
        total_rows=len(frame),
        is_folded=is_folded,
    )


def _rows_within(frame: pd.DataFrame, columns: list[Column], budget: int) -> Iterator[list[Cell]]:
    for values in zip(*(frame[each.name].tolist() for each in columns), strict=True):
        row = [_cell(value, each.write_number) for value, each in zip(values, columns, strict=True)]
        text = _as_json(row)
        budget -= len(text.encode()) + _LONGER_IF_ESCAPED * len(_ESCAPED_IN_A_PAGE.findall(text))
        if budget < 0:
            return
        yield row


def _cell(value: Any, write_number: Writer | None) -> Cell:
    if write_number is None:
        return "" if pd.isna(value) else clipped(value)
    return write_number(value), _plain(value)


def _plain(number: Any) -> float | None:
    return None if pd.isna(number) else number


def bars(title: str, unit: str, categories: Iterable[Any], write: Writer, **series: "pd.Series[Any]") -> Bars:
    return Bars(
        title,
        unit,
        [clipped(each, _LONGEST_CATEGORY) for each in categories],
        [
            Series(name, list(map(_plain, values.tolist())), list(map(write, values.tolist())))
            for name, values in series.items()
        ],
    )
