"""Writes a built heap as ART images: a boot set of two files, and an app image of its app space.

Only what artdump reads is filled in: there are no methods, interface tables or interned strings.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import lz4.block
import numpy as np

from artdump_parsers.image.versions import BLOCK, HASH_SET, VERSIONS, StorageMode
from dumpbuilder import layout
from dumpbuilder.dex import Dex
from dumpbuilder.heap import Heap
from dumpbuilder.layout import PRIMITIVES, WIDTHS, round_up
from dumpbuilder.objects import HeapObject, Instance, JavaClass, ObjectArray, PrimitiveArray, String, Value

IMAGE_DIALECTS = {release.name: name for name, version in VERSIONS.items() for release in version.releases}
"""The image version that each release writes."""

BOOT, LIBART, APP = "boot.art", "boot-core-libart.art", "base.art"
DEX_LOCATION = "/system/framework/core-oj.jar"

_PAGE = 4096
_BEGINS = {BOOT: 0x70000000, LIBART: 0x70010000, APP: 0x70040000}
_IMAGE_ROOM = 0x10000
_CODE = 0x70020000
_CLASS_ROOTS = ("Class", "Object", "Class[]", "Object[]", "String", "DexCache", "ref.Reference")
_FORMATS = {"object": "I", "long": "q", "double": "d", "int": "i", "float": "f", "char": "H", "short": "h"}
_STATIC, _FINAL, _INTERFACE, _ABSTRACT = 0x8, 0x10, 0x200, 0x400


class BuiltImages(NamedTuple):
    files: dict[str, bytes]
    dex: Dex
    """Names every class and field, under `DEX_LOCATION`."""
    addresses: dict[HeapObject, int]


def to_images(heap: Heap, compressed: bool = False) -> BuiltImages:
    """Adds the images' roots and dex cache to the heap. No boot object may refer to one of the app."""
    writer = _Writer(heap)
    libart = writer.file(LIBART, compressed)
    boot = writer.file(BOOT, compressed, others=_stored_checksum(libart))
    app = writer.file(APP, compressed, boot_checksum=_stored_checksum(boot))
    return BuiltImages({BOOT: boot, LIBART: libart, APP: app}, writer.dex, writer.addresses)


def stored(header: Any, body: bytes, bitmap: bytes, compressed: bool, others: int = 0) -> bytes:
    """A file, from its parsed header and its unpacked rest. `others` is its fellows' joint checksum."""
    declared = VERSIONS[header["version"].decode()].header
    start = declared.sizeof()
    unpacked_bitmap = {"offset": round_up(start + len(body), _PAGE), "size": len(bitmap)}
    fields: dict[str, Any] = dict(header, image_checksum=0, data_size=0, blocks_offset=0, block_count=0)
    fields |= {"sections": dict(header["sections"], bitmap=unpacked_bitmap), "storage_mode": int(compressed)}
    data = lz4.block.compress(body, store_size=False) if compressed else body
    fields["image_checksum"] = zlib.adler32(declared.build(fields) + data + bitmap) ^ others
    if compressed and "block_count" in header:
        places = [StorageMode.LZ4, start, len(data), start, len(body)]
        data += bytes(-len(data) % 4)
        fields |= {"blocks_offset": start + len(data), "block_count": 1}
        data += BLOCK.build({member.name: each for member, each in zip(BLOCK.subcons, places, strict=True)})
        fields["sections"]["bitmap"] = unpacked_bitmap | {"offset": round_up(start + len(data), _PAGE)}
    head: bytes = declared.build(fields | {"data_size": len(data)})
    return (head + data).ljust(round_up(start + len(data), _PAGE), b"\0") + bitmap


def _stored_checksum(file: bytes) -> int:
    return int(VERSIONS[file[4:7].decode()].header.parse(file).get("image_checksum", 0))


