"""What each class would look like to ART's class linker, whichever runtime it came from."""

from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import MISSING, NULL, UNKNOWN, Bools, Indexes, Longs, round_up, sum_rows
from artdump_parsers.model.classes import REFERENCE, Classes, Fields, Role
from artdump_parsers.model.snapshot import Runtime, Snapshot
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE
from artdump_parsers.vm.class_size import FieldCounts
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import ASSUMED_RELEASE

WALK_SUPERCLASSES = 0xC0000000
"""Stands for a bitmap that does not fit its word."""
_BITMAP_BITS = 32


@dataclass(frozen=True)
class ClassShapes:
    statics: FieldCounts
    reference_extents: Longs
    """The offset just past an instance's last reference field."""
    referent_slots: Indexes
    """Which of an instance's slots is `Reference.referent`, or NULL."""
    instance_sizes: Longs
    reference_bitmaps: Longs
    """As Android 6 to 15 store them. Bit `i` is for offset 8 + 4i, and the referent has none."""


def class_shapes(snapshot: Snapshot) -> ClassShapes:
    classes = snapshot.classes
    header = ASSUMED_RELEASE.sizeof("mirror::Object")
    widths = width_table(REFERENCE_SIZE)
    if snapshot.origin.runtime is Runtime.JVM:
        own_bytes = round_up(sum_rows(classes.fields.starts, widths[classes.fields.types]), REFERENCE_SIZE)
        object_sizes = header + classes.hierarchy.sum(own_bytes)
    else:
        least = header + REFERENCE_SIZE * classes.slot_counts * (classes.instance_sizes == UNKNOWN)
        object_sizes = np.maximum(classes.instance_sizes, least)
    # A class's own reference fields are contiguous, and come first.
    firsts = round_up(classes.hierarchy.of_superclass(object_sizes, header), REFERENCE_SIZE)
    own = classes.own_slot_counts
    extents = classes.hierarchy.max(np.where(own > 0, firsts + REFERENCE_SIZE * own, header))

    referent_slots = _referent_slots(classes)
    fits = extents <= header + REFERENCE_SIZE * _BITMAP_BITS
    places = np.clip((firsts - header) // REFERENCE_SIZE, 0, _BITMAP_BITS)
    bitmaps = classes.hierarchy.sum(((1 << own * fits) - 1) << places)
    referent = ASSUMED_RELEASE.offsetof("mirror::Reference", "referent_")
    bitmaps[referent_slots >= 0] &= ~(1 << (referent - header) // REFERENCE_SIZE)
    object_sizes[classes.is_array] = ASSUMED_RELEASE.sizeof("mirror::Array")
    bitmaps = np.where(fits, bitmaps, WALK_SUPERCLASSES)
    return ClassShapes(count_declared(classes.statics), extents, referent_slots, object_sizes, bitmaps)


def count_declared(fields: Fields) -> FieldCounts:
    is_declared, is_reference = fields.roles == Role.DECLARED.value, fields.types == ValueType.OBJECT.value
    primitive_widths = width_table(0).astype(np.uint8)[fields.types] * is_declared
    return FieldCounts(
        fields.count(is_declared & is_reference),
        *(fields.count(primitive_widths == width) for width in (8, 4, 2, 1)),
    )


def instantiable_by_access_flags(classes: Classes) -> tuple[Bools, Bools]:
    """Whether each class is instantiable, and whether that is known. Where it is not, the first is True."""
    access = classes.stored.access_flags
    is_stored = access != UNKNOWN
    is_abstract = is_stored & (access & (ACC_INTERFACE | ACC_ABSTRACT) != 0)
    if classes.graph is not None:
        is_stored = is_abstract = classes.graph.lacks_vtable
    instantiable = classes.is_array | ~(is_abstract | classes.is_primitive)
    return instantiable, is_stored | classes.is_array | classes.is_primitive


def is_abstract_class(classes: Classes) -> Bools:
    """Known to have no instances, and not known to be an interface."""
    access = classes.stored.access_flags
    abstract: Bools = ~instantiable_by_access_flags(classes)[0] & (
        (access == UNKNOWN) | (access & ACC_INTERFACE == 0)
    )
    return abstract


def _referent_slots(classes: Classes) -> Indexes:
    fields = classes.fields
    slots = np.full(len(classes), NULL, np.int64)
    # A graph may list the referent on a class whose ancestors it lacks.
    may_declare = classes.named(REFERENCE) | ((classes.superclasses == MISSING) & (classes.graph is not None))
    for field in np.flatnonzero(fields.named("referent") & may_declare[fields.owners]).tolist():
        if fields.is_slot[field]:
            owner = fields.owners[field]
            slots[owner] = classes.slot_counts[owner] - fields.is_slot[field : fields.starts[owner + 1]].sum()
    return classes.hierarchy.max(slots).astype(np.int32)
