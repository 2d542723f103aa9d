"""Names for the array types that every table is made of, and helpers for ragged tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint64]
Indexes = NDArray[np.int32]
Counts = NDArray[np.uint32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]

NULL = -1
"""In a column of indexes: there is nothing here."""

MISSING = -2
"""In a column of indexes: there is something, but the input does not hold it."""

UNKNOWN = -1
"""In a column of sizes, counts or flag words: the input cannot say."""


def round_up(values: Any, multiple: Any) -> Any:
    """Rounds an integer, or each of an array's, up to a power of two."""
    return (values + (multiple - 1)) & -multiple


def offset_type(file_size: int) -> type[np.signedinteger[Any]]:
    """The narrowest for places in a file. It is signed and has room to spare, so that sums are safe."""
    return np.int32 if file_size < 2**31 - 2**20 else np.int64


def starts_from_counts(counts: Integers | Bools) -> Longs:
    """Row boundaries of a ragged table: row `i` is `starts[i]:starts[i + 1]`."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def row_of_each_item(starts: Integers) -> Indexes:
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def sum_rows(starts: Integers, values: Integers | Bools) -> Longs:
    totals, rows = np.zeros(len(starts) - 1, np.int64), np.flatnonzero(np.diff(starts))
    if len(rows):
        totals[rows] = np.add.reduceat(values[: starts[-1]], starts[rows].astype(np.intp), dtype=np.int64)
    return totals


def concatenated_ranges(firsts: Integers, counts: Integers) -> Longs:
    """`range(first, first + count)` for each pair, end to end."""
    starts = starts_from_counts(counts)
    shifts = np.repeat(firsts.astype(np.int64) - starts[:-1], counts)
    return np.arange(starts[-1], dtype=np.int64) + shifts
