"""Which layouts and which flag numbering each Android release shipped with."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from construct import Struct

from artdump_parsers.columns import round_up
from artdump_parsers.errors import UsageError
from artdump_parsers.structs import offset_of
from artdump_parsers.vm import mirror, mirror_class
from artdump_parsers.vm.members import HeapReference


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

    def struct(self, type_name: str) -> Struct:
        return {
            "mirror::Object": mirror.OBJECT,
            "mirror::Class": self.class_struct,
            "mirror::String": mirror.STRING_INLINE if self.inline_strings else mirror.STRING_WITH_ARRAY,
            "mirror::Array": mirror.ARRAY,
            "mirror::Reference": mirror.REFERENCE,
        }[type_name]

    def sizeof(self, type_name: str) -> int:
        return int(self.struct(type_name).sizeof())

    def offsetof(self, type_name: str, member: str) -> int:
        return offset_of(self.struct(type_name), member)

    def reference_members(self, type_name: str) -> list[str]:
        """The type's reference fields, without the class pointer that every object has."""
        members = self.struct(type_name).subcons[len(mirror.OBJECT.subcons) :]
        return [member.name for member in members if member.subcon is HeapReference]

    def array_data_offset(self, element_width: Any) -> Any:
        """For one width, or an array of them."""
        return round_up(self.sizeof("mirror::Array"), element_width)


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

    then("5.1", class_struct=mirror_class.CLASS_5_1)
    then(
        "6",
        class_struct=mirror_class.CLASS_6,
        tables=Tables.INLINE_IMT,
        inline_strings=True,
        packs_narrow_fields=True,
    )
    then("2015-before", "ART 2015, before the flags", class_struct=mirror_class.CLASS_BEFORE_FLAGS)
    then("2015", "ART 2015", class_struct=mirror_class.CLASS_WITH_FLAGS, flag_scheme="2015")
    then("7.0", class_struct=mirror_class.CLASS_7, flag_scheme="A")
    then("7.1", tables=Tables.IMT_POINTER)
    then("8.0", class_struct=mirror_class.CLASS_8, compressed_strings=True)
    for name in ("8.1", "9", "10", "11", "12", "13", "14", "15"):
        then(name)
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


def releases_between(first: str, last: str) -> list[Release]:
    """Both ends included."""
    names = list(RELEASES)
    return [RELEASES[name] for name in names[names.index(first) : names.index(last) + 1]]
