"""Rows of unequal length, kept end to end in one array."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]


def starts_of(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


def rows_and_ranks(lengths: Ints) -> tuple[Ints, Ints]:
    """For each entry: its row, and its position in the row."""
    rows = np.repeat(np.arange(len(lengths)), lengths)
    return rows, np.arange(len(rows)) - starts_of(lengths)[rows]
