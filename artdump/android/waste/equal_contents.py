"""Finds the contents that are equal byte for byte."""

import secrets

import numpy as np
import pandas as pd

from artdump.heap.hashing import hashes_of
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bytes, Ids, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel, prefetch
from artdump_parsers.model.snapshot import Payloads

_LARGE = 4096
_LOOK_AHEAD = 16


def first_equals(payloads: Payloads, shapes: Longs) -> Indexes:
    """For each content, the first that equals it and has the same shape."""
    data, starts, sizes = payloads.data, _starts_worth_reading(payloads), payloads.sizes
    # A fresh seed, so that no input can be made to collide.
    hashes = hashes_of(data, starts, sizes, shapes, secrets.randbits(64) | 1)
    firsts, table = np.empty(len(starts), np.int32), np.full(2 << len(starts).bit_length(), NULL, np.int32)
    _find_firsts(data, starts, sizes, shapes, hashes, table, firsts)
    return firsts


def _starts_worth_reading(payloads: Payloads) -> Longs:
    """A large content whose size no other has repeats nothing, so it need not be read."""
    starts, large = payloads.starts.copy(), np.flatnonzero(payloads.sizes >= _LARGE)
    starts[large[~pd.Series(payloads.sizes[large]).duplicated(keep=False).to_numpy()]] = UNKNOWN
    return starts


@helper
def _are_equal(data: Bytes, one: int, other: int, size: int) -> bool:
    for offset in range(size):  # noqa: SIM110
        if data[np.uint64(one + offset)] != data[np.uint64(other + offset)]:
            return False
    return True


@kernel
def _find_firsts(
    data: Bytes, starts: Longs, sizes: Longs, shapes: Longs, hashes: Ids, table: Indexes, firsts: Indexes
) -> None:
    mask = len(table) - 1
    for row in range(len(starts)):
        if row + _LOOK_AHEAD < len(starts):
            prefetch(table, np.int64(hashes[row + _LOOK_AHEAD]) & mask)
        firsts[row] = row
        if starts[row] == UNKNOWN:
            continue
        place = np.int64(hashes[row]) & mask
        while table[place] >= 0:
            other = table[place]
            is_alike = (
                hashes[other] == hashes[row] and sizes[other] == sizes[row] and shapes[other] == shapes[row]
            )
            if is_alike and _are_equal(data, starts[row], starts[other], sizes[row]):
                firsts[row] = other
                break
            place = (place + 1) & mask
        if firsts[row] == row:
            table[place] = row
