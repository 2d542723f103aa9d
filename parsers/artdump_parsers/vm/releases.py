"""Which layouts and which flag numbering each Android release shipped with."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from typing import Any

from construct import Struct

from artdump_parsers.compute.columns import round_up
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.errors import UsageError
from artdump_parsers.vm import art_field, art_method, class_loader, dex_cache, mirror, mirror_class
from artdump_parsers.vm.members import DEFAULT_POINTER_SIZE, POINTER_SIZES, Member, MemberKind, members_of

# Construct adds up a declaration's members anew each time that it is asked.
_remembered = lru_cache(maxsize=1024)
_size_of: Callable[[Struct], int] = _remembered(Struct.sizeof)
_offset_of = _remembered(offset_of)
_members_of = _remembered(members_of)


class Tables(Enum):
    """What follows the fixed part of an instantiable class object, ahead of its statics."""

    REFERENCES = "64 interface slots and the vtable, as heap references"
    INLINE_IMT = "64 interface slots and the vtable, as native pointers"
    IMT_POINTER = "a pointer to the interface table, and the vtable"


@dataclass(frozen=True)
class Release:
    name: str
    title: str
    class_struct: Struct
    tables: Tables
    flag_scheme: str | None
    """None before the flags existed."""
    inline_strings: bool = True
    compressed_strings: bool = False
    packs_narrow_fields: bool = True
    """False where a boolean, byte, char or short field takes 4 bytes."""
    overflow_bitmap: bool = False
    """Whether a class whose reference bitmap outgrows its word keeps a longer one at its end."""
    dex_cache_struct: Struct = dex_cache.DEX_CACHE_5
    class_loader_struct: Struct = class_loader.CLASS_LOADER_5
    field_struct: Struct = art_field.ART_FIELD_5
    method_layout: art_method.MethodLayout = art_method.ART_METHOD_5_0

    def struct(self, type_name: str, pointer_size: int = DEFAULT_POINTER_SIZE) -> Struct:
        """One of `TYPE_NAMES`. For a string, an array or a class, this is the fixed part."""
        return _STRUCTS[type_name](self, pointer_size)

    def sizeof(self, type_name: str, pointer_size: int = DEFAULT_POINTER_SIZE) -> int:
        return _size_of(self.struct(type_name, pointer_size))

    def offsetof(self, type_name: str, member: str, pointer_size: int = DEFAULT_POINTER_SIZE) -> int:
        return _offset_of(self.struct(type_name, pointer_size), member)

    def members(self, type_name: str, pointer_size: int = DEFAULT_POINTER_SIZE) -> list[Member]:
        return list(_members_of(self.struct(type_name, pointer_size)))

    def is_heap_object(self, type_name: str) -> bool:
        return self.members(type_name)[0].name == mirror.CLASS_POINTER

    def depends_on_pointer_size(self, type_name: str) -> bool:
        return len({self.sizeof(type_name, size) for size in POINTER_SIZES}) > 1

    def reference_members(self, type_name: str) -> list[str]:
        """The type's reference fields, without the class pointer that every object has."""
        names = (member.name for member in self.members(type_name) if member.kind is MemberKind.REFERENCE)
        return [name for name in names if name and name != mirror.CLASS_POINTER]

    def array_data_offset(self, element_width: Any) -> Any:
        """For one width, or an array of them."""
        return round_up(self.sizeof("mirror::Array"), element_width)


_STRUCTS: dict[str, Callable[[Release, int], Struct]] = {
    "mirror::Object": lambda _release, _size: mirror.OBJECT,
    "mirror::Class": lambda release, _size: release.class_struct,
    "mirror::String": lambda release, _size: (
        mirror.STRING_INLINE if release.inline_strings else mirror.STRING_WITH_ARRAY
    ),
    "mirror::Array": lambda _release, _size: mirror.ARRAY,
    "mirror::Reference": lambda _release, _size: mirror.REFERENCE,
    "mirror::ClassLoader": lambda release, _size: release.class_loader_struct,
    "mirror::DexCache": lambda release, _size: release.dex_cache_struct,
    "ArtField": lambda release, _size: release.field_struct,
    "ArtMethod": lambda release, size: release.method_layout.struct(size),
}
TYPE_NAMES = tuple(_STRUCTS)


