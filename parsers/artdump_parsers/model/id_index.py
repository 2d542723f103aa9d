"""Finds an object's index from its id.

Ids are addresses, so their high bits pick a bucket of the sorted ids, and a binary search finishes
the job. Nearby objects share cache lines, and no choice of ids makes a lookup worse than logarithmic.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import MISSING, NULL, Ids, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel

_IDS_PER_BUCKET = 8


class IdIndex(NamedTuple):
    ids: Ids
    bucket_starts: Indexes
    lowest: np.uint64
    shift: np.uint64

    def find_all(self, wanted: Ids) -> Indexes:
        """The index of each id: NULL for 0, MISSING for one that is not there."""
        found = np.empty(len(wanted), np.int32)
        _find_each(self, np.require(wanted, np.uint64, ["C", "W"]), found)
        return found


def index_ids(sorted_ids: Ids) -> IdIndex:
    lowest, highest = (int(sorted_ids[0]), int(sorted_ids[-1])) if len(sorted_ids) else (0, 0)
    bucket_bits = (len(sorted_ids) // _IDS_PER_BUCKET + 1).bit_length()
    shift = max((highest - lowest).bit_length() - bucket_bits, 0)
    bucket_starts = np.empty(((highest - lowest) >> shift) + 2, np.int32)
    index = IdIndex(sorted_ids, bucket_starts, np.uint64(lowest), np.uint64(shift))
    _fill_buckets(index)
    return index


def sort_ids(ids: Ids) -> Longs:
    """The positions that put the ids in rising order, keeping only the first of each."""
    # A stable sort is near-linear on the long rising runs that heap walks produce.
    order = np.argsort(ids, kind="stable")
    in_order = ids.take(order)
    repeats = np.flatnonzero(in_order[1:] == in_order[:-1]) + 1
    return np.delete(order, repeats) if len(repeats) else order


@helper
def find(index: IdIndex, wanted: np.uint64) -> int:
    if wanted == 0:
        return NULL
    bucket = (wanted - index.lowest) >> index.shift
    if wanted < index.lowest or bucket >= np.uint64(len(index.bucket_starts) - 1):
        return MISSING
    low = np.int64(index.bucket_starts[bucket])
    end = high = np.int64(index.bucket_starts[bucket + np.uint64(1)])
    while low < high:
        middle = (low + high) >> 1
        if index.ids[np.uint64(middle)] < wanted:
            low = middle + 1
        else:
            high = middle
    return low if low < end and index.ids[np.uint64(low)] == wanted else MISSING  # type: ignore[return-value]


@kernel
def _fill_buckets(index: IdIndex) -> None:
    bucket = 0
    for position in range(len(index.ids)):
        own_bucket = int(np.int64((index.ids[position] - index.lowest) >> index.shift))
        while bucket <= own_bucket:
            index.bucket_starts[bucket] = position
            bucket += 1
    for rest in range(bucket, len(index.bucket_starts)):
        index.bucket_starts[rest] = len(index.ids)


@kernel
def _find_each(index: IdIndex, wanted: Ids, found: Indexes) -> None:
    for position in range(len(wanted)):
        found[position] = find(index, wanted[position])
