"""The tools that make dumps smaller or private, and how to tell from a heap that one of them was at work."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import (
    MISSING,
    UNKNOWN,
    Ids,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
)
from artdump_parsers.hprof.contents import HprofContents
from artdump_parsers.hprof.records import ANDROID_VERSION, FILE_HEADER, SubTag, Tag, records_for
from artdump_parsers.model.classes import STRING, Role
from artdump_parsers.model.snapshot import Contents, Frame, Payloads, References, Roots
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType
from artdump_parsers.notices import Notice, Severity

# Every ART dump has a few roots that lead nowhere. This many, and this share, mean that objects were removed.
_FEWEST_REMOVED = 10
_LOWEST_REMOVED_SHARE = 0.25
_SAMPLED_OBJECTS = 1024
_SAMPLED_BYTES = 64
_FEWEST_BLANK_STRINGS = 5
_QUESTION_MARK = ord("?")


class Shrinker(NamedTuple):
    name: str
    removed: str
    effect: str
    blanked: frozenset[ValueType] = frozenset()
    """The arrays whose elements are gone, although they keep their length."""
    removes_objects: bool = False
    """If so, every result is partial."""
    code: str = "contents_removed"

    @property
    def notice(self) -> Notice:
        severity = Severity.LOSS if self.removes_objects else Severity.WARNING
        return Notice(self.code, severity, f"{self.name} removed {self.removed}, so {self.effect}")


_EVERY_TYPE = frozenset(PRIMITIVE_WIDTHS)
_NO_CONTENTS = "strings, pictures and duplicates are unknown"
_NO_SHARED = "totals are too low, and what only they hold looks like garbage, even if it leaked"

KOOM = Shrinker(
    "KOOM",
    "the zygote's and image's objects and the contents of all strings and primitive arrays",
    "totals are too low, every class counts as the app's, what only those objects hold looks like garbage"
    f" even if it leaked, and {_NO_CONTENTS}",
    _EVERY_TYPE,
    removes_objects=True,
)
TAILOR = Shrinker(
    "Tailor",
    "the contents of strings and of byte and char arrays, and the threads of roots",
    f"{_NO_CONTENTS}; sizes and references are not affected",
    frozenset({ValueType.BYTE, ValueType.CHAR}),
)
SHARK = Shrinker(
    "Shark's stripper",
    "the contents of all strings and primitive arrays, and perhaps of boxed numbers",
    f"{_NO_CONTENTS}; sizes and references are not affected",
    _EVERY_TYPE,
)
REDACT = SHARK._replace(name="`artdump redact`", removed="strings, arrays' contents and nearly all values")
OTHER_STRIPPER = SHARK._replace(name="a stripper such as Shark's")
MATRIX = Shrinker(
    "Matrix",
    "all primitive arrays but those of strings and of repeated bitmaps",
    "totals and retained sizes are too low, and repeated arrays and most pictures are missing",
    removes_objects=True,
)
OTHER_SHRINKER = Shrinker(
    "a shrinker", "many objects", _NO_SHARED, removes_objects=True, code="objects_removed"
)
CONVERTER = OTHER_SHRINKER._replace(name="`hprof-conv -z`", removed="the zygote's and image's objects")


def shrinkers_of(
    contents: HprofContents, version: str, roots: Roots | None, overhead_lengths: Longs, is_damaged: bool
) -> list[Shrinker]:
    """Those that left standard HPROF. `roots` is None for a JVM's dump, whose roots often lead nowhere."""
    filler = _filler_of_strings(contents)
    found = []
    if roots is not None:
        statics = contents.classes.statics
        owns_array = (
            statics.count((statics.roles == Role.INVENTED.value) & (statics.types == ValueType.OBJECT.value))
            > 0
        )
        lacks_array = overhead_lengths[owns_array] == 0
        # A class's array is written next to it, but roots come first, and so outlast their objects in a cut.
        lacks_objects = not is_damaged and _are_many(roots.objects == MISSING, _LOWEST_REMOVED_SHARE)
        if lacks_objects or _are_many(lacks_array, _LOWEST_REMOVED_SHARE * is_damaged):
            found.append(_remover(contents, version, filler, lacks_every_array=bool(lacks_array.all())))
    if filler is not None and KOOM not in found:
        is_tailors = not filler and _lacks_serial_numbers(contents)
        found.append(TAILOR if is_tailors else SHARK if filler else OTHER_STRIPPER)
    return found


def _are_many(is_missing: np.ndarray, share: float) -> bool:
    return bool(is_missing.sum() >= max(_FEWEST_REMOVED, share * len(is_missing)))


