"""The header of an image file in each version, and the small tables that it leads to. Little-endian."""

from enum import IntEnum
from typing import NamedTuple

from construct import Aligned, Array, Bytes, Const, Construct, Float64l, Int32sl, Int32ul, Int64ul, Struct

from artdump_parsers.vm.members import HeapReference
from artdump_parsers.vm.releases import Release, releases_between

MAGIC = b"art\n"
SIGNATURE = Struct("magic" / Const(MAGIC), "version" / Bytes(3), Const(b"\0"))
SECTION = Struct("offset" / Int32ul, "size" / Int32ul)

BLOCK = Struct(
    "storage_mode" / Int32ul,
    "file_offset" / Int32ul,
    "stored_size" / Int32ul,
    "image_offset" / Int32ul,
    "image_size" / Int32ul,
)

HASH_SET = Struct(
    "entries" / Int64ul,
    "buckets" / Int64ul,
    "entries_until_growth" / Int64ul,
    "least_load" / Float64l,
    "most_load" / Float64l,
)
"""Begins the class table; a heap reference for each bucket follows."""

CLASS_HASH_MASK = 0b111
"""The bits of a class table's bucket that repeat those of the descriptor's hash."""

FIELD_ARRAY = Struct("length" / Int32ul)
"""The ArtField records follow."""

BARE_CACHE_ENTRY = Struct("object" / HeapReference)
PAIRED_CACHE_ENTRY = Struct("object" / HeapReference, "dex_index" / Int32ul)


class StorageMode(IntEnum):
    PLAIN = 0
    LZ4 = 1
    LZ4_HIGH = 2


def _words(names: str) -> list[Construct]:
    return [name / Int32ul for name in names.split()]


def _layout(leading: list[Construct], sections: str, runtime_methods: int, trailing: str) -> Construct:
    members = Struct(
        *leading,
        "sections" / Struct(*(name / SECTION for name in sections.split())),
        "runtime_methods" / Array(runtime_methods, Int64ul),
        *_words(trailing),
    )
    return Aligned(Int64ul.sizeof(), SIGNATURE + members)


_OAT = "oat_checksum oat_file_begin oat_data_begin oat_data_end oat_file_end"
_LEADING_7 = [
    *_words(f"image_begin image_size {_OAT} boot_image_begin boot_image_size boot_oat_begin boot_oat_size"),
    "patch_delta" / Int32sl,
    *_words("image_roots pointer_size compile_pic is_pic"),
]
_GROUP = (
    "reservation_size component_count image_begin image_size image_checksum"
    f" {_OAT} boot_image_begin boot_image_size"
)
_LEADING_10 = _words(f"{_GROUP} image_roots pointer_size")
_LEADING_11 = _words(f"{_GROUP} boot_component_count boot_checksum image_roots pointer_size")

_NATIVE_7_0 = "objects fields methods runtime_methods imt_conflict_tables"
_NATIVE = "objects fields methods runtime_methods imts imt_conflict_tables"
_NATIVE_15 = "objects fields methods imts imt_conflict_tables runtime_methods jni_stubs"
_TABLES = "interned_strings class_table"
_SECTIONS_7_0 = f"{_NATIVE_7_0} dex_cache_arrays {_TABLES} bitmap"
_SECTIONS_7_1 = f"{_NATIVE} dex_cache_arrays {_TABLES} bitmap"
_SECTIONS_10 = f"{_NATIVE} dex_cache_arrays {_TABLES} string_offsets metadata bitmap"
_SECTIONS_12 = f"{_NATIVE} {_TABLES} string_offsets metadata bitmap"
_SECTIONS_14 = f"{_NATIVE} {_TABLES} string_offsets dex_cache_arrays metadata bitmap"
_SECTIONS_15 = f"{_NATIVE_15} {_TABLES} string_offsets dex_cache_arrays metadata bitmap"

_ONE_BLOCK = "storage_mode data_size"
_BLOCKS = "data_size blocks_offset block_count"


class Version(NamedTuple):
    header: Construct
    first_release: str
    last_release: str
    class_loader_root: int
    """Where java.lang.ClassLoader is among the class roots."""
    class_table_keeps_hashes: bool = True
    cache_entry: Struct = PAIRED_CACHE_ENTRY
    """An element of a dex cache's arrays of strings and of types."""

    @property
    def releases(self) -> list[Release]:
        return releases_between(self.first_release, self.last_release)


VERSIONS = {
    "029": Version(
        _layout(_LEADING_7, _SECTIONS_7_0, 6, _ONE_BLOCK), "7.0", "7.0", 15, False, BARE_CACHE_ENTRY
    ),
    "030": Version(
        _layout(_LEADING_7, _SECTIONS_7_1, 6, _ONE_BLOCK), "7.1", "7.1", 15, False, BARE_CACHE_ENTRY
    ),
    "043": Version(_layout(_LEADING_7, _SECTIONS_7_1, 7, _ONE_BLOCK), "8.0", "8.0", 19),
    "046": Version(_layout(_LEADING_7, _SECTIONS_7_1, 7, _ONE_BLOCK), "8.1", "8.1", 19),
    "056": Version(_layout(_LEADING_7, _SECTIONS_7_1, 9, _ONE_BLOCK), "9", "9", 24),
    "074": Version(_layout(_LEADING_10, _SECTIONS_10, 9, _BLOCKS), "10", "10", 25),
    "085": Version(_layout(_LEADING_11, _SECTIONS_10, 9, _BLOCKS), "11", "11", 25),
    "099": Version(_layout(_LEADING_11, _SECTIONS_12, 9, _BLOCKS), "12", "12", 25),
    "106": Version(_layout(_LEADING_11, _SECTIONS_12, 9, _BLOCKS), "13", "13", 26),
    "108": Version(_layout(_LEADING_11, _SECTIONS_14, 9, _BLOCKS), "14", "14", 26),
    "111": Version(_layout(_LEADING_11, _SECTIONS_15, 9, _BLOCKS), "15", "15-qpr2", 26),
    "118": Version(_layout(_LEADING_11, _SECTIONS_15, 9, _BLOCKS), "15-qpr2", "16-qpr2", 26),
}

TOO_OLD = {"009": "5.0", "012": "5.1", "017": "6"}
"""The Android release of each version that is recognised but not read."""
