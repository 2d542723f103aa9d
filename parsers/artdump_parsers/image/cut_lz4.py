"""Unpacks the beginning of an LZ4 block, which the library takes only whole."""

import lz4.block
import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.compute.kernels import helper, kernel

_LONG_LENGTH = 15
_SHORTEST_MATCH = 4
_OFFSET_SIZE = 2
# A block must end in a run of literals, and no match may begin in its last 12 bytes.
_FILLER = 12
_ENDING = bytes([_FILLER << 4]) + bytes(_FILLER)


def unpack_beginning(stored: Bytes, most: int) -> Bytes:
    """What its whole sequences stand for, up to `most` bytes. Empty if they are damaged."""
    data = stored.tobytes()
    used, size = _whole_sequences(np.frombuffer(data, np.uint8), most)
    try:
        return np.frombuffer(lz4.block.decompress(data[:used] + _ENDING, size + _FILLER), np.uint8)[:size]
    except (lz4.block.LZ4BlockError, ValueError, OverflowError):
        return stored[:0]


@helper
def _length(data: Bytes, position: int, length: int) -> tuple[int, int]:
    """The length whose first part is given, and the position after it."""
    continues = length == _LONG_LENGTH
    while continues:
        if position >= len(data):
            return length, len(data) + 1
        length += int(np.int64(data[position]))
        continues = data[position] == 0xFF
        position += 1
    return length, position


@kernel
def _whole_sequences(data: Bytes, most: int) -> tuple[int, int]:
    """Their stored and their unpacked bytes."""
    used = size = 0
    while used < len(data):
        token = int(np.int64(data[used]))
        literals, position = _length(data, used + 1, token >> 4)
        matched, position = _length(data, position + literals + _OFFSET_SIZE, token & _LONG_LENGTH)
        grown = size + literals + matched + _SHORTEST_MATCH
        if position > len(data) or grown > most:
            break
        used, size = position, grown
    return used, size
