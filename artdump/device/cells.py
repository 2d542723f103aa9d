"""The values in a process's shared objects, as cells that can be compared with another process's.

A cell is a field, a static, a word of a class object, an element of an object array, or the part of a
primitive array that lies on one page.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.heap.hashing import hashes_of
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import (
    NULL,
    Bools,
    Bytes,
    Counts,
    Ids,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
    starts_from_counts,
)
from artdump_parsers.model.classes import CLASS, CLASS_FIELD_PREFIX, CLASS_POINTER, OBJECT, Fields, Role
from artdump_parsers.model.names import Names
from artdump_parsers.model.placement import SMALLEST_PAGE
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.vm.field_layout import field_offsets
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import ASSUMED_RELEASE

# Every process must hash alike.
_SEED = 0x9E3779B97F4A7C15
_WIDTHS = width_table(REFERENCE_SIZE)


class Members(NamedTuple):
    """The cells of each class's instances, and then those of each class object."""

    owners: Indexes
    """The class that declares it."""
    names: Indexes
    """Its row in `Cells.names`."""
    offsets: Longs
    is_reference: Bools


@dataclass(frozen=True)
class Cells:
    """The first columns are by object, in order of address."""

    addresses: Longs
    marks: Ids
    """As `SharedSpace.marks`."""
    spaces: Bytes
    classes: Indexes
    described: Indexes
    """The class whose class object it is, or NULL."""
    first_members: Indexes
    """NULL for an array."""
    starts: Longs
    """Object `i` has `values[starts[i]:starts[i + 1]]`."""
    values: Counts
    """A reference's is its address. Anything wider is hashed."""
    members: Members
    names: Names
    element_types: Bytes
    """By class."""

    def objects_of(self, cells: Integers) -> Longs:
        return np.searchsorted(self.starts, cells, side="right") - 1

    def members_of(self, cells: Integers) -> Longs:
        """NULL for an array's."""
        objects = self.objects_of(cells)
        firsts = self.first_members[objects]
        return np.where(firsts >= 0, firsts + cells - self.starts[objects], NULL)

    def addresses_of(self, cells: Integers) -> Longs:
        objects, members = self.objects_of(cells), self.members_of(cells)
        types, places = self.element_types[self.classes[objects]], cells - self.starts[objects]
        data = self.addresses[objects] + ASSUMED_RELEASE.array_data_offset(np.maximum(_WIDTHS[types], 1))
        addresses: Longs = np.select(
            [members >= 0, types == ValueType.OBJECT.value],
            [
                self.addresses[objects] + np.append(self.members.offsets, 0)[members],
                data + REFERENCE_SIZE * places,
            ],
            np.maximum(data, (data // SMALLEST_PAGE + places) * SMALLEST_PAGE),
        )
        return addresses


def read_cells(heap: HeapModel, objects: Longs, marks: Ids) -> Cells:
    """Of these objects of an HPROF dump."""
    classes, of_class = heap.classes, heap.objects.classes[objects]
    addresses, described = heap.objects.ids[objects].astype(np.int64), heap.described_classes(objects)
    offsets = _offsets(classes.fields, classes.hierarchy.of_superclass(classes.instance_sizes, 0))
    field_starts, fields = _fields_of_instances(heap, of_class[described < 0])
    is_listed = classes.statics.roles != Role.INVENTED.value
    statics, static_starts = np.flatnonzero(is_listed), starts_from_counts(classes.statics.count(is_listed))

    is_class, is_array = described >= 0, classes.is_array[of_class]
    is_of_objects = classes.is_object_array[of_class]
    primitives = np.flatnonzero(is_array & ~is_of_objects)
    pages, hashes = _hashes_by_page(heap, objects[primitives])
    counts = np.where(is_class, np.diff(static_starts)[described], np.diff(field_starts)[of_class])
    counts[is_of_objects], counts[primitives] = np.diff(heap.references.starts)[objects[is_of_objects]], pages
    starts = starts_from_counts(counts)
    values = np.empty(starts[-1], np.uint32)

    def fill(rows: Bools | Longs, bits: Ids) -> None:
        hashed_top = ((bits >> 32) * np.uint64(_SEED)) >> 32
        values[concatenated_ranges(starts[:-1][rows], counts[rows])] = bits ^ hashed_top

    def listed(rows: Bools, firsts: Integers) -> Longs:
        return concatenated_ranges(firsts[rows], counts[rows])

    is_plain = ~is_class & ~is_array
    holders = np.repeat(objects[is_plain], counts[is_plain])
    fill(
        is_plain, heap.snapshot.contents.field_bits(holders, fields[listed(is_plain, field_starts[of_class])])
    )
    fill(is_class, classes.static_values[statics[listed(is_class, static_starts[described])]])
    targets = heap.references.targets[listed(is_of_objects, heap.references.starts[objects])]
    fill(is_of_objects, heap.objects.ids[np.maximum(targets, 0)] * (targets >= 0))
    fill(primitives, hashes)

    def of_members(of_fields: Integers | Bools, of_statics: Integers | Bools) -> np.ndarray:
        return np.concatenate([of_fields[fields], of_statics[statics]])

    members = Members(
        of_members(classes.fields.owners, classes.statics.owners),
        of_members(classes.fields.name_rows, classes.statics.name_rows + len(classes.fields.names)),
        of_members(offsets, _static_offsets(heap, offsets)),
        of_members(classes.fields.is_slot, classes.statics.is_slot),
    )
    firsts = np.select(
        [is_class, is_plain], [len(fields) + static_starts[described], field_starts[of_class]], NULL
    )
    names = Names.joined(classes.fields.names, classes.statics.names)
    by_object = addresses, marks, heap.objects.spaces[objects], of_class, described, firsts.astype(np.int32)
    return Cells(*by_object, starts, values, members, names, classes.element_types)


def _fields_of_instances(heap: HeapModel, used: Indexes) -> tuple[Longs, Longs]:
    """For each class that is used, the rows in `Classes.fields` of an instance's cells."""
    classes, fields = heap.classes, heap.classes.fields
    is_cell = (fields.roles != Role.INVENTED.value) & ~fields.named(CLASS_POINTER)
    rows = np.flatnonzero((np.bincount(used, minlength=len(classes)) > 0) & ~classes.is_array)
    ancestors, pairs = rows.astype(np.int32), [np.empty((2, 0), np.int64)]
    while len(rows):
        counts = np.diff(fields.starts)[ancestors]
        pairs.append(
            np.array([np.repeat(rows, counts), concatenated_ranges(fields.starts[ancestors], counts)])
        )
        ancestors = classes.superclasses[ancestors]
        rows, ancestors = rows[ancestors >= 0], ancestors[ancestors >= 0]
    owners, listed = np.concatenate(pairs, axis=1)
    owners, listed = owners[is_cell[listed]], listed[is_cell[listed]]
    starts = starts_from_counts(np.bincount(owners, minlength=len(classes)))
    return starts, listed[np.argsort(owners, kind="stable")]


def _offsets(fields: Fields, starts: Longs, roles: tuple[Role, ...] = (Role.DECLARED, Role.HEADER)) -> Longs:
    """By field, as ART lays out those of these roles from each class's start."""
    offsets, rows = np.zeros(len(fields.types), np.int64), np.flatnonzero(np.isin(fields.roles, roles))
    offsets[rows] = field_offsets(
        np.maximum(starts, 0), fields.owners[rows], width_table(0)[fields.types[rows]]
    )
    return offsets


def _static_offsets(heap: HeapModel, of_fields: Longs) -> Longs:
    """A class's statics end where it does. Its own words are where java.lang.Class declares them."""
    classes, statics = heap.classes, heap.classes.statics
    ends = np.where(
        classes.stored.class_sizes > 0, classes.stored.class_sizes, heap.sizes.of_objects[classes.objects]
    )
    total = np.bincount(
        statics.owners, _WIDTHS[statics.types] * (statics.roles == Role.DECLARED.value), len(classes)
    )
    offsets = _offsets(statics, (ends - total.astype(np.int64)) & -REFERENCE_SIZE, (Role.DECLARED,))
    words = np.flatnonzero(classes.named(CLASS, OBJECT)[classes.fields.owners]).tolist()
    by_name = {CLASS_FIELD_PREFIX + classes.fields.name(field): of_fields[field] for field in words}
    is_word = statics.roles == Role.HEADER.value
    names, which = np.unique(statics.name_rows[is_word], return_inverse=True)
    offsets[is_word] = np.array([by_name.get(name, 0) for name in statics.names.take(names).to_list()])[which]
    return offsets


def _hashes_by_page(heap: HeapModel, arrays: Longs) -> tuple[Longs, Ids]:
    """How many pages each primitive array's elements lie on, and a hash of those on each."""
    data, starts, sizes, types, _ = heap.snapshot.contents.payloads(arrays)
    firsts = heap.objects.ids[arrays].astype(np.int64) + ASSUMED_RELEASE.array_data_offset(_WIDTHS[types])
    pages = (
        ((firsts + sizes - 1) // SMALLEST_PAGE - firsts // SMALLEST_PAGE + 1) * (sizes > 0) * (starts >= 0)
    )
    rows = np.repeat(np.arange(len(arrays)), pages)
    bounds = concatenated_ranges(firsts // SMALLEST_PAGE, pages) * SMALLEST_PAGE - firsts[rows]
    begins, ends = (np.clip(each, 0, sizes[rows]) for each in (bounds, bounds + SMALLEST_PAGE))
    return pages, hashes_of(data, starts[rows] + begins, ends - begins, 0 * rows, _SEED)
