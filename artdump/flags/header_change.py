"""What a larger or smaller object header would cost, with every object laid out again as ART would."""

import numpy as np

from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.heap.shapes import count_declared
from artdump_parsers.compute.blocks import BLOCK_LENGTH
from artdump_parsers.compute.columns import Indexes, Longs, round_up
from artdump_parsers.model.classes import Classes
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.class_size import FieldCounts
from artdump_parsers.vm.field_layout import end_of_fields
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE, MemberKind
from artdump_parsers.vm.releases import Release


def instance_sizes(classes: Classes, header_size: int) -> Longs:
    counts = count_declared(classes.fields)
    depths = classes.hierarchy.sum(np.ones(len(classes), np.int64))
    by_depth = np.argsort(depths, kind="stable")
    sizes = np.zeros(len(classes), np.int64)
    for rows in np.split(by_depth, np.flatnonzero(np.diff(depths[by_depth])) + 1):
        superclasses = classes.superclasses[rows]
        starts = np.where(superclasses >= 0, sizes[np.maximum(superclasses, 0)], header_size)
        sizes[rows] = end_of_fields(starts, FieldCounts(*(column[rows] for column in counts)))
    return sizes


def struct_growth(release: Release, type_name: str, header_growth: int) -> int:
    """How much one of the runtime's own heap types grows."""
    header = release.sizeof("mirror::Object")
    members = [each for each in release.members(type_name) if each.offset >= header and each.name]
    sizes = [0 if each.kind is MemberKind.REFERENCE else each.size for each in members]
    counts = FieldCounts(*(np.array([sizes.count(size)]) for size in (0, 8, 4, 2, 1)))
    before, after = (
        end_of_fields(np.array([start]), counts)[0] for start in (header, header + header_growth)
    )
    return int(after - before)


def growth_of_objects(flagged: FlaggedHeap, header_growth: int) -> Indexes:
    """Bytes, by object. Class objects are left to the class-size formula."""
    heap, release = flagged.heap, flagged.layout.release
    classes, objects = heap.classes, heap.objects
    header = release.sizeof("mirror::Object")
    before, after = (instance_sizes(classes, size) for size in (header, header + header_growth))
    if flagged.layout.own.releases:
        # An image shows the widths of fields only roughly, so the stored size is the starting point.
        correction = np.where(classes.instance_sizes > 0, classes.instance_sizes - before, 0)
        before, after = before + correction, after + correction

    widths = width_table(REFERENCE_SIZE)[classes.element_types]
    arrays = classes.is_array
    array_header = release.sizeof("mirror::Array")
    before[arrays] = round_up(array_header, widths[arrays])
    after[arrays] = round_up(
        array_header + struct_growth(release, "mirror::Array", header_growth), widths[arrays]
    )
    is_inline_string = (flagged.kinds == Kind.STRING) & (classes.slot_counts == 0)
    before[is_inline_string] = release.sizeof("mirror::String")
    after[is_inline_string] = before[is_inline_string] + struct_growth(
        release, "mirror::String", header_growth
    )
    is_left_out = np.isin(flagged.kinds, (Kind.CLASS, Kind.UNKNOWN))
    after[is_left_out] = before[is_left_out]

    growth = np.empty(len(objects), np.int32)
    for first in range(0, len(objects), BLOCK_LENGTH):
        block = slice(first, first + BLOCK_LENGTH)
        of_class = objects.classes[block]
        payloads = widths[of_class] * objects.lengths[block]
        strings = np.flatnonzero(is_inline_string[of_class])
        payloads[strings] = heap.snapshot.contents.payloads(first + strings).sizes
        old, new = (round_up(fixed[of_class] + payloads, OBJECT_ALIGNMENT) for fixed in (before, after))
        growth[block] = new - old
    return growth
