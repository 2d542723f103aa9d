"""Big-endian numbers in the mapped file. Callers have checked that they lie inside it."""

import numpy as np

from artdump_parsers.compute.columns import Bytes, Ids, Integers, Longs
from artdump_parsers.compute.kernels import helper, kernel


@helper
def read_u2(data: Bytes, offset: int) -> int:
    return (np.int64(data[offset]) << 8) | np.int64(data[offset + 1])  # type: ignore[return-value]


@helper
def read_u4(data: Bytes, offset: int) -> int:
    # Unsigned indexes need no wrap-around test, which lets the compiler make this one load.
    at = np.uint64(offset)
    high = (np.int64(data[at]) << 24) | (np.int64(data[at + np.uint64(1)]) << 16)
    low = (np.int64(data[at + np.uint64(2)]) << 8) | np.int64(data[at + np.uint64(3)])
    return high | low  # type: ignore[return-value]


@helper
def read_id(data: Bytes, offset: int, id_size: int) -> np.uint64:
    value = read_u4(data, offset)
    if id_size == 8:
        value = (value << 32) | read_u4(data, offset + 4)
    return np.uint64(value)


def read_each(data: Bytes, offsets: Integers, widths: Integers | int) -> Ids:
    """The unsigned number at each offset."""
    values = np.empty(len(offsets), np.uint64)
    _read_each(
        data, np.require(offsets, np.int64, ["C", "W"]), np.full(len(offsets), widths, np.uint8), values
    )
    return values


@kernel
def _read_each(data: Bytes, offsets: Longs, widths: Bytes, values: Ids) -> None:
    for row in range(len(offsets)):
        if widths[row] == 4:
            values[row] = read_u4(data, offsets[row])
            continue
        value = np.uint64(0)
        for offset in range(offsets[row], offsets[row] + widths[row]):
            value = (value << np.uint64(8)) | np.uint64(data[offset])
        values[row] = value