class _Writer:
    def __init__(self, heap: Heap) -> None:
        self._heap, self._release = heap, heap.dialect.release
        self._version_name = IMAGE_DIALECTS[heap.dialect.name]
        self._version = VERSIONS[self._version_name]
        self.dex = Dex()
        space = heap.boot_space
        self._cache = heap.dex_cache(space=space)
        self._cache["location"] = heap.string(DEX_LOCATION, space=space)
        known: list[Value] = [heap.class_named(f"java.lang.{name}") for name in _CLASS_ROOTS]
        known += [None] * (self._version.class_loader_root - len(known))
        known.append(heap.classes["java.lang.ClassLoader"])
        tables = [heap.object_array("java.lang.Object", each, space=space) for each in ([self._cache], known)]
        self._roots = {
            name: heap.object_array("java.lang.Object", tables, space="app" if name == APP else space)
            for name in (BOOT, APP)
        }
        named = [] if heap.dialect.since("10") else [each for each in heap.classes.values() if each.fields]
        self._names = {cls: heap.string(cls.name, space=cls.space) for cls in named}

        self._objects: dict[str, list[HeapObject]] = {name: [] for name in _BEGINS}
        self.addresses: dict[HeapObject, int] = {}
        self._ends = dict.fromkeys(_BEGINS, self._version.header.sizeof())
        for item in heap.objects:
            name = _file_of(item)
            self._objects[name].append(item)
            self.addresses[item] = _BEGINS[name] + self._ends[name]
            self._ends[name] += item.size

    def file(self, name: str, compressed: bool, others: int = 0, boot_checksum: int = 0) -> bytes:
        begin, start = _BEGINS[name], self._version.header.sizeof()
        image, fields = bytearray(self._ends[name]), bytearray()
        is_start = np.zeros(round_up(len(image), 512) // 8, np.bool_)
        for item in self._objects[name]:
            at = self.addresses[item] - begin
            is_start[at // 8] = True
            image[at : at + item.size] = self._encoded(item, fields, begin + len(image))
        header = self._version.header.parse(f"art\n{self._version_name}\0".encode().ljust(start, b"\0"))
        header.sections.objects.size = len(image)
        classes = [each for each in self._objects[name] if isinstance(each, JavaClass)]
        for section, content in (("fields", bytes(fields)), ("class_table", self._class_table(classes))):
            header.sections[section] = {"offset": len(image), "size": len(content)}
            image += content + bytes(-len(content) % 8)
        if len(image) > _IMAGE_ROOM:
            raise ValueError(f"{name} has room for {_IMAGE_ROOM:,} bytes")
        header.update(self._placement(name, len(image)) | {"boot_checksum": boot_checksum})
        bitmap = np.packbits(is_start, bitorder="little").tobytes()
        return stored(header, bytes(image[start:]), bitmap, compressed, others)

    def _placement(self, name: str, size: int) -> dict[str, int]:
        code = {BOOT: _CODE, LIBART: _CODE + _IMAGE_ROOM, APP: _BEGINS[APP] + _IMAGE_ROOM}[name]
        fields = {
            "image_begin": _BEGINS[name],
            "image_size": size,
            "image_roots": self.addresses[self._roots[APP if name == APP else BOOT]],
            "pointer_size": self._heap.dialect.pointer_size,
            "oat_file_begin": code,
            "oat_data_begin": code + _PAGE,
            "oat_file_end": code + _IMAGE_ROOM,
        }
        boot_size = _BEGINS[APP] - _BEGINS[BOOT]
        if name == BOOT:
            fields |= {"reservation_size": boot_size, "component_count": 2}
        elif name == APP:
            fields |= {
                "reservation_size": round_up(size, _PAGE),
                "component_count": 1,
                "boot_component_count": 2,
                "boot_image_begin": _BEGINS[BOOT],
                "boot_image_size": boot_size if self._heap.dialect.since("10") else _CODE - _BEGINS[BOOT],
                "boot_oat_begin": _CODE + _PAGE,
            }
        return fields

    def _class_table(self, classes: Sequence[JavaClass]) -> bytes:
        buckets = [0] * (2 * len(classes) + 1)
        for cls in classes:
            code = 0
            for byte in f"L{cls.name.replace('.', '/')};".encode():
                code = (31 * code + byte) % 2**32
            bucket = code % len(buckets)
            while buckets[bucket]:
                bucket = (bucket + 1) % len(buckets)
            buckets[bucket] = self.addresses[cls] | (code & 7) * self._version.class_table_keeps_hashes
        sizes = {"entries": len(classes), "buckets": len(buckets), "entries_until_growth": len(buckets)}
        head: bytes = HASH_SET.build(sizes | {"least_load": 0.4, "most_load": 0.7})
        return head + struct.pack(f"<{len(buckets)}I", *buckets)

    def _address(self, value: Value) -> int:
        return self.addresses[value] if isinstance(value, HeapObject) else int(value or 0)

    def _put(self, data: bytearray, offset: int, type_name: str, value: Value) -> None:
        bits = self._address(value) if type_name == "object" else value
        struct.pack_into(f"<{_FORMATS.get(type_name, 'b')}", data, offset, bits)

    def _encoded(self, item: HeapObject, fields: bytearray, fields_address: int) -> bytearray:
        data = bytearray(item.size)
        if isinstance(item, JavaClass):
            self._fill_class(data, item, fields, fields_address)
        elif isinstance(item, String):
            count = (
                item.length << 1 | (not item.compressed) if self._heap.dialect.since("8.0") else item.length
            )
            self._put(data, 8, "int", count)
            encoding = "ascii" if item.compressed else "utf-16-le"
            data[layout.STRING_HEADER : item.unrounded_size] = item.text.encode(encoding)
        elif isinstance(item, Instance):
            for declarer, slots in item.slots.items():
                for name, offset in declarer.placement.offsets.items():
                    self._put(data, offset, declarer.fields[name], slots[name])
        elif isinstance(item, ObjectArray):
            struct.pack_into(f"<{1 + item.length}I", data, 8, item.length, *map(self._address, item.elements))
        elif isinstance(item, PrimitiveArray):
            self._put(data, 8, "int", item.length)
            elements = np.frombuffer(item.data, f">u{WIDTHS[item.element_type]}").byteswap().tobytes()
            data[item.unrounded_size - len(elements) : item.unrounded_size] = elements
        self._put(data, 0, "object", item.cls)
        return data

    def _fill_class(self, data: bytearray, cls: JavaClass, fields: bytearray, fields_address: int) -> None:
        dialect, fixed = self._heap.dialect, self._release.sizeof("mirror::Class")
        vtable = cls.vtable_length if cls.instantiable else None
        head = layout.Placement({}, layout.class_object_size(dialect, {}, vtable, []))
        static_offsets = layout.place_fields(dialect, cls.statics.types, head).offsets
        is_declared = not (cls.primitive or cls.component)
        type_index, class_def_index = self.dex.add_class(cls.name) if is_declared else (0, 0)
        instance_records = list(self._field_records(cls, cls.placement.offsets, 0))
        static_records = list(self._field_records(cls, static_offsets, _STATIC))

        def array_of(records: list[bytes]) -> int:
            address = fields_address + len(fields)
            fields.extend(struct.pack("<I", len(records)) + b"".join(records))
            return address if records else 0

        members: dict[str, Value] = {
            "class_loader_": cls.loader,
            "component_type_": cls.component,
            "dex_cache_": self._cache if is_declared else None,
            "name_": self._names.get(cls),
            "super_class_": cls.superclass,
            "access_flags_": _FINAL * cls.final
            | _INTERFACE * cls.interface
            | _ABSTRACT * bool(cls.abstract or cls.interface or not is_declared),
            "class_flags_": cls.stored_flags,
            "class_size_": cls.class_size,
            "dex_class_def_idx_": class_def_index,
            "dex_type_idx_": type_index,
            "num_reference_instance_fields_": len(cls.own_reference_offsets),
            "num_reference_static_fields_": list(cls.statics.types.values()).count("object"),
            "object_size_": cls.object_size if is_declared and cls.kind not in ("string", "class") else 0,
            "primitive_type_": (*PRIMITIVES, "void").index(cls.name) + 1 if cls.primitive else 0,
            "reference_instance_offsets_": cls.reference_bitmap,
        }
        if dialect.since("16"):
            members["fields_"] = array_of(instance_records + static_records)
        else:
            members |= {"ifields_": array_of(instance_records), "sfields_": array_of(static_records)}
        for name, value in members.items():
            self._put(data, self._release.offsetof("mirror::Class", name), "object", value)
        if vtable is not None:
            self._put(data, fixed, "int", vtable)
        for name, offset in static_offsets.items():
            self._put(data, offset, cls.statics.types[name], cls.statics[name])

    def _field_records(self, cls: JavaClass, offsets: dict[str, int], access_flags: int) -> Iterator[bytes]:
        types = cls.statics.types if access_flags else cls.fields
        for name, offset in offsets.items():
            index = self.dex.add_field(cls.name, name, types[name])
            yield struct.pack("<4I", self.addresses[cls], access_flags, index, offset)


def _file_of(item: HeapObject) -> str:
    """As on a device, DexCache and FinalizerReference are apart from the other core classes."""
    cls = item if isinstance(item, JavaClass) else item.cls
    is_libart = cls.name in ("java.lang.DexCache", "java.lang.ref.FinalizerReference")
    return APP if item.space == "app" else LIBART if is_libart else BOOT
