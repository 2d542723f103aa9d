"""Reads the classes' ArtField records. They give each field's offset, but neither its name nor its type."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from artdump_parsers.compute.columns import (
    MISSING,
    Bools,
    Bytes,
    Indexes,
    Longs,
    concatenated_ranges,
    round_up,
    row_of_each_item,
    starts_from_counts,
)
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.memory import WORD
from artdump_parsers.image.versions import FIELD_ARRAY
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.vm.access_flags import ACC_STATIC
from artdump_parsers.vm.members import REFERENCE_SIZE

# Set in `reference_instance_offsets_` where its other bits count the words of a bitmap after the statics.
_LONG_BITMAP_BIT = 1 << 31
_WIDEST = 8
# By the bytes that a field has to itself: the widest value that fits, and the type that stands in for it.
_WIDTHS = np.array([0, 1, 2, 2, 4, 4, 4, 4, 8])
_INTEGER_TYPES = np.zeros(_WIDEST + 1, np.uint8)
_INTEGER_TYPES[[1, 2, 4, 8]] = ValueType.BYTE, ValueType.SHORT, ValueType.INT, ValueType.LONG


@dataclass(frozen=True)
class FieldRecords:
    """The statics, or the instance fields: class `c` has `starts[c]:starts[c + 1]`, in memory order."""

    starts: Longs
    offsets: Longs
    dex_indexes: Longs
    widths: Longs
    """Judged by the next field's offset, so a field that padding follows may be narrower."""
    is_reference: Bools
    first_references: Longs
    """Per class, the offset of its references, which are contiguous."""
    reference_counts: Longs

    @cached_property
    def owners(self) -> Indexes:
        return row_of_each_item(self.starts)

    @property
    def inferred_types(self) -> Bytes:
        return np.where(self.is_reference, np.uint8(ValueType.OBJECT), _INTEGER_TYPES[self.widths])


def read_field_records(classes: ClassObjects, is_reference_class: Bools) -> tuple[FieldRecords, FieldRecords]:
    """The instance fields, and the statics."""
    owners, records = _locate_records(classes)

    def member(name: str) -> Longs:
        offset = classes.release.offsetof("ArtField", name)
        return classes.memory.fields.words_at(records + offset).astype(np.int64)

    is_static = member("access_flags_") & ACC_STATIC != 0
    offsets, dex_indexes = member("offset_"), member("field_dex_idx_")

    def arrange(selected: Bools, reference_counts: Longs, begins: Longs | int, ends: Longs) -> FieldRecords:
        rows = np.flatnonzero(selected)
        rows = rows[np.argsort(owners[rows] << 32 | offsets[rows])]
        return _measure(
            classes, owners[rows], offsets[rows], dex_indexes[rows], reference_counts, begins, ends
        )

    # The runtime leaves `referent` out of the count, so that the collector does not follow it.
    instance_references = classes.padded(classes.member("num_reference_instance_fields_"), 0)
    static_references = classes.padded(classes.member("num_reference_static_fields_"), 0)
    sizes = fixed_instance_sizes(classes)
    inherited = classes.hierarchy.of_superclass(classes.hierarchy.max(sizes), 0)
    classes.require((sizes == 0) | (sizes >= inherited), "is smaller than its superclass")
    return (
        arrange(~is_static, instance_references + is_reference_class, inherited, sizes),
        arrange(
            is_static, static_references, classes.release.sizeof("mirror::Class"), _statics_ends(classes)
        ),
    )


def fixed_instance_sizes(classes: ClassObjects) -> Longs:
    """Padded. The bytes that an instance's fields take; 0 for an array, a primitive or a placeholder."""
    sizes, release = classes.member("object_size_"), classes.release
    # Instances of Class and String vary in size, so these two state none.
    is_class = classes.ids[: len(sizes)] == classes.class_class_id
    varying = np.where(is_class, release.sizeof("mirror::Class"), release.sizeof("mirror::String"))
    is_plain = classes.is_instantiable & (classes.member("component_type_") == 0)
    return classes.padded(np.where(is_plain & (sizes == 0), varying, sizes), 0)


def _statics_ends(classes: ClassObjects) -> Longs:
    ends = classes.member("class_size_")
    if all(release.overflow_bitmap for release in classes.releases):
        bitmap_words = np.maximum(classes.member("reference_instance_offsets_") - _LONG_BITMAP_BIT, 0)
        ends -= WORD * bitmap_words * classes.is_instantiable
    return classes.padded(ends, 0)


def _locate_records(classes: ClassObjects) -> tuple[Longs, Longs]:
    """Each record's class, and its offset in `Memory.fields`."""
    section, record_size = classes.memory.fields, classes.release.sizeof("ArtField")
    members = ["fields_"] if classes.has_member("fields_") else ["ifields_", "sfields_"]
    pointers = np.concatenate([classes.pointer(name) for name in members])
    has_array = pointers != 0
    first = classes.memory.files[0].header
    if first.boot_end or not first.leads_group:
        # In later releases, classes without fields share an empty array in the set's first file.
        has_array &= pointers >= first.begin
    owners = np.tile(np.arange(len(classes.objects)), len(members))[has_array]
    pointers = pointers[has_array]

    arrays = section.locate(pointers, FIELD_ARRAY.sizeof())
    counts = section.words_at(np.maximum(arrays, 0)).astype(np.int64)
    lengths = FIELD_ARRAY.sizeof() + record_size * counts
    is_sound = section.locate(pointers, lengths) != MISSING
    # Only an empty array is ever shared, so the section's size bounds the number of records.
    is_sound &= record_size * np.cumsum(counts) <= len(section.data)
    classes.memory.require(is_sound, classes.objects[owners], "is a class whose fields lie outside the image")
    positions = concatenated_ranges(np.zeros_like(counts), counts)
    return np.repeat(owners, counts), np.repeat(
        arrays + FIELD_ARRAY.sizeof(), counts
    ) + record_size * positions


def _measure(
    classes: ClassObjects,
    owners: Longs,
    offsets: Longs,
    dex_indexes: Longs,
    reference_counts: Longs,
    begins: Longs | int,
    ends: Longs,
) -> FieldRecords:
    """The fields come sorted by class and offset. Those of each class must lie from `begins` to `ends`."""
    starts = starts_from_counts(np.bincount(owners, minlength=len(classes)))
    with_fields = np.flatnonzero(np.diff(starts))
    lowest = np.zeros(len(classes), np.int64)
    lowest[with_fields] = offsets[starts[with_fields]]
    following = np.roll(offsets, -1)
    following[starts[with_fields + 1] - 1] = ends[with_fields]
    # A value is aligned to its width.
    widths = np.minimum(
        _WIDTHS[np.clip(following - offsets, 0, _WIDEST)], (offsets | _WIDEST) & -(offsets | _WIDEST)
    )

    # References come first; only narrow fields in the padding ahead of them have lower offsets.
    firsts = round_up(lowest, REFERENCE_SIZE)
    past_first = offsets - firsts[owners]
    is_reference = (past_first >= 0) & (past_first < REFERENCE_SIZE * reference_counts[owners])
    widths[is_reference] = np.minimum(widths[is_reference], REFERENCE_SIZE)

    is_misplaced = (widths == 0) | is_reference & (widths < REFERENCE_SIZE)
    is_sound = np.bincount(owners[is_reference], minlength=len(classes)) == reference_counts
    is_sound[with_fields] &= (lowest >= begins)[with_fields]
    is_sound[owners[is_misplaced]] = False
    classes.require(is_sound, "has fields that do not fit it")
    return FieldRecords(starts, offsets, dex_indexes, widths, is_reference, firsts, reference_counts)
