"""Where each runtime puts fields, and how big that makes objects and classes."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from dumpbuilder.dialect import Dialect

WIDTHS = {
    "object": 4,
    "long": 8,
    "double": 8,
    "int": 4,
    "float": 4,
    "char": 2,
    "short": 2,
    "boolean": 1,
    "byte": 1,
}
"""Bytes in memory, in the order in which ART places fields."""

PRIMITIVES = ("boolean", "byte", "char", "short", "int", "long", "float", "double")
"""In the order of ART's Primitive::Type."""

OBJECT_ALIGNMENT = 8
OBJECT_VTABLE_LENGTH = 11
STRING_HEADER = 16
DALVIK_CLASS_STRUCT = 160
DALVIK_STATIC_FIELD = 24

_ART_RANK = {type_name: rank for rank, type_name in enumerate(WIDTHS)}
_HOTSPOT_MIRROR = 112
_IMT_SLOTS = 64
_FIRST_FIELD = 8


class Placement(NamedTuple):
    offsets: dict[str, int]
    end: int
    gaps: frozenset[int] = frozenset()
    """The offsets of the padding bytes below `end`."""


def round_up(size: int, alignment: int = OBJECT_ALIGNMENT) -> int:
    return size + -size % alignment


def object_header(dialect: Dialect) -> Placement:
    return Placement({}, 12 if dialect.is_jvm else 8)


def array_header(dialect: Dialect, element_type: str) -> int:
    return 12 if dialect.is_art and WIDTHS[element_type] < 8 else 16


def place_fields(dialect: Dialect, fields: Mapping[str, str], after: Placement) -> Placement:
    """Lays out one class's own fields behind those of its superclass."""
    if dialect.is_jvm:
        order = sorted(fields, key=lambda name: (fields[name] == "object", -WIDTHS[fields[name]]))
    else:
        order = sorted(fields, key=lambda name: (_ART_RANK[fields[name]], name))
    narrowest = 1 if dialect.is_jvm or dialect.since("6") else 4
    # Only HotSpot reuses the padding of a superclass.
    gaps = set(after.gaps) if dialect.is_jvm else set()
    offsets, end = {}, after.end
    for name in order:
        width = max(WIDTHS[fields[name]], narrowest)
        fitting = [gap for gap in gaps if gap % width == 0 and gaps.issuperset(range(gap, gap + width))]
        if fitting:
            offsets[name] = min(fitting)
            gaps.difference_update(range(offsets[name], offsets[name] + width))
        else:
            offsets[name] = round_up(end, width)
            gaps.update(range(end, offsets[name]))
            end = offsets[name] + width
    return Placement(offsets, end, frozenset(gaps))


@cache
def class_struct_size(dialect: Dialect) -> int:
    if dialect.is_art:
        return int(dialect.release.class_struct.sizeof())
    return DALVIK_CLASS_STRUCT if dialect.is_dalvik else _HOTSPOT_MIRROR


def class_object_size(
    dialect: Dialect, statics: Mapping[str, str], embedded_vtable: int | None, reference_offsets: list[int]
) -> int:
    """ART's `class_size_`, or its like. `embedded_vtable` is None for a class that has no instances."""
    size = class_struct_size(dialect)
    if dialect.is_dalvik:
        return size + DALVIK_STATIC_FIELD * len(statics)
    if dialect.is_art and embedded_vtable is not None:
        entry = dialect.pointer_size if dialect.since("6") else WIDTHS["object"]
        interface_entries = 1 if dialect.since("7.1") else _IMT_SLOTS
        size = round_up(size + 4, entry) + entry * (interface_entries + embedded_vtable)
    size = place_fields(dialect, statics, Placement({}, size)).end
    if dialect.overflow_bitmap and embedded_vtable is not None:
        words = _overflow_words(reference_offsets)
        size = round_up(size, 4) + 4 * words if words else size
    return size


def reference_bitmap(dialect: Dialect, reference_offsets: list[int], instantiable: bool) -> int:
    """`reference_instance_offsets_`, as Android 6 and later store it."""
    bitmap = _full_bitmap(reference_offsets)
    if not dialect.overflow_bitmap:
        return bitmap if bitmap.bit_length() <= 32 else 0xC0000000
    if not instantiable:
        return 0
    words = _overflow_words(reference_offsets)
    return 1 << 31 | words if words else bitmap


def _full_bitmap(reference_offsets: list[int]) -> int:
    return sum(1 << (offset - _FIRST_FIELD) // 4 for offset in reference_offsets)


def _overflow_words(reference_offsets: list[int]) -> int:
    slots = _full_bitmap(reference_offsets).bit_length()
    return round_up(slots, 32) // 32 if slots > 31 else 0
