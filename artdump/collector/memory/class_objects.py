"""What class objects hold: their own references, their statics, and the words that scanners load."""

from typing import NamedTuple

import numpy as np

from artdump.collector.memory import words
from artdump.collector.memory.instances import InstancePlan
from artdump.collector.memory.starting_points import Hold
from artdump.collector.memory.words import BITS_PER_WORD, HEADER, WORD, ClassOffsets
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.heap.shapes import WALK_SUPERCLASSES, instantiable_by_access_flags, is_abstract_class
from artdump_parsers.compute.columns import (
    NULL,
    UNKNOWN,
    Bools,
    Counts,
    Indexes,
    Longs,
    round_up,
    row_of_each_item,
)
from artdump_parsers.model.classes import Role
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE
from artdump_parsers.vm.class_size import OBJECT_VTABLE_LENGTH, ClassGeometry
from artdump_parsers.vm.members import DEFAULT_POINTER_SIZE


class ClassPlan(NamedTuple):
    """By class, apart from the last two."""

    sizes: Longs
    static_counts: Longs
    static_offsets: Longs
    is_complete: Bools
    """Whether the input lists each of the class object's own references, in ART's order."""
    fields: Longs
    """The offsets of those references."""
    spare_fields: Longs
    """The same without the component type and the superclass, which scanners follow."""


def plan_classes(flagged: FlaggedHeap, instances: InstancePlan, at: ClassOffsets) -> ClassPlan:
    heap, release = flagged.heap, flagged.layout.release
    classes, statics = heap.classes, heap.classes.statics
    counts = statics.count(statics.is_slot & (statics.roles != Role.HEADER))
    instantiable = instantiable_by_access_flags(classes)[0]

    geometry = ClassGeometry(release, flagged.layout.pointer_size or DEFAULT_POINTER_SIZE)
    no_methods = np.zeros(len(classes), np.int64)
    bare = geometry.class_sizes(instantiable, no_methods, heap.shapes.statics, heap.shapes.reference_extents)
    stored = classes.stored.class_sizes
    usual = instantiable * OBJECT_VTABLE_LENGTH * geometry.vtable_entry_size
    vtable_bytes = np.where(stored == UNKNOWN, usual, stored - bare)
    after_vtable = np.maximum((geometry.vtable_offset + vtable_bytes) & -WORD, at.end + WORD)
    offsets = np.where(instantiable & (counts > 0), after_vtable, at.end)
    needed = offsets + WORD * (counts + instances.long_bitmap_words)
    sizes = round_up(np.maximum(bare + vtable_bytes, needed), WORD)

    names = release.reference_members("mirror::Class")
    fields = np.array([release.offsetof("mirror::Class", name) for name in names], np.int64)
    spare = fields[(fields != at.component_type) & (fields != at.super_class)]
    return ClassPlan(sizes, counts, offsets, _is_complete(flagged, counts, fields, at), fields, spare)


def _is_complete(flagged: FlaggedHeap, static_counts: Longs, fields: Longs, at: ClassOffsets) -> Bools:
    classes, (starts, targets) = flagged.heap.classes, flagged.heap.references
    rows = np.flatnonzero(classes.is_present)
    rows = rows[np.diff(starts)[classes.objects[rows]] == len(fields) + static_counts[rows]]

    def listed(offset: int) -> Indexes:
        found: Indexes = targets[starts[classes.objects[rows]] + fields.tolist().index(offset)]
        return found

    superclasses = classes.hierarchy.of_superclass(classes.objects.astype(np.int64), NULL)[rows]
    has_superclass = (listed(at.super_class) == superclasses) & (classes.superclasses[rows] >= NULL)
    components = listed(at.component_type)
    is_primitive = np.isin(components, classes.objects[classes.is_present & classes.is_primitive])
    is_class = np.isin(components, classes.objects[classes.is_present])
    has_component = np.where(
        classes.is_array[rows], is_class & (is_primitive != classes.is_object_array[rows]), components == NULL
    )
    complete = np.zeros(len(classes), np.bool_)
    complete[rows] = has_superclass & has_component
    return complete


def write_class_words(
    memory: Counts,
    flagged: FlaggedHeap,
    instances: InstancePlan,
    plan: ClassPlan,
    at: ClassOffsets,
    addresses: Longs,
    stand_ins: Longs,
) -> None:
    """Fills each class object and its stand-in.

    Stand-ins are immune. They serve as the component type or superclass where the input does not list
    those references, so that a scanner can follow them without marking more than the input shows.
    """
    classes, kinds = flagged.heap.classes, instances.kinds
    instantiable = instantiable_by_access_flags(classes)[0]
    holds = np.isin(kinds, REFERENCE_KINDS) * (kinds.astype(np.int64) - Kind.SOFT_REFERENCE + Hold.SOFT)
    bitmaps = _bitmaps(instances, plan)
    access = ~instantiable * np.where(is_abstract_class(classes), ACC_ABSTRACT, ACC_INTERFACE)
    shared = {
        at.access_flags: holds << words.HOLD_SHIFT | access,
        at.class_flags: holds << words.HOLD_SHIFT | bitmaps & words.BITMAP_IN_FLAGS,
        at.num_reference_instance_fields: classes.own_slot_counts,
        at.object_size: instances.sizes,
        at.reference_instance_offsets: bitmaps,
        at.dex_type_idx: np.arange(len(classes)),
    }
    links = {
        at.component_type: stand_ins * classes.is_array,
        at.super_class: classes.hierarchy.of_superclass(stand_ins, 0),
    }

    def write(bases: Longs, values: dict[int, Longs], rows: Bools | slice = slice(None)) -> None:
        for offset, column in values.items():
            memory[(bases[rows] + offset) // WORD] = column[rows]

    sizes = np.where(classes.is_present, plan.sizes, stand_in_sizes(instances, at))
    own = {at.class_size: sizes, at.num_reference_static_fields: plan.static_counts}
    write(addresses, shared | own | {at.primitive_type: classes.is_primitive.astype(np.int64)})
    write(addresses, links, ~plan.is_complete)
    write(addresses, {at.end: plan.static_offsets}, classes.is_present & (plan.static_offsets > at.end))
    is_primitive = (kinds == Kind.PRIMITIVE_ARRAY).astype(np.int64)
    write(stand_ins, shared | links | {at.primitive_type: is_primitive})

    owners = row_of_each_item(instances.starts)
    is_long = instances.long_bitmap_words[owners] > 0
    word, bit = np.divmod((instances.offsets[is_long] - HEADER) // WORD, BITS_PER_WORD)
    first_words = (addresses + sizes) // WORD - instances.long_bitmap_words
    np.bitwise_or.at(memory, first_words[owners[is_long]] + word, (1 << bit).astype(np.uint32))


def stand_in_sizes(instances: InstancePlan, at: ClassOffsets) -> Longs:
    sizes: Longs = round_up(at.end + WORD * instances.long_bitmap_words, HEADER)
    return sizes


def _bitmaps(instances: InstancePlan, plan: ClassPlan) -> Longs:
    owners = row_of_each_item(instances.starts)
    fits = ~instances.overflows[owners]
    bitmaps = np.zeros(len(instances.kinds), np.int64)
    np.bitwise_or.at(bitmaps, owners[fits], 1 << (instances.offsets[fits] - HEADER) // WORD)
    bitmaps[instances.kinds == Kind.CLASS] = (1 << (plan.fields - HEADER) // WORD).sum()
    bitmaps[instances.overflows] = WALK_SUPERCLASSES
    lengths = instances.long_bitmap_words
    return np.where(lengths > 0, words.HAS_LONG_BITMAP | lengths, bitmaps)
