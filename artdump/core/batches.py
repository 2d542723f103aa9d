"""Tables that come in batches, so that none has to fit in memory as text.

A batch is a DataFrame in which two types stand for text: a uint64 column holds ids, and a categorical one
has the same categories in every batch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from artdump.core.frames import id_column
from artdump_parsers.compute.columns import NULL, Integers, Longs

ROWS_AT_ONCE = 1 << 18
ROOT_DOMINATOR = "root"
ROOT_ID = 2**64 - 1
"""In a column of ids: the roots together. Objects are aligned, so none has this id."""

Batches = Callable[[], Iterator[pd.DataFrame]]
"""Computes nothing until called. Even a table without rows yields a batch."""


def as_batch(table: pd.DataFrame) -> pd.DataFrame:
    """An ordinary table as a single batch."""
    return table.astype({name: _plain_dtype(table[name]) for name in table.columns})


def _plain_dtype(column: "pd.Series[Any]") -> str:
    return {"b": "boolean", "i": "Int64", "u": "Int64", "f": "Float64"}.get(column.dtype.kind, "string")


def spans(rows: int) -> Iterable[slice]:
    return (slice(first, min(first + ROWS_AT_ONCE, rows)) for first in range(0, max(rows, 1), ROWS_AT_ONCE))


def numbered(values: Sequence[Any]) -> tuple[Longs, list[Any]]:
    """As `pd.factorize`, which takes texts for equal if they are so up to a NUL. None becomes NULL."""
    distinct = list(dict.fromkeys(chain([None], values)))
    numbers = dict(zip(distinct, count(NULL)))
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)), distinct[1:]


class Labels:
    """Makes categorical columns from rows of a list of names, which may repeat."""

    def __init__(self, names: Sequence[str | None]) -> None:
        self._codes, distinct = numbered([*names, None])
        self._dtype = pd.CategoricalDtype(pd.Index(distinct, dtype=object))

    def of(self, rows: Integers) -> Any:
        """Null where the row is negative."""
        codes = self._codes[np.maximum(rows.astype(np.int64), -1)]
        return pd.Categorical.from_codes(codes, dtype=self._dtype, validate=False)


def holds_ids(column: "pd.Series[Any]") -> bool:
    return bool(column.dtype == np.uint64)


SQL_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE", "O": "VARCHAR"}


def column_types(batch: pd.DataFrame) -> dict[str, str]:
    return {name: SQL_TYPES.get(batch[name].dtype.kind, "VARCHAR") for name in batch.columns}


def joined(batches: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """As an ordinary table."""
    table = pd.concat(batches, ignore_index=True)
    for name in table.columns:
        if holds_ids(table[name]):
            ids = table[name].to_numpy()
            table[name] = pd.Series(id_column(ids)).mask(ids == ROOT_ID, ROOT_DOMINATOR)
        elif isinstance(table[name].dtype, pd.CategoricalDtype):
            table[name] = table[name].astype("string")
    return table
