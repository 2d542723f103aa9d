"""Notices contents that a sanitiser overwrote with one character, and that only look like copies."""

import numpy as np
import pandas as pd

from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import Payloads

_FEWEST_STRINGS = 20
_LOWEST_SHARE = 0.01
_FEWEST_LENGTHS = 5
_MIXED = -1


def fillers_of(strings: Payloads) -> Longs:
    """An app may well repeat a row of dashes, but not in many lengths, and not as most of its strings."""
    units, count = _units(strings), np.count_nonzero(strings.sizes)
    found = pd.Series(strings.sizes[units != _MIXED]).groupby(units[units != _MIXED]).agg(["size", "nunique"])
    is_letter = np.array([chr(unit).isalnum() for unit in found.index], np.bool_)
    is_filler = (found["size"] >= max(_FEWEST_STRINGS, _LOWEST_SHARE * count)) & (
        (found["nunique"] >= _FEWEST_LENGTHS) | (~is_letter & (2 * found["size"] >= count))
    )
    return found.index[is_filler].to_numpy(np.int64)


def is_filled(payloads: Payloads, fillers: Longs) -> Bools:
    return np.isin(_units(payloads), fillers) if len(fillers) else np.zeros(len(payloads.sizes), np.bool_)


def _units(payloads: Payloads) -> Longs:
    """The byte or the two that each content repeats, in either order and without a zero beside it."""
    units = np.full(len(payloads.starts), _MIXED, np.int64)
    _find_units(payloads.data, payloads.starts, payloads.sizes, units)
    return units


@kernel
def _find_units(data: Bytes, starts: Longs, sizes: Longs, units: Longs) -> None:
    for row in range(len(starts)):
        start, size = starts[row], sizes[row]
        if start == UNKNOWN or size < 3:
            continue
        end = start + 2
        while end < start + size and data[end] == data[end - 2]:
            end += 1
        low, high = np.int64(min(data[start], data[start + 1])), np.int64(max(data[start], data[start + 1]))
        if end == start + size:
            units[row] = high if low == 0 or low == high else low << 8 | high
