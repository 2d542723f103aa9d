"""Any records in any order, sound or not."""

from pathlib import Path
from typing import Any

from artdump_parsers.hprof.records import (
    ANDROID_VERSION,
    FILE_HEADER,
    RECORD_HEADER,
    SubTag,
    Tag,
    records_for,
)
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS
from dumpbuilder.hprof.packing import pack

_FIRST_STRING_ID = 0x400000


class RawDump:
    """Members are named as in `artdump_parsers.hprof.records`. Those left out are zero or empty.

    raw = RawDump()
    raw.load_class(0x100, "app.Node")
    raw.segment(raw.sub(SubTag.CLASS_DUMP, id=0x100), b"\\x77 an unknown tag", length=9999)
    """

    def __init__(self, id_size: int = 4, version: str = ANDROID_VERSION, milliseconds: int = 0) -> None:
        self.records = records_for(id_size)
        self.header: bytes = FILE_HEADER.build(
            {"version": version, "id_size": id_size, "milliseconds": milliseconds}
        )
        self.parts: list[bytes] = []
        """What follows the header, a record each. Edit it freely."""
        self._string_ids: dict[str, int] = {}
        self._class_serial = 0

    def append(self, data: bytes) -> None:
        self.parts.append(data)

    def record(
        self, tag: int, body: bytes | None = None, *, length: int | None = None, **members: Any
    ) -> None:
        """Adds a top-level record. `length` overrides the true one."""
        if body is None:
            body = pack(self.records.bodies[Tag(tag)], members)
        stated = len(body) if length is None else length
        self.append(pack(RECORD_HEADER, {"tag": tag, "length": stated}) + body)

    def string(self, text: str) -> int:
        """The id of a name. Its record is added on first use."""
        if text not in self._string_ids:
            self._string_ids[text] = _FIRST_STRING_ID + len(self._string_ids)
            self.record(Tag.STRING, id=self._string_ids[text], text=modified_utf8(text))
        return self._string_ids[text]

    def load_class(self, id: int, name: str, trace: int = 0) -> int:
        """Returns the class's serial number."""
        self._class_serial += 1
        self.record(Tag.LOAD_CLASS, serial=self._class_serial, id=id, trace=trace, name=self.string(name))
        return self._class_serial

    def sub(self, tag: int, **members: Any) -> bytes:
        """The bytes of a sub-record, for `segment` or `heap_dump`. A `count` that is given may be wrong."""
        sub_tag = SubTag(tag)
        if sub_tag is SubTag.CLASS_DUMP:
            return bytes([tag]) + pack(self.records.sub_records[sub_tag], members)
        payload: bytes = members.pop("data", b"")
        if "elements" in members:
            elements = members.pop("elements")
            payload = b"".join(map(self.records.id.build, elements))
            members.setdefault("count", len(elements))
        elif payload:
            members.setdefault("count", len(payload) // PRIMITIVE_WIDTHS.get(members.get("type", 0), 1))
        return bytes([tag]) + pack(self.records.heads[sub_tag], members) + payload

    def segment(self, *sub_records: bytes, length: int | None = None) -> None:
        self.record(Tag.HEAP_DUMP_SEGMENT, b"".join(sub_records), length=length)

    def heap_dump(self, *sub_records: bytes, length: int | None = None) -> None:
        self.record(Tag.HEAP_DUMP, b"".join(sub_records), length=length)

    def end(self) -> None:
        self.record(Tag.HEAP_DUMP_END)

    def to_bytes(self) -> bytes:
        return self.header + b"".join(self.parts)

    def write(self, path: Path | str) -> Path:
        Path(path).write_bytes(self.to_bytes())
        return Path(path)


def modified_utf8(text: str) -> bytes:
    """Java's encoding: NUL takes two bytes, and each half of a surrogate pair three."""
    if not text.isascii():
        units = text.encode("utf-16-be", "surrogatepass")
        text = "".join(chr(int.from_bytes(units[at : at + 2])) for at in range(0, len(units), 2))
    return text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")
