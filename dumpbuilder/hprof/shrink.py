"""What the shrinkers and strippers that apps use in the field make of a dump."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, HeapId, SubTag, Tag, records_for
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType
from dumpbuilder.hprof.packing import pack
from dumpbuilder.hprof.reading import HEAP_TAGS, SubRecord, sub_records, top_level_records

_OBJECTS = (SubTag.INSTANCE_DUMP, SubTag.OBJECT_ARRAY_DUMP, SubTag.PRIMITIVE_ARRAY_DUMP)
_TEXT_TYPES = (ValueType.BYTE, ValueType.CHAR)
_THREAD_ROOTS = (0x02, 0x03, 0x04, 0x06, 0x08, 0x8E)


def koom(dump: bytes, *, refilled: bool = False) -> bytes:
    """`refilled` is after koom-fill-crop, which puts zeros where the elements were."""
    parts, is_shared = [_header(dump)], False
    for tag, body, records in _parsed(dump):
        kept, length = [], 0
        for record in records:
            if record.tag is SubTag.HEAP_DUMP_INFO:
                is_shared = record.members.heap in (HeapId.ZYGOTE, HeapId.IMAGE)
            if is_shared and record.tag in (SubTag.HEAP_DUMP_INFO, *_OBJECTS):
                continue
            length += len(record.data)
            kept.append(_refilled(record, b"\0" if refilled else b""))
        parts.append(_record(tag, b"".join(kept), length) if tag in HEAP_TAGS else _record(tag, body))
    return b"".join(parts)


def shark(dump: bytes, *, old: bool = False) -> bytes:
    """Byte and char arrays become question marks, and others zeros. `old` ones zero byte arrays too."""
    fillers = {ValueType.CHAR: b"\0?", ValueType.BYTE: b"\0" if old else b"?"}
    return _rewritten(dump, lambda record: _refilled(record, fillers.get(record.members.get("type"), b"\0")))


def tailor(dump: bytes, *, packed: bool = True) -> bytes:
    """Its own format, for 4-byte ids."""
    parts = [b"JAVA PROFILE 6.0.1"]
    for tag, body, records in _parsed(dump):
        if tag == Tag.STRING:
            parts.append(b"\x01" + len(body).to_bytes(2) + body)
        elif tag == Tag.LOAD_CLASS:
            parts.append(b"\x02" + body[4:8] + body[12:])
        elif tag in HEAP_TAGS:
            parts += [b"\x1c", *map(_tailored, records)]
        elif tag == Tag.HEAP_DUMP_END:
            parts.append(b"\x2c")
    return zlib.compress(b"".join(parts), 1) if packed else b"".join(parts)


def tailor_decoded(dump: bytes) -> bytes:
    """After Tailor and its decoder, which writes zeros for all that is gone."""

    def decoded(record: SubRecord) -> bytes:
        data = _refilled(record, b"\0") if record.members.get("type") in _TEXT_TYPES else record.data
        if record.tag in _THREAD_ROOTS:
            return data[:5].ljust(len(data), b"\0")
        return data[:5] + bytes(4) + data[9:] if "trace" in record.members else data

    parts = [_header(dump)[:-8] + bytes(8)]
    for tag, body, records in _parsed(dump):
        if tag == Tag.LOAD_CLASS:
            parts.append(_record(tag, bytes(4) + body[4:8] + bytes(4) + body[12:]))
        elif tag in HEAP_TAGS:
            parts.append(_record(Tag.HEAP_DUMP_SEGMENT, b"".join(map(decoded, records))))
        elif tag in (Tag.STRING, Tag.HEAP_DUMP_END):
            parts.append(_record(tag, body))
    return b"".join(parts)


def matrix(dump: bytes) -> bytes:
    """Keeps only the primitive arrays of strings, and one buffer of each set of equal bitmaps.

    Like the real one, it writes only as many bytes of a name as that has characters, under the old length.
    """
    records = [record for _, _, records in _parsed(dump) for record in records]
    arrays = {
        each.members.id: each.members.data for each in records if each.tag is SubTag.PRIMITIVE_ARRAY_DUMP
    }
    buffers = {
        each: found
        for each, found in _field(dump, "android.graphics.Bitmap", "mBuffer").items()
        if found[1] in arrays
    }
    pictures = {array: arrays[array] for _, array in buffers.values()}
    copies = Counter(pictures.values())
    survivors = {pixels: array for array, pixels in pictures.items() if copies[pixels] > 1}
    kept = {*survivors.values(), *(array for _, array in _field(dump, "java.lang.String", "value").values())}

    def shrunk(record: SubRecord) -> bytes:
        if record.tag is SubTag.INSTANCE_DUMP and record.members.id in buffers:
            at, array = buffers[record.members.id]
            return record.data[:at] + survivors.get(arrays[array], array).to_bytes(4) + record.data[at + 4 :]
        return (
            b""
            if record.tag is SubTag.PRIMITIVE_ARRAY_DUMP and record.members.id not in kept
            else record.data
        )

    parts = [_header(dump)]
    for tag, body, inside in _parsed(dump):
        if tag == Tag.STRING:
            parts.append(_record(tag, body[: 4 + len(body[4:].decode(errors="replace"))], len(body)))
        else:
            parts.append(_record(tag, b"".join(map(shrunk, inside)) if tag in HEAP_TAGS else body))
    return b"".join(parts)


def matrix_result(dump: bytes) -> bytes:
    """The zip that it uploads."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "result.info", "sdkVersion=25\nhprofEntry=dump_shrink.hprof\nleakedActivityKey=key\n"
        )
        archive.writestr("dump_shrink.hprof", matrix(dump))
    return packed.getvalue()


