"""How many bytes each object takes in its heap."""

from typing import NamedTuple

import numpy as np

from artdump.heap.hotspot import probe_hotspot_mode
from artdump_parsers.compute.blocks import BLOCK_LENGTH, for_each_block
from artdump_parsers.compute.columns import UNKNOWN, Counts, Indexes, Longs, sum_rows
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.classes import CLASS, STRING, Classes, Role
from artdump_parsers.model.snapshot import Runtime, Snapshot
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.class_size import OBJECT_VTABLE_LENGTH, ClassGeometry
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE
from artdump_parsers.vm.releases import ASSUMED_RELEASE

# A subclass of TextView has about 1,100 virtual methods.
_LONGEST_VTABLE = 1500


class Sizes(NamedTuple):
    of_objects: Longs
    model: str
    """The assumptions behind them, for the reader."""


def object_sizes(snapshot: Snapshot) -> Sizes:
    classes, objects = snapshot.classes, snapshot.objects
    if snapshot.stored_sizes is not None and not snapshot.origin.is_aligned:
        return Sizes(snapshot.stored_sizes.copy(), "as stored")
    alignment = OBJECT_ALIGNMENT
    if snapshot.stored_sizes is not None:
        sizes, model = snapshot.stored_sizes.copy(), "ART"
    elif snapshot.origin.runtime is Runtime.JVM:
        mode = probe_hotspot_mode(snapshot)
        sizes = _from_class_and_length(snapshot, *mode.fixed_and_element_bytes(classes))
        of_statics = _static_bytes(classes, mode.reference)
        sizes[classes.objects[classes.is_present]] += of_statics[classes.is_present]
        mode.add_stacks(snapshot, sizes)
        model, alignment = mode.description, mode.alignment
    else:
        widths = width_table(REFERENCE_SIZE)[classes.element_types]
        header = ASSUMED_RELEASE.sizeof("mirror::Object")
        fixed = np.maximum(classes.instance_sizes, header)
        fixed[classes.is_array] = ASSUMED_RELEASE.array_data_offset(widths[classes.is_array])
        sizes = _from_class_and_length(snapshot, fixed, widths)
        if not (classes.instance_sizes[classes.named(CLASS)] > 0).any():
            # Only the stored sizes below can do better than the bare structure and the statics.
            least = ASSUMED_RELEASE.sizeof("mirror::Class") + _static_bytes(classes, REFERENCE_SIZE)
            sizes[classes.objects[classes.is_present]] = least[classes.is_present]

        # An inline string's characters and a class's tables and statics are dumped as arrays.
        holds_its_array, arrays = classes.named(STRING, CLASS), snapshot.invented
        for first in range(0, len(arrays), BLOCK_LENGTH):
            block = slice(first, first + BLOCK_LENGTH)
            owners = snapshot.invented_owners[block].astype(np.intp)
            array_bytes = widths.take(arrays.classes[block]) * arrays.lengths[block]
            sizes[owners] += array_bytes * holds_its_array.take(objects.classes.take(owners))
        is_stored = classes.stored.class_sizes != UNKNOWN
        sizes[classes.objects[is_stored]] = classes.stored.class_sizes[is_stored]
        if snapshot.origin.releases and not is_stored.any():
            _measure_class_objects(snapshot, sizes)
        model = "ART" if snapshot.origin.runtime is Runtime.ART else "Dalvik, with ART's arrays and rounding"
    sizes += alignment - 1
    sizes &= -alignment
    return Sizes(sizes, model)


def _measure_class_objects(snapshot: Snapshot, sizes: Longs) -> None:
    """ART 5 and 6 do not dump a class's tables, but the next object's address shows where it ends."""
    classes, ids, release = snapshot.classes, snapshot.objects.ids, snapshot.origin.releases[-1]
    rows = np.flatnonzero(classes.is_present & (classes.objects < len(ids) - 1))
    objects = classes.objects[rows]
    gaps = (ids[objects + 1] - ids[objects]).astype(np.int64)
    geometry = ClassGeometry(release, REFERENCE_SIZE)
    statics = _static_bytes(classes, REFERENCE_SIZE)[rows]
    least = geometry.vtable_offset + geometry.vtable_entry_size * OBJECT_VTABLE_LENGTH + statics
    # Free space follows the last class of a run. It is then taken to add no virtual method to Object's.
    is_packed = (gaps >= geometry.struct_size) & (
        gaps <= least + geometry.vtable_entry_size * _LONGEST_VTABLE
    )
    sizes[objects] = np.where(is_packed, gaps, least)


def _static_bytes(classes: Classes, reference_size: int) -> Longs:
    statics, widths = classes.statics, width_table(reference_size).astype(np.uint8)
    return sum_rows(statics.starts, widths.take(statics.types) * (statics.roles == Role.DECLARED.value))


def _from_class_and_length(snapshot: Snapshot, fixed_bytes: Longs, element_bytes: Longs) -> Longs:
    objects = snapshot.objects
    sizes = np.empty(len(objects), np.int64)

    def fill(first: int, end: int) -> None:
        block = slice(first, end)
        _size_each(objects.classes[block], objects.lengths[block], fixed_bytes, element_bytes, sizes[block])

    for_each_block("Sizing", len(objects), fill)
    return sizes


@kernel
def _size_each(class_of: Indexes, lengths: Counts, fixed: Longs, element: Longs, sizes: Longs) -> None:
    for row in range(len(sizes)):
        sizes[row] = fixed[class_of[row]] + element[class_of[row]] * lengths[row]
