"""Turns NumPy columns into those of a DataFrame."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from artdump_parsers.compute.columns import UNKNOWN, Ids, Integers


def id_column(ids: Ids) -> Any:
    """Ids as text, null for 0. Text survives JSON readers and spreadsheets, which round 64-bit numbers."""
    texts = np.array(list(map(hex, ids.tolist())), object)
    texts[ids == 0] = None
    return text_column(texts)


def text_column(texts: Iterable[str | None]) -> Any:
    return pd.array(texts if isinstance(texts, np.ndarray) else list(texts), dtype="string")


def looked_up(names: Sequence[str | None], rows: Integers) -> Any:
    """A text column of `names[row]`; null where the row is negative."""
    return text_column(np.array([*names, None], object)[np.maximum(rows.astype(np.int64), -1)])


def nullable(values: Integers | list[int]) -> Any:
    """Integers in which UNKNOWN becomes null."""
    numbers = np.array(values, np.int64)
    return pd.arrays.IntegerArray(numbers, numbers == UNKNOWN)


def typed_table(rows: list[dict[str, Any]], **dtypes: str) -> pd.DataFrame:
    """`dtypes` are for columns that may hold nothing but nulls, from which no type can be told."""
    texts = {name: "string" for name, value in rows[0].items() if isinstance(value, str)}
    return pd.DataFrame(rows).astype(texts | dtypes)