@lru_cache(maxsize=2)
def _parsed(dump: bytes) -> list[tuple[int, bytes, list[SubRecord]]]:
    id_size = FILE_HEADER.parse(dump).id_size
    return [
        (tag, body, list(sub_records(body, id_size)) if tag in HEAP_TAGS else [])
        for tag, body in top_level_records(dump)
    ]


def _header(dump: bytes) -> bytes:
    return dump[: FILE_HEADER.sizeof()]


def _record(tag: int, body: bytes, length: int | None = None) -> bytes:
    return pack(RECORD_HEADER, {"tag": tag, "length": len(body) if length is None else length}) + body


def _rewritten(dump: bytes, change: Callable[[SubRecord], bytes]) -> bytes:
    return _header(dump) + b"".join(
        _record(tag, b"".join(map(change, records)) if tag in HEAP_TAGS else body)
        for tag, body, records in _parsed(dump)
    )


def _refilled(record: SubRecord, filler: bytes) -> bytes:
    """A primitive array with its elements overwritten, or cut off by an empty filler."""
    if record.tag is not SubTag.PRIMITIVE_ARRAY_DUMP:
        return record.data
    size = len(record.members.data)
    return record.data[: len(record.data) - size] + (filler * size)[:size]


def _tailored(record: SubRecord) -> bytes:
    data = _refilled(record, b"") if record.members.get("type") in _TEXT_TYPES else record.data
    if record.tag in _THREAD_ROOTS:
        return data[:5]
    if record.tag is SubTag.CLASS_DUMP:
        return data[:5] + data[9:25] + data[35:]
    return data[:5] + data[9:] if record.tag in _OBJECTS else data


def _field(dump: bytes, class_name: str, field_name: str) -> dict[int, tuple[int, int]]:
    """By instance of the class: where its record has this reference, and the reference."""
    bodies = records_for(4).bodies

    def members_of(wanted: int) -> Iterator[Any]:
        return (each.members for _, _, records in _parsed(dump) for each in records if each.tag == wanted)

    names = {int.from_bytes(body[:4]): body[4:] for tag, body, _ in _parsed(dump) if tag == Tag.STRING}
    loads = (bodies[Tag.LOAD_CLASS].parse(body) for tag, body, _ in _parsed(dump) if tag == Tag.LOAD_CLASS)
    class_id = next((each.id for each in loads if names[each.name] == class_name.encode()), None)
    head, at = 1 + records_for(4).heads[SubTag.INSTANCE_DUMP].sizeof(), 0
    for field in next((each.fields for each in members_of(SubTag.CLASS_DUMP) if each.id == class_id), ()):
        if names[field.name] == field_name.encode():
            return {
                each.id: (head + at, int.from_bytes(each.data[at : at + 4]))
                for each in members_of(SubTag.INSTANCE_DUMP)
                if each.class_id == class_id
            }
        at += PRIMITIVE_WIDTHS.get(field.type, 4)
    return {}
