"""The declarations of `records`, reduced to the numbers that kernels need."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Ids, Integers, Longs
from artdump_parsers.compute.structs import offset_of, size_of
from artdump_parsers.hprof.numbers import read_each
from artdump_parsers.hprof.records import RECORD_HEADER, SubTag, Tag, records_for
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, width_table

HEADER_SIZE: int = RECORD_HEADER.sizeof()
LENGTH_AT = offset_of(RECORD_HEADER, "length")
_TAG_SIZE = 1


class Shapes(NamedTuple):
    """Tables are indexed by a sub-record's tag, and offsets count from that tag. 0 means "has none"."""

    id_size: int
    widths: Longs
    """Indexed by value type."""
    item_widths: Bytes
    """Of what a record counts, by its tag and its byte at `type_at`. A branch would often be mispredicted."""
    head_size: Longs
    id_at: Longs
    count_at: Longs
    class_at: Longs
    type_at: Longs
    heap_at: int
    list_length_size: int
    constant_type_at: int
    member_type_at: int
    """Within a static or a field, each of which begins with its name."""


@cache
def shapes_for(id_size: int) -> Shapes:
    records = records_for(id_size)

    def offsets(member: str) -> Longs:
        table = np.zeros(256, np.int64)
        for tag, head in records.heads.items():
            if any(each.name == member for each in head.subcons):
                table[tag] = _TAG_SIZE + offset_of(head, member)
        return table

    head_size = np.zeros(256, np.int64)
    for tag, head in records.heads.items():
        head_size[tag] = _TAG_SIZE + head.sizeof()
    item_widths = np.zeros((256, 256), np.uint8)
    item_widths[SubTag.INSTANCE_DUMP], item_widths[SubTag.OBJECT_ARRAY_DUMP] = 1, id_size
    for element_type, width in PRIMITIVE_WIDTHS.items():
        item_widths[offsets("type") > 0, element_type] = width
    return Shapes(
        id_size=id_size,
        widths=width_table(id_size),
        item_widths=item_widths,
        head_size=head_size,
        id_at=offsets("id"),
        count_at=offsets("count"),
        class_at=offsets("class_id"),
        type_at=offsets("type"),
        heap_at=int(offsets("heap")[SubTag.HEAP_DUMP_INFO]),
        list_length_size=records.list_length.sizeof(),
        constant_type_at=offset_of(records.constant, "type"),
        member_type_at=offset_of(records.field, "type"),
    )


class Dump(NamedTuple):
    """The bytes of an HPROF file, and how to read a member of many records at once."""

    data: Bytes
    shapes: Shapes

    def member(self, tag: Tag | SubTag, name: str, offsets: Integers) -> Ids:
        """`offsets` are those of the records' tags."""
        offset, size = _place_of(self.shapes.id_size, tag, name)
        return read_each(self.data, np.add(offsets, offset, dtype=np.int64), size)


# Typed, since a Tag and a SubTag may be the same number.
@lru_cache(maxsize=None, typed=True)
def _place_of(id_size: int, tag: Tag | SubTag, name: str) -> tuple[int, int]:
    records = records_for(id_size)
    struct, body = (
        (records.bodies[tag], HEADER_SIZE) if isinstance(tag, Tag) else (records.heads[tag], _TAG_SIZE)
    )
    return body + offset_of(struct, name), size_of(struct, name)
