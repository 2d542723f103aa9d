"""Writes dex files that hold names and nothing else, at the indexes that a test chooses.

dex = Dex()
dex.add_class("app.Node", type_index=7, class_def_index=2)
dex.add_field("app.Node", "next", "app.Node", index=5)
dex.write("app.dex")
"""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from construct import VarInt

from artdump_parsers.compute.structs import offset_of
from artdump_parsers.dex import records

_LETTERS = {
    "boolean": "Z",
    "byte": "B",
    "char": "C",
    "short": "S",
    "int": "I",
    "long": "J",
    "float": "F",
    "double": "D",
    "void": "V",
}
_NO_INDEX = 0xFFFFFFFF


class _Field(NamedTuple):
    owner: str
    name: str
    type_name: str


class Dex:
    """Types are spelled as in Java source, and `object` is java.lang.Object.

    Indexes left unused are filled with made-up entries. Unlike a real file's, the tables are not sorted.
    """

    def __init__(self, version: int = 39) -> None:
        self.version = version
        self._types: dict[int, str] = {}
        self._class_defs: dict[int, int] = {}
        self._fields: dict[int, _Field] = {}

    def add_type(self, name: str, index: int | None = None) -> int:
        return _place(self._types, index, name)

    def add_class(
        self, name: str, *, type_index: int | None = None, class_def_index: int | None = None
    ) -> tuple[int, int]:
        """Returns the type index and the class_def index."""
        type_index = self.add_type(name, type_index)
        return type_index, _place(self._class_defs, class_def_index, type_index)

    def add_field(self, owner: str, name: str, type_name: str, *, index: int | None = None) -> int:
        return _place(self._fields, index, _Field(owner, name, type_name))

    def to_bytes(self) -> bytes:
        return container([self])

    def write(self, path: str | os.PathLike[str]) -> Path:
        Path(path).write_bytes(self.to_bytes())
        return Path(path)

    def _tables(self) -> tuple[list[str], dict[str, bytes]]:
        """The strings, and the tables that index them."""
        types = [self._types.get(index, f"filler.Type{index}") for index in _span(self._types)]
        type_indexes = {name: index for index, name in enumerate(types)}
        strings: dict[str, int] = {}

        def type_index(name: str) -> int:
            if name not in type_indexes:
                type_indexes[name] = len(types)
                types.append(name)
            return type_indexes[name]

        def string_index(text: str) -> int:
            return strings.setdefault(text, len(strings))

        def class_def(index: int) -> bytes:
            defined = self._class_defs.get(index)
            values = {member.name: 0 for member in records.CLASS_DEF.subcons}
            values["type"] = type_index(f"filler.Class{index}") if defined is None else defined
            return bytes(
                records.CLASS_DEF.build(values | {"superclass": _NO_INDEX, "source_file": _NO_INDEX})
            )

        def field_id(index: int) -> bytes:
            owner, name, type_name = self._fields.get(index, _Field("filler.Owner", f"filler{index}", "int"))
            values = {"owner": type_index(owner), "type": type_index(type_name), "name": string_index(name)}
            return bytes(records.FIELD_ID.build(values))

        class_defs = b"".join(map(class_def, _span(self._class_defs)))
        field_ids = b"".join(map(field_id, _span(self._fields)))
        type_ids = b"".join(
            records.TYPE_ID.build({"descriptor": string_index(_descriptor(name))}) for name in types
        )
        return list(strings), {"type_ids": type_ids, "field_ids": field_ids, "class_defs": class_defs}


def container(files: Iterable[Dex]) -> bytes:
    """Several files in one need version 41."""
    members = list(files)
    size = sum(len(_encode(dex, 0, 0)) for dex in members)
    data = b""
    for dex in members:
        data += _encode(dex, len(data), size)
    return data


def write_jar(path: str | os.PathLike[str], *entries: Dex | bytes) -> Path:
    """As `classes.dex`, `classes2.dex` and so on. With none, the jar is a stripped one."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n")
        for number, entry in enumerate(entries, 1):
            name = "classes.dex" if number == 1 else f"classes{number}.dex"
            jar.writestr(name, entry if isinstance(entry, bytes) else entry.to_bytes())
    return Path(path)


def _place(table: dict[int, Any], index: int | None, entry: object) -> int:
    if index is None:
        index = max(table, default=-1) + 1
    if table.setdefault(index, entry) != entry:
        raise ValueError(f"index {index} is taken by {table[index]}")
    return index


def _span(table: dict[int, Any]) -> range:
    return range(max(table, default=-1) + 1)


def _descriptor(name: str) -> str:
    element = name.replace("[]", "")
    binary_name = "java/lang/Object" if element == "object" else element.replace(".", "/")
    return "[" * name.count("[]") + _LETTERS.get(element, f"L{binary_name};")


def _string_data(text: str) -> bytes:
    wide = text.encode("utf-16-le")
    units = "".join(chr(int.from_bytes(wide[at : at + 2], "little")) for at in range(0, len(wide), 2))
    encoded = units.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80")
    return bytes(VarInt.build(len(units))) + encoded + b"\0"


def _encode(dex: Dex, start: int, container_size: int) -> bytes:
    layout = records.CONTAINER_HEADER if dex.version >= records.CONTAINER_VERSION else records.HEADER
    strings, tables = dex._tables()
    first = start + layout.sizeof()
    header: dict[str, Any] = {name: {"count": 0, "offset": 0} for name in ("link", "proto_ids", "method_ids")}
    body = bytearray()

    def append(section: str, content: bytes, row_size: int) -> None:
        header[section] = {"count": len(content) // row_size, "offset": first + len(body) if content else 0}
        body.extend(content)

    append("type_ids", tables["type_ids"], records.TYPE_ID.sizeof())
    append("field_ids", tables["field_ids"], records.FIELD_ID.sizeof())
    append("class_defs", tables["class_defs"], records.CLASS_DEF.sizeof())
    data_start = first + len(body) + len(strings) * records.STRING_ID.sizeof()
    string_ids, data = bytearray(), bytearray()
    for text in strings:
        string_ids += records.STRING_ID.build({"data_offset": data_start + len(data)})
        data += _string_data(text)
    append("string_ids", bytes(string_ids), records.STRING_ID.sizeof())
    append("data", bytes(data + bytes(-len(data) % 4)), 1)

    header |= {
        "version": b"%03d\0" % dex.version,
        "checksum": 0,
        "signature": bytes(20),
        "file_size": layout.sizeof() + len(body),
        "header_size": layout.sizeof(),
        "endian_tag": records.LITTLE_ENDIAN_TAG,
        "map_offset": 0,
        "container_size": container_size,
        "header_offset": start,
    }
    header["signature"] = hashlib.sha1(
        (layout.build(header) + body)[offset_of(layout, "file_size") :]
    ).digest()
    header["checksum"] = zlib.adler32((layout.build(header) + body)[offset_of(layout, "signature") :])
    return bytes(layout.build(header) + body)
