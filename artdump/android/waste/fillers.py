"""Notices contents that a sanitiser overwrote with one character, and that only look like copies."""

import numpy as np
import pandas as pd

from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import Payloads

_FEWEST_STRINGS = 20
_FEWEST_OF_A_LETTER = 200
_LOWEST_SHARE = 0.1
_SOME_LENGTHS, _MANY_LENGTHS = 5, 20
_SHORTEST = 3
_MIXED = -1


def fillers_of(strings: Payloads) -> Longs:
    """An app may well repeat a row of dashes, but not in many lengths, and not as most of its strings."""
    units, count = _units(strings), np.count_nonzero(strings.sizes)
    is_even = (units != _MIXED) & (strings.sizes >= _SHORTEST)
    found = pd.Series(strings.sizes[is_even]).groupby(units[is_even]).agg(["size", "nunique"])
    strings_of, lengths = found["size"].to_numpy(), found["nunique"].to_numpy()
    fewest = [_FEWEST_OF_A_LETTER if chr(unit).isalnum() else _FEWEST_STRINGS for unit in found.index]
    is_filler = (lengths >= _MANY_LENGTHS) | (strings_of >= np.maximum(fewest, count / 2))
    is_filler |= (lengths >= _SOME_LENGTHS) & (strings_of >= max(_FEWEST_STRINGS, _LOWEST_SHARE * count))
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
        if start == UNKNOWN or size == 0:
            continue
        end, second = start + min(size, 2), data[start + min(size - 1, 1)]
        while end < start + size and data[end] == data[end - 2]:
            end += 1
        low, high = np.int64(min(data[start], second)), np.int64(max(data[start], second))
        if end == start + size:
            units[row] = high if low == 0 or low == high else low << 8 | high
