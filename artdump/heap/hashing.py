"""A quick 32-bit hash of each of many stretches of bytes."""

import numpy as np

from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import UNKNOWN, Bytes, Ids, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.numbers import read_u4


def hashes_of(data: Bytes, starts: Longs, sizes: Longs, shapes: Longs, seed: int) -> Ids:
    """0 where the start is UNKNOWN. The seed must be odd."""
    hashes = np.empty(len(starts), np.uint64)

    def hash_block(first: int, end: int) -> None:
        block = slice(first, end)
        _hash_each(data, starts[block], sizes[block], shapes[block], np.uint64(seed), hashes[block])

    for_each_block("Comparing", len(starts), hash_block)
    return hashes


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
