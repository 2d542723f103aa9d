"""Takes a sound dump apart again, through the same declarations."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, SubTag, Tag, records_for
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS
from dumpbuilder.hprof.packing import unpack

HEAP_TAGS = (Tag.HEAP_DUMP, Tag.HEAP_DUMP_SEGMENT)


class SubRecord(NamedTuple):
    tag: SubTag
    members: Any
    data: bytes
    """All its bytes, from the tag on."""


def top_level_records(dump: bytes) -> Iterator[tuple[int, bytes]]:
    """The tag and body of each."""
    stream = io.BytesIO(dump)
    FILE_HEADER.parse_stream(stream)
    while stream.tell() < len(dump):
        header = unpack(RECORD_HEADER, stream)
        yield header.tag, stream.read(header.length)


def sub_records(body: bytes, id_size: int) -> Iterator[SubRecord]:
    records = records_for(id_size)
    stream = io.BytesIO(body)
    while (start := stream.tell()) < len(body):
        tag = SubTag(stream.read(1)[0])
        if tag is SubTag.CLASS_DUMP:
            members = records.sub_records[tag].parse_stream(stream)
        else:
            members = unpack(records.heads[tag], stream)
        if tag is SubTag.OBJECT_ARRAY_DUMP:
            members.elements = [int.from_bytes(stream.read(id_size)) for _ in range(members.count)]
        elif tag in (SubTag.INSTANCE_DUMP, SubTag.PRIMITIVE_ARRAY_DUMP):
            members.data = stream.read(members.count * PRIMITIVE_WIDTHS.get(members.get("type"), 1))
        yield SubRecord(tag, members, body[start : stream.tell()])
