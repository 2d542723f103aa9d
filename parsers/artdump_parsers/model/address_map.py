"""Finds an object's index from its address in one load, where the objects lie close together.

A cell stands for 32 addresses. Its low half has a bit for each that begins an object, and its high half
counts the objects before them. Cells of unused addresses are never written, and so take no memory.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import MISSING, NULL, Ids
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.vm.members import OBJECT_ALIGNMENT

_ADDRESSES_IN_A_CELL = 32
_BYTES_IN_A_CELL = np.uint64(_ADDRESSES_IN_A_CELL * OBJECT_ALIGNMENT)
_ALIGNMENT = np.uint64(OBJECT_ALIGNMENT)
_MOST_CELLS_AN_OBJECT = 16
_ONE, _HALF = np.uint64(1), np.uint64(_ADDRESSES_IN_A_CELL)


class AddressMap(NamedTuple):
    cells: Ids
    """Empty if the ids are too far apart, or are no aligned addresses."""
    lowest: np.uint64


def map_addresses(sorted_ids: Ids) -> AddressMap:
    length = int((sorted_ids[-1] - sorted_ids[0]) // _BYTES_IN_A_CELL) + 1
    if length <= _MOST_CELLS_AN_OBJECT * len(sorted_ids):
        addresses = AddressMap(np.zeros(length, np.uint64), sorted_ids[0])
        if _fill_cells(addresses, sorted_ids):
            return addresses
    return AddressMap(np.empty(0, np.uint64), sorted_ids[0])


@helper
def find_by_address(addresses: AddressMap, wanted: np.uint64) -> int:
    if wanted == 0:
        return NULL
    # One below the lowest wraps around to beyond the highest.
    distance = wanted - addresses.lowest
    if distance // _BYTES_IN_A_CELL >= np.uint64(len(addresses.cells)) or distance % _ALIGNMENT:
        return MISSING
    cell = addresses.cells[distance // _BYTES_IN_A_CELL]
    bit = _ONE << (distance // _ALIGNMENT % _HALF)
    if not cell & bit:
        return MISSING
    found, earlier = np.int64(cell >> _HALF), cell & (bit - _ONE)
    # The compiler makes one instruction of this loop.
    while earlier:
        earlier &= earlier - _ONE
        found += 1
    return found  # type: ignore[return-value]


@kernel
def _fill_cells(addresses: AddressMap, sorted_ids: Ids) -> bool:
    for row in range(len(sorted_ids)):
        distance = sorted_ids[row] - addresses.lowest
        if distance % _ALIGNMENT:
            return False
        cell = addresses.cells[distance // _BYTES_IN_A_CELL] or np.uint64(row) << _HALF
        addresses.cells[distance // _BYTES_IN_A_CELL] = cell | _ONE << (distance // _ALIGNMENT % _HALF)
    return True
