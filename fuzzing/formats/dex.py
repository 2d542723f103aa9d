"""Dex files, loose, in a container and in a jar."""

import io
import re
import zipfile
import zlib
from functools import cache, partial
from pathlib import Path
from random import Random

from artdump_parsers.compute.structs import offset_of
from artdump_parsers.dex import records
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.errors import InputError
from dumpbuilder.dex import container
from dumpbuilder.image import APP, DEX_LOCATION, BuiltImages, to_images
from fuzzing.anatomy import Anatomy, Number, Span
from fuzzing.cases import Specimen, Specimens
from fuzzing.heaps import small_heap
from fuzzing.reading import read_heap

_TABLES = {
    "string_ids": records.STRING_ID,
    "type_ids": records.TYPE_ID,
    "field_ids": records.FIELD_ID,
    "class_defs": records.CLASS_DEF,
}
# After each signature, the widths of the numbers that follow it.
_ZIP_RECORDS = {b"PK\3\4": "2222244422", b"PK\1\2": "2222224442222244", b"PK\5\6": "2222442"}
_LOOSE, _JAR = "core-oj.dex", "core-oj.jar"


def specimens() -> Specimens:
    return [
        *(cache(partial(_loose, version)) for version in (39, 35, 41)),
        cache(partial(_loose, 41, copies=2)),
        cache(_in_a_sound_jar),
        *(cache(partial(_jar, method)) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)),
    ]


@cache
def _images() -> BuiltImages:
    return to_images(small_heap("14"))


def _dex(version: int, copies: int = 1) -> bytes:
    dex = _images().dex
    dex.version = version
    return container([dex] * copies)


def _loose(version: int, copies: int = 1) -> Specimen:
    anatomy = dissect(_dex(version, copies))
    return Specimen(f"{copies} of version {version}", _LOOSE, anatomy, _read, finish=_at_times_mended)


def _in_a_sound_jar() -> Specimen:
    def finish(data: bytes, rng: Random) -> bytes:
        return _zipped(zipfile.ZIP_STORED, _at_times_mended(data, rng))

    return Specimen("in a sound jar", _JAR, dissect(_dex(39)), _read, finish=finish)


def _jar(method: int) -> Specimen:
    anatomy = Anatomy(_zipped(method, _dex(39), _dex(35)), keeps_offsets=True)
    for signature, widths in _ZIP_RECORDS.items():
        for found in re.finditer(signature, anatomy.data):
            at = found.end()
            for position, width in enumerate(widths):
                anatomy.numbers[f"{signature!r} {position}"].append(
                    Number(at, at := at + int(width), "little")
                )
            anatomy.records[repr(signature)].append(Span(found.start(), at))
    return Specimen(f"jar of method {method}", _JAR, anatomy, _read)


def _zipped(method: int, *entries: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as jar:
        for name, entry in zip(("classes.dex", "classes2.dex"), entries, strict=False):
            jar.writestr(zipfile.ZipInfo(name), entry, method)
    return file.getvalue()


def _at_times_mended(data: bytes, rng: Random) -> bytes:
    at, covered = (offset_of(records.HEADER, name) for name in ("checksum", "signature"))
    checksum = zlib.adler32(data[covered:]).to_bytes(covered - at, "little")
    return data[:at] + checksum + data[covered:] if rng.random() < 0.7 else data


def dissect(data: bytes) -> Anatomy:
    anatomy, start = Anatomy(data, keeps_offsets=True), 0
    is_container = int(records.HEADER.parse(data).version[:3]) >= records.CONTAINER_VERSION
    declared = records.CONTAINER_HEADER if is_container else records.HEADER
    while start < len(data):
        header = declared.parse(data[start:])
        anatomy.add_struct("header", declared, start)
        for name, row in _TABLES.items():
            at = header[name].offset
            for _ in range(header[name].count):
                anatomy.records[name].append(Span(at, at := anatomy.add_struct(name, row, at)))
        for number in anatomy.numbers["string_ids.data_offset"][-header.string_ids.count :]:
            at = number.read(data)
            anatomy.numbers["string length"].append(Number(at, at + 1, "little"))
            anatomy.texts["string"].append(Span(at + 1, data.index(0, at + 1) + 1))
        start += header.file_size
    return anatomy


def _read(path: Path, analyses: bool) -> bool:
    """Every name of every dex file in it; for the analyses, as the names of the images that it fits."""
    if analyses:
        for name, data in _images().files.items():
            (path.parent / name).write_bytes(data)
        read_heap(path.parent / APP, analyses, dex=path)
    library = DexLibrary([path])
    files = [dex for end in ("", "!classes2.dex") if (dex := library.find(DEX_LOCATION + end))]
    if not files:
        raise InputError(path, "it holds no dex file", "Name another")
    for dex in files:
        dex.type_names(range(dex.type_count))
        dex.type_names(dex.class_def_types)
        dex.field_names(range(dex.field_count))
        dex.field_types(range(dex.field_count))
    return not any(dex.losses for dex in files)
