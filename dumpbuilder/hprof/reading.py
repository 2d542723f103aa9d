"""Takes a sound dump apart again, slowly, through the same declarations."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, SubTag, Tag, records_for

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
        header = RECORD_HEADER.parse_stream(stream)
        yield header.tag, stream.read(header.length)


def sub_records(body: bytes, id_size: int) -> Iterator[SubRecord]:
    declarations = records_for(id_size).sub_records
    stream = io.BytesIO(body)
    while (start := stream.tell()) < len(body):
        tag = SubTag(stream.read(1)[0])
        members = declarations[tag].parse_stream(stream)
        yield SubRecord(tag, members, body[start : stream.tell()])