def _remover(contents: HprofContents, version: str, filler: int | None, lacks_every_array: bool) -> Shrinker:
    classes, objects = contents.classes, contents.objects
    is_shared = objects.spaces != Space.APP.value
    is_shared[classes.objects[classes.is_present]] = False
    if filler == 0 and not is_shared.any() and not _lacks_serial_numbers(contents):
        return KOOM
    if lacks_every_array and not _has_plain_arrays(contents):
        return MATRIX
    return OTHER_SHRINKER if version == ANDROID_VERSION else CONVERTER


def _has_plain_arrays(contents: HprofContents) -> bool:
    """Whether any primitive array is neither a string's nor a bitmap's."""
    classes, objects = contents.classes, contents.objects
    is_plain = (classes.is_array & ~classes.is_object_array)[objects.classes]
    for class_name, name in ((STRING, "value"), ("android.graphics.Bitmap", "mBuffer")):
        holders = np.flatnonzero(classes.named(class_name)[objects.classes])
        arrays = _referents(contents, holders, class_name, name)
        is_plain[arrays[arrays >= 0]] = False
    return bool(is_plain.any())


def _referents(contents: HprofContents, holders: Longs, class_name: str, name: str) -> Indexes:
    """What a field refers to, in those of the holders whose own class declares it."""
    classes = contents.classes
    fields = classes.declared_fields(class_name, name)
    found = [np.empty(0, np.int32)]
    for field in fields[classes.fields.types[fields] == ValueType.OBJECT][:1].tolist():
        owner = classes.fields.owners[field]
        is_instance = (contents.objects.classes[holders] == owner) & ~classes.is_array[owner]
        found.append(contents.index.find_all(contents.field_bits(holders[is_instance], field)))
    return np.concatenate(found)


def _filler_of_strings(contents: HprofContents) -> int | None:
    """The byte with which a stripper overwrote the strings. None as soon as a sample shows real text."""
    classes, class_of = contents.classes, contents.objects.classes
    (data, shapes), tag = contents.dump, SubTag.PRIMITIVE_ARRAY_DUMP
    is_string, step = classes.named(STRING), len(class_of) // _SAMPLED_OBJECTS + 1
    while True:
        strings = step * np.flatnonzero(is_string[class_of[::step]])
        offsets = _arrays_of_strings(contents, strings)
        offsets = offsets[data[offsets] == tag.value]
        sizes = shapes.widths[data[offsets + shapes.type_at[tag]]]
        sizes *= contents.dump.member(tag, "count", offsets).astype(np.int64)
        text = data[concatenated_ranges(offsets + shapes.head_size[tag], np.minimum(sizes, _SAMPLED_BYTES))]
        if ((text != 0) & (text != _QUESTION_MARK)).any():
            return None
        if step == 1:
            return int(text.max()) if np.count_nonzero(sizes) >= _FEWEST_BLANK_STRINGS else None
        step = max(step // 32, 1)


def _arrays_of_strings(contents: HprofContents, strings: Longs) -> Longs:
    """The offsets of their records, whether they are real or invented."""
    real = _referents(contents, strings, STRING, "value")
    invented = contents.invented_of(strings)
    return np.append(contents.offsets[real[real >= 0]], contents.invented_offsets[invented[invented >= 0]])


def _lacks_serial_numbers(contents: HprofContents) -> bool:
    """Tailor's decoder cannot restore them, nor the time."""
    dump = contents.dump
    size = records_for(dump.shapes.id_size).bodies[Tag.LOAD_CLASS].sizeof()
    serials = dump.member(Tag.LOAD_CLASS, "serial", contents.strings.offsets_of(Tag.LOAD_CLASS, size))
    return (
        not serials.any() and not FILE_HEADER.parse(dump.data[: FILE_HEADER.sizeof()].tobytes()).milliseconds
    )


@dataclass(frozen=True)
class BlankedContents:
    """Gives overwritten elements as unknown, so that no analysis takes the filler for data."""

    contents: Contents
    shrinker: Shrinker

    def payloads(self, objects: Integers) -> Payloads:
        found = self.contents.payloads(objects)
        is_blank = np.isin(found.types, list(self.shrinker.blanked))
        if self.shrinker is REDACT:
            rows = np.flatnonzero((found.starts != UNKNOWN) & (found.sizes >= 2))
            is_blank[rows] = (found.data[found.starts[rows]] | found.data[found.starts[rows] + 1]) == 0
        return found._replace(starts=np.where(is_blank, UNKNOWN, found.starts))

    def references(self) -> References:
        return self.contents.references()

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        return self.contents.field_bits(objects, field)

    def thread_stacks(self) -> dict[int, list[Frame]]:
        return self.contents.thread_stacks()

    def allocation_stack(self, index: int) -> list[Frame]:
        return self.contents.allocation_stack(index)


def without_threads(roots: Roots) -> Roots:
    unknown = np.full(len(roots.objects), UNKNOWN, np.int64)
    return replace(roots, threads=unknown, frames=unknown)
