"""Finds the contents that are equal byte for byte."""

import secrets

import numpy as np
import pandas as pd

from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bytes, Ids, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel, prefetch
from artdump_parsers.hprof.numbers import read_u4
from artdump_parsers.model.snapshot import Payloads

_LARGE = 4096
_LOOK_AHEAD = 16


def first_equals(payloads: Payloads, shapes: Longs) -> Indexes:
    """For each content, the first that equals it and has the same shape."""
    data, starts, sizes = payloads.data, _starts_worth_reading(payloads), payloads.sizes
    # A fresh seed, so that no input can be made to collide.
    seed, hashes = np.uint64(secrets.randbits(64) | 1), np.empty(len(starts), np.uint64)

    def hash_block(first: int, end: int) -> None:
        block = slice(first, end)
        _hash_each(data, starts[block], sizes[block], shapes[block], seed, hashes[block])

    for_each_block("Comparing", len(starts), hash_block)
    firsts, table = np.empty(len(starts), np.int32), np.full(2 << len(starts).bit_length(), NULL, np.int32)
    _find_firsts(data, starts, sizes, shapes, hashes, table, firsts)
    return firsts


def _starts_worth_reading(payloads: Payloads) -> Longs:
    """A large content whose size no other has repeats nothing, so it need not be read."""
    starts, large = payloads.starts.copy(), np.flatnonzero(payloads.sizes >= _LARGE)
    starts[large[~pd.Series(payloads.sizes[large]).duplicated(keep=False).to_numpy()]] = UNKNOWN
    return starts


@helper
def _mixed(state: np.uint64, value: int, seed: np.uint64) -> np.uint64:
    state = (state ^ np.uint64(value)) * seed
    return state ^ (state >> np.uint64(29))


@kernel
def _hash_each(data: Bytes, starts: Longs, sizes: Longs, shapes: Longs, seed: np.uint64, hashes: Ids) -> None:
    for row in range(len(starts)):
        if starts[row] == UNKNOWN:
            hashes[row] = 0
            continue
        state, end = seed * np.uint64(sizes[row] + 1) + np.uint64(shapes[row]), starts[row] + sizes[row]
        words_end = end - sizes[row] % 4
        for offset in range(starts[row], words_end, 4):
            state = _mixed(state, read_u4(data, offset), seed)
        for offset in range(words_end, end):
            state = _mixed(state, data[offset], seed)
        hashes[row] = (state * seed) >> np.uint64(32)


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
