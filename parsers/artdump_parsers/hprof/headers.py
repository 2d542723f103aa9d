"""Tells the header of a top-level record from other bytes."""

from functools import cache
from typing import NamedTuple

import numpy as np
from construct import SizeofError

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import helper
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.hprof.numbers import read_u4
from artdump_parsers.hprof.records import RECORD_HEADER, Tag, records_for
from artdump_parsers.hprof.shapes import HEADER_SIZE, LENGTH_AT

LENGTH_WRAPS_AT = 1 << 32
TIME_AT = offset_of(RECORD_HEADER, "microseconds")
_MOST_NAME_BYTES = _MOST_FRAMES = 0xFFFF
# Three headers in a row that agree on the time, or eight that do not, are no accident.
_PROOF = 8
_WORTH_OF_SAME_TIME = 3


class Lengths(NamedTuple):
    """By tag, the bodies that real writers produce. An unknown tag has a negative `longest`."""

    shortest: Longs
    longest: Longs


@cache
def lengths_for(id_size: int) -> Lengths:
    shortest, longest = np.zeros(256, np.int64), np.full(256, -1, np.int64)
    longest[list(Tag)] = LENGTH_WRAPS_AT - 1
    for tag, body in records_for(id_size).bodies.items():
        try:
            shortest[tag] = longest[tag] = body.sizeof()
        except SizeofError:
            shortest[tag] = id_size
    longest[Tag.STRING] = id_size + _MOST_NAME_BYTES
    longest[Tag.STACK_TRACE] = id_size * _MOST_FRAMES
    return Lengths(shortest, longest)


@helper
def stated_end(data: Bytes, offset: int) -> int:
    return offset + HEADER_SIZE + read_u4(data, offset + LENGTH_AT)


@helper
def time_of(data: Bytes, offset: int) -> int:
    """Always 0 from Android and HotSpot. Only the old hprof agent keeps time."""
    return read_u4(data, offset + TIME_AT)


@helper
def holds_heap(tag: int) -> bool:
    return tag == Tag.HEAP_DUMP_SEGMENT.value or tag == Tag.HEAP_DUMP.value


@helper
def is_of_heap(tag: int) -> bool:
    """No sub-record has any of these tags."""
    return holds_heap(tag) or tag == Tag.HEAP_DUMP_END.value


@helper
def is_plausible(data: Bytes, lengths: Lengths, offset: int) -> bool:
    if offset + HEADER_SIZE > len(data):
        return False
    tag = data[offset]
    return bool(lengths.shortest[tag] <= read_u4(data, offset + LENGTH_AT) <= lengths.longest[tag])


@helper
def begins_records(data: Bytes, lengths: Lengths, offset: int, time: int) -> bool:
    """Whether enough headers follow one another from here. `time` is that of the record before."""
    proof = 0
    while proof < _PROOF:
        if not is_plausible(data, lengths, offset):
            return proof > 0 and offset <= len(data) < offset + HEADER_SIZE
        is_same_time = time_of(data, offset) == time
        end = stated_end(data, offset)
        if proof and is_same_time and (end > len(data) or data[offset] == Tag.HEAP_DUMP_END.value):
            return True
        proof += _WORTH_OF_SAME_TIME if is_same_time else 1
        time, offset = time_of(data, offset), end
    return True
