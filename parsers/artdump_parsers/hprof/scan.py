"""The compiled walk over the sub-records of heap segments. It trusts no length that it has not checked."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump_parsers import progress
from artdump_parsers.columns import Bytes, Ids, Longs
from artdump_parsers.hprof.numbers import read_id, read_u2, read_u4
from artdump_parsers.hprof.records import HeapId, SubTag
from artdump_parsers.hprof.shapes import Dump, Shapes
from artdump_parsers.kernels import helper, kernel
from artdump_parsers.snapshot import Space
from artdump_parsers.value_types import ValueType

_BATCH_LENGTH = 1 << 19
_LONGEST_JAVA_ARRAY = 2**31 - 1


class Stop(IntEnum):
    """Why the walk came back. Negative, so that a helper can return one in place of an offset."""

    DONE = -1
    BATCH_FULL = -2
    UNKNOWN_TAG = -3
    OVERRUN = -4
    MALFORMED = -5


class Break(NamedTuple):
    """A place at which a segment could not be read further."""

    cause: Stop
    offset: int
    segment_end: int


@dataclass
class Scan:
    """Object records and root records in file order. Offsets are those of their tags."""

    offsets: Longs
    ids: Ids
    spaces: Bytes
    class_offsets: Longs
    root_offsets: Longs
    breaks: list[Break]


class _Batch(NamedTuple):
    offsets: Longs
    ids: Ids
    spaces: Bytes
    class_offsets: Longs
    root_offsets: Longs


def scan_segments(dump: Dump, starts: Longs, ends: Longs) -> Scan:
    size = int((ends - starts).sum())
    batch = _new_batch(min(_BATCH_LENGTH, size + 1))
    parts: list[list[np.ndarray]] = [[] for _ in batch]
    breaks = []
    segment, offset, space = 0, int(starts[0]), int(Space.APP)
    with progress.stage("Reading", int(ends[-1] - starts[0])) as advance:
        while segment < len(starts):
            began = offset
            stop, segment, offset, space, objects, classes, roots = _walk(
                dump.data, dump.shapes, starts, ends, segment, offset, space, batch
            )
            counts = (objects, objects, objects, classes, roots)
            columns: tuple[np.ndarray, ...] = batch
            for part, column, count in zip(parts, columns, counts, strict=True):
                part.append(column[:count].copy())
            if stop not in (Stop.DONE, Stop.BATCH_FULL):
                breaks.append(Break(Stop(stop), offset, int(ends[segment])))
                offset = int(ends[segment])
            advance(offset - began)
    # One column at a time, so that only one is ever held twice.
    offsets, ids, spaces, class_offsets, root_offsets = (np.concatenate(parts.pop(0)) for _ in batch)
    return Scan(offsets, ids, spaces, class_offsets, root_offsets, breaks)


def end_of_sub_records(dump: Dump, start: int) -> int:
    """Where the sub-records that begin here stop, for a segment whose stated length cannot be right."""
    batch = _new_batch(1 << 12)
    starts, ends = np.array([start], np.int64), np.array([len(dump.data)], np.int64)
    stop, offset = Stop.BATCH_FULL.value, start
    while stop == Stop.BATCH_FULL:
        stop, _, offset, *_ = _walk(dump.data, dump.shapes, starts, ends, 0, offset, 0, batch)
    return offset


def _new_batch(length: int) -> _Batch:
    offsets, class_offsets, root_offsets = (np.empty(length, np.int64) for _ in range(3))
    return _Batch(
        offsets, np.empty(length, np.uint64), np.empty(length, np.uint8), class_offsets, root_offsets
    )


@kernel
def _walk(
    data: Bytes,
    shapes: Shapes,
    starts: Longs,
    ends: Longs,
    segment: int,
    offset: int,
    space: int,
    batch: _Batch,
) -> tuple[int, int, int, int, int, int, int]:
    objects = classes = roots = 0
    while segment < len(starts):
        offset = max(offset, starts[segment])
        end = ends[segment]
        while offset < end:
            if objects == len(batch.offsets) or roots == len(batch.root_offsets):
                return Stop.BATCH_FULL.value, segment, offset, space, objects, classes, roots
            following = _end_of_sub_record(data, shapes, offset, end)
            if following < 0:
                return following, segment, offset, space, objects, classes, roots
            tag = data[offset]
            if shapes.count_at[tag] or tag == SubTag.CLASS_DUMP.value:
                batch.offsets[objects] = offset
                batch.ids[objects] = read_id(data, offset + shapes.id_at[tag], shapes.id_size)
                batch.spaces[objects] = space
                objects += 1
                if tag == SubTag.CLASS_DUMP.value:
                    batch.class_offsets[classes] = offset
                    classes += 1
            elif tag == SubTag.HEAP_DUMP_INFO.value:
                space = _space_of(read_u4(data, offset + shapes.heap_at))
            else:
                batch.root_offsets[roots] = offset
                roots += 1
            offset = following
        segment += 1
    return Stop.DONE.value, segment, offset, space, objects, classes, roots


@helper
def _space_of(heap: int) -> int:
    if heap == HeapId.ZYGOTE.value:
        return Space.ZYGOTE.value
    return Space.IMAGE.value if heap == HeapId.IMAGE.value else Space.APP.value


@helper
def _end_of_sub_record(data: Bytes, shapes: Shapes, start: int, end: int) -> int:
    tag = data[start]
    if shapes.head_size[tag] == 0:
        return Stop.UNKNOWN_TAG.value
    offset: int = start + shapes.head_size[tag]
    if offset > end:
        return Stop.OVERRUN.value
    if tag == SubTag.CLASS_DUMP.value:
        return _end_of_class_lists(data, shapes, offset, end)
    if shapes.count_at[tag]:
        count = read_u4(data, start + shapes.count_at[tag])
        width = shapes.id_size if tag == SubTag.OBJECT_ARRAY_DUMP.value else 1
        if shapes.type_at[tag]:
            element_type = data[start + shapes.type_at[tag]]
            width = shapes.widths[element_type]
            if width == 0 or element_type == ValueType.OBJECT.value:
                return Stop.MALFORMED.value
        if count > _LONGEST_JAVA_ARRAY:
            return Stop.MALFORMED.value
        if tag != SubTag.PRIMITIVE_ARRAY_NODATA.value:
            offset += count * width
    return offset if offset <= end else Stop.OVERRUN.value


@helper
def _end_of_class_lists(data: Bytes, shapes: Shapes, offset: int, end: int) -> int:
    # Constants and statics have a value after their type; instance fields have none.
    for which in range(3):
        if offset + shapes.list_length_size > end:
            return Stop.OVERRUN.value
        count = read_u2(data, offset)
        offset += shapes.list_length_size
        for _ in range(count):
            offset += shapes.constant_type_at if which == 0 else shapes.member_type_at
            if offset >= end:
                return Stop.OVERRUN.value
            width = shapes.widths[data[offset]]
            if width == 0:
                return Stop.MALFORMED.value
            offset += 1 + (width if which < 2 else 0)
    return offset
