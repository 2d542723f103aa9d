"""Makes standard HPROF of KOOM's: arrays without their elements, in segments that still count them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.headers import holds_heap, is_of_heap, stated_end, time_of
from artdump_parsers.hprof.numbers import read_u4
from artdump_parsers.hprof.records import FILE_HEADER, SubTag
from artdump_parsers.hprof.scan import end_of_sub_record
from artdump_parsers.hprof.shapes import HEADER_SIZE, LENGTH_AT, Dump, Shapes
from artdump_parsers.io.opening import spooled

_CHUNK = 1 << 23
_LENGTH_SIZE = HEADER_SIZE - LENGTH_AT
# If this many segments do not add up before any does, the file is something else.
_MOST_FAILURES_AT_FIRST = 4
_FARTHEST_AT_FIRST = 1 << 16


class _Patches(NamedTuple):
    offsets: Longs
    values: Bytes


def from_koom(path: str, dump: Dump) -> Bytes | None:
    """None if KOOM did not write it. Only tags and lengths change, so every offset stays true."""
    arguments = dump.data, dump.shapes, FILE_HEADER.sizeof()
    count, fitting, failing = _find_patches(*arguments, _room_for(0))
    if fitting <= failing:
        return None
    patches = _room_for(count)
    _find_patches(*arguments, patches)
    order = np.argsort(patches.offsets, kind="stable")
    return spooled(path, _patched(dump.data, patches.offsets[order], patches.values[order]))


def _room_for(count: int) -> _Patches:
    return _Patches(np.empty(count, np.int64), np.empty(count, np.uint8))


def _patched(data: Bytes, offsets: Longs, values: Bytes) -> Iterator[bytes]:
    for start in range(0, len(data), _CHUNK):
        chunk = data[start : start + _CHUNK].copy()
        within = slice(*np.searchsorted(offsets, (start, start + _CHUNK)))
        chunk[offsets[within] - start] = values[within]
        yield chunk.tobytes()


@kernel
def _find_patches(data: Bytes, shapes: Shapes, offset: int, patches: _Patches) -> tuple[int, int, int]:
    """Counts the patches, the segments that add up only without elements, and those that do not add up."""
    count = fitting = failing = 0
    while offset + HEADER_SIZE <= len(data) and (fitting or failing < _MOST_FAILURES_AT_FIRST):
        stated = end = stated_end(data, offset)
        if not holds_heap(data[offset]):
            offset = end
            continue
        at = offset + HEADER_SIZE
        while at < min(end, len(data)):
            following = _end_without_elements(data, shapes, at, min(end, len(data)))
            if following < 0:
                break
            if data[at] == SubTag.PRIMITIVE_ARRAY_DUMP.value:
                width = shapes.widths[data[at + shapes.type_at[data[at]]]]
                size = width * read_u4(data, at + shapes.count_at[data[at]])
                if width == 0 or following + size > end:
                    break
                end -= size
                count = _patch(patches, count, at, SubTag.PRIMITIVE_ARRAY_NODATA.value)
            at = following
        if at == end and (end + HEADER_SIZE > len(data) or (data[end] != 0 and time_of(data, end) == 0)):
            fitting += end < stated
        else:
            # Until the file is known to be KOOM's, it is not worth a search through some huge array.
            limit = (
                len(data) - HEADER_SIZE if fitting else min(at + _FARTHEST_AT_FIRST, len(data) - HEADER_SIZE)
            )
            while at <= limit and not (is_of_heap(data[at]) and time_of(data, at) == 0):
                at += 1
            if at <= limit:
                failing, end = failing + 1, at
            elif at + HEADER_SIZE <= len(data):
                break
        length = end - offset - HEADER_SIZE
        for place in range(_LENGTH_SIZE):
            count = _patch(patches, count, offset + HEADER_SIZE - 1 - place, (length >> 8 * place) & 0xFF)
        offset = max(end, at)
    return count, fitting, failing


@helper
def _end_without_elements(data: Bytes, shapes: Shapes, start: int, end: int) -> int:
    if data[start] != SubTag.PRIMITIVE_ARRAY_DUMP.value:
        return end_of_sub_record(data, shapes, start, end)
    following: int = start + shapes.head_size[data[start]]
    return following if following <= end else -1


@helper
def _patch(patches: _Patches, count: int, offset: int, value: int) -> int:
    if count < len(patches.offsets):
        patches.offsets[count], patches.values[count] = offset, value
    return count + 1
