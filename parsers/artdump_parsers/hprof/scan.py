"""The compiled walk over the sub-records of heap segments. It trusts no length that it has not checked.

It goes over them twice, on every core: once to count, and once to fill columns of the exact length.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import Bytes, Ids, Integers, Longs, offset_type
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.errors import InputError
from artdump_parsers.hprof.numbers import read_id, read_u2, read_u4
from artdump_parsers.hprof.records import HeapId, SubTag
from artdump_parsers.hprof.shapes import Dump, Shapes
from artdump_parsers.model.spaces import Space

_BYTES_IN_A_BLOCK = 8 << 20
_LONGEST_JAVA_ARRAY = 2**31 - 1
_SAME_SPACE = -1


class Stop(IntEnum):
    """Why a walk cannot go on. Negative, so that a helper can return one in place of an offset."""

    DONE = -1
    BATCH_FULL = -2
    UNKNOWN_TAG = -3
    OVERRUN = -4
    MALFORMED = -5


@dataclass
class Scan:
    """Object records and root records in file order. Offsets are those of their tags."""

    offsets: Integers
    ids: Ids
    spaces: Bytes
    class_offsets: Longs
    root_offsets: Longs
    breaks: int
    """Segments that could not be read to their end."""


class _Columns(NamedTuple):
    offsets: Integers
    ids: Ids
    spaces: Bytes
    class_offsets: Longs
    root_offsets: Longs

    @classmethod
    def of_length(cls, dump: Dump, objects: int, classes: int, roots: int) -> "_Columns":
        return cls(
            np.empty(objects, offset_type(len(dump.data))),
            np.empty(objects, np.uint64),
            np.zeros(objects, np.uint8),
            np.empty(classes, np.int64),
            np.empty(roots, np.int64),
        )


class _Place(NamedTuple):
    """What a walk has passed, and the space that it is in."""

    objects: int
    classes: int
    roots: int
    breaks: int
    space: int


def scan_segments(path: str, dump: Dump, starts: Longs, ends: Longs) -> Scan:
    def walk(label: str, columns: _Columns, places: dict[int, _Place]) -> dict[int, _Place]:
        """A block has the segments that begin in it. `places` are by its first byte, as is the result."""
        reached = {}

        def walk_block(first: int, end: int) -> None:
            own = slice(*np.searchsorted(starts, (starts[0] + first, starts[0] + end)))
            place = places.get(first, _Place(0, 0, 0, 0, _SAME_SPACE))
            reached[first] = _Place(*_walk(dump.data, dump.shapes, starts[own], ends[own], place, columns))

        for_each_block(label, int(ends[-1] - starts[0]) + 1, walk_block, _BYTES_IN_A_BLOCK)
        return reached

    places, total = {}, _Place(0, 0, 0, 0, Space.APP.value)
    for first, found in sorted(walk("Reading", _Columns.of_length(dump, 0, 0, 0), {}).items()):
        places[first] = total
        space = total.space if found.space == _SAME_SPACE else found.space
        total = _Place(*np.add(total, found).tolist())._replace(space=space)
    limits.check_objects(path, total.objects)
    columns = _Columns.of_length(dump, total.objects, total.classes, total.roots)
    ends_of_blocks = [place[:3] for _, place in sorted(walk("Listing", columns, places).items())]
    if ends_of_blocks != [place[:3] for place in (*places.values(), total)][1:]:
        raise InputError(path, "it changed while it was being read", "Wait until it has been written")
    return Scan(*columns, total.breaks)


@kernel
def _walk(
    data: Bytes, shapes: Shapes, starts: Longs, ends: Longs, place: _Place, columns: _Columns
) -> tuple[int, int, int, int, int]:
    """Lists as much as the columns have room for, and counts all."""
    objects, classes, roots, breaks, space = place
    for segment in range(len(starts)):
        offset, end = starts[segment], ends[segment]
        while offset < end:
            following = end_of_sub_record(data, shapes, offset, end)
            if following < 0:
                breaks += 1
                break
            tag = data[offset]
            if shapes.count_at[tag] or tag == SubTag.CLASS_DUMP.value:
                if objects < len(columns.offsets):
                    columns.offsets[objects] = offset
                    columns.ids[objects] = read_id(data, offset + shapes.id_at[tag], shapes.id_size)
                    # Zeros that are never written take no memory.
                    if space:
                        columns.spaces[objects] = space
                objects += 1
                if tag == SubTag.CLASS_DUMP.value:
                    if classes < len(columns.class_offsets):
                        columns.class_offsets[classes] = offset
                    classes += 1
            elif tag == SubTag.HEAP_DUMP_INFO.value:
                space = _space_of(read_u4(data, offset + shapes.heap_at))
            else:
                if roots < len(columns.root_offsets):
                    columns.root_offsets[roots] = offset
                roots += 1
            offset = following
    return objects, classes, roots, breaks, space


@helper
def _space_of(heap: int) -> int:
    if heap == HeapId.ZYGOTE.value:
        return Space.ZYGOTE.value
    return Space.IMAGE.value if heap == HeapId.IMAGE.value else Space.APP.value


@helper
def end_of_sub_record(data: Bytes, shapes: Shapes, start: int, end: int) -> int:
    tag = data[start]
    if shapes.head_size[tag] == 0:
        return Stop.UNKNOWN_TAG.value
    offset: int = start + shapes.head_size[tag]
    if offset > end:
        return Stop.OVERRUN.value
    if tag == SubTag.CLASS_DUMP.value:
        return end_of_class_lists(data, shapes, offset, end)
    if shapes.count_at[tag]:
        count = read_u4(data, start + shapes.count_at[tag])
        width = shapes.item_widths[tag, data[np.uint64(start + shapes.type_at[tag])]]
        if width == 0 or count > _LONGEST_JAVA_ARRAY:
            return Stop.MALFORMED.value
        if tag != SubTag.PRIMITIVE_ARRAY_NODATA.value:
            offset += count * width
    return offset if offset <= end else Stop.OVERRUN.value


@helper
def end_of_class_lists(data: Bytes, shapes: Shapes, offset: int, end: int) -> int:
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