def _releases() -> dict[str, Release]:
    releases = [
        Release(
            "5.0",
            "Android 5.0",
            mirror_class.CLASS_5_0,
            Tables.REFERENCES,
            flag_scheme=None,
            inline_strings=False,
            packs_narrow_fields=False,
        )
    ]

    def then(name: str, title: str | None = None, **changes: object) -> None:
        releases.append(replace(releases[-1], name=name, title=title or f"Android {name}", **changes))  # type: ignore[arg-type]

    then("5.1", class_struct=mirror_class.CLASS_5_1, method_layout=art_method.ART_METHOD_5_1)
    then(
        "6",
        class_struct=mirror_class.CLASS_6,
        tables=Tables.INLINE_IMT,
        inline_strings=True,
        packs_narrow_fields=True,
        field_struct=art_field.ART_FIELD_6,
        method_layout=art_method.ART_METHOD_6,
    )
    then(
        "2015-before",
        "ART 2015, before the flags",
        class_struct=mirror_class.CLASS_BEFORE_FLAGS,
        class_loader_struct=class_loader.CLASS_LOADER_2015,
        method_layout=art_method.ART_METHOD_2015,
    )
    then("2015", "ART 2015", class_struct=mirror_class.CLASS_WITH_FLAGS, flag_scheme="2015")
    then(
        "7.0",
        class_struct=mirror_class.CLASS_7,
        flag_scheme="A",
        dex_cache_struct=dex_cache.DEX_CACHE_7,
        class_loader_struct=class_loader.CLASS_LOADER_7,
        method_layout=art_method.ART_METHOD_7,
    )
    then("7.1", tables=Tables.IMT_POINTER)
    then(
        "8.0",
        class_struct=mirror_class.CLASS_8,
        compressed_strings=True,
        dex_cache_struct=dex_cache.DEX_CACHE_8,
        method_layout=art_method.ART_METHOD_8,
    )
    then("8.1")
    then("9", method_layout=art_method.ART_METHOD_9)
    then("10", dex_cache_struct=dex_cache.DEX_CACHE_10)
    then("11", dex_cache_struct=dex_cache.DEX_CACHE_11)
    then("12", method_layout=art_method.ART_METHOD_12)
    then("13")
    then("14", dex_cache_struct=dex_cache.DEX_CACHE_14)
    then("15", class_loader_struct=class_loader.CLASS_LOADER_15)
    then("15-qpr2", "Android 15 QPR2", flag_scheme="B", overflow_bitmap=True)
    then("16", class_struct=mirror_class.CLASS_16)
    then("16-qpr2", "Android 16 QPR2", class_struct=mirror_class.CLASS_16_QPR2, flag_scheme="C")
    return {release.name: release for release in releases}


RELEASES = _releases()
"""Oldest first."""

ASSUMED_RELEASE = RELEASES["14"]
"""Stands in where the input shows no layout. Object, Array and Reference are the same in every release."""

_ALIASES = {"5": "5.1", "6.0": "6", "7": "7.1", "8": "8.1", "12l": "12", "2015-after": "2015"}


def release_named(name: str | int | float) -> Release:
    key = str(name).strip().lower().replace(" ", "-")
    for spelling in (key, key.removesuffix(".0")):
        if release := RELEASES.get(_ALIASES.get(spelling, spelling)):
            return release
    raise UsageError(f"no layout is known for Android {name}; choose from {', '.join(RELEASES)}.")


def type_named(name: str) -> str:
    """One of `TYPE_NAMES`, from any case, with or without its namespace or Java package."""

    def bare(spelling: str) -> str:
        return re.split("::|[.]", spelling.strip().lower())[-1].replace("_", "").replace("-", "")

    for type_name in TYPE_NAMES:
        if bare(type_name) == bare(str(name)):
            return type_name
    raise UsageError(f"there is no type {name!r}; choose from {', '.join(TYPE_NAMES)}.")


def releases_between(first: str, last: str = list(RELEASES)[-1]) -> list[Release]:
    """Both ends included."""
    names = list(RELEASES)
    return [RELEASES[name] for name in names[names.index(first) : names.index(last) + 1]]
