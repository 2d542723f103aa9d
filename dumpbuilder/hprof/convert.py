"""What the Android SDK's hprof-conv makes of a dump."""

from artdump_parsers.hprof.records import ANDROID_VERSION, FILE_HEADER, HeapId, SubTag
from dumpbuilder.hprof.raw import RawDump
from dumpbuilder.hprof.reading import HEAP_TAGS, SubRecord, sub_records, top_level_records

_ANDROID_ROOTS = {tag for tag in SubTag if SubTag.ROOT_INTERNED_STRING <= tag <= SubTag.UNREACHABLE}
_DROPPABLE = {SubTag.INSTANCE_DUMP, SubTag.OBJECT_ARRAY_DUMP, SubTag.PRIMITIVE_ARRAY_DUMP}


def hprof_conv(dump: bytes, *, app_only: bool = False) -> bytes:
    """`app_only` is its `-z`: zygote and image lose their instances and arrays, but not classes or roots."""
    header = FILE_HEADER.parse(dump)
    if header.version != ANDROID_VERSION:
        raise ValueError(f"hprof-conv takes only version {ANDROID_VERSION}")
    raw = RawDump(header.id_size, "1.0.2", header.milliseconds)
    for tag, body in top_level_records(dump):
        if tag in HEAP_TAGS:
            kept, dropping = [], False
            for record in sub_records(body, header.id_size):
                if record.tag is SubTag.HEAP_DUMP_INFO:
                    dropping = app_only and record.members.heap in (HeapId.ZYGOTE, HeapId.IMAGE)
                elif not (dropping and record.tag in _DROPPABLE):
                    kept.append(_converted(raw, record))
            body = b"".join(kept)
        raw.record(tag, body)
    return raw.to_bytes()


def _converted(raw: RawDump, record: SubRecord) -> bytes:
    members = record.members
    if record.tag in _ANDROID_ROOTS:
        return raw.sub(SubTag.ROOT_UNKNOWN, id=members.id)
    if record.tag is SubTag.PRIMITIVE_ARRAY_NODATA:
        # The tool means to clear the count but clears the trace, which leaves a corrupt record.
        return raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=members.id, count=members.count, type=members.type)
    return record.data
