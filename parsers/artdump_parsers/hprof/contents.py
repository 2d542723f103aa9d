"""Reads references and field values from the mapped file, on demand."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.blocks import for_each_block, side_by_side
from artdump_parsers.compute.columns import (
    NULL,
    UNKNOWN,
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
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.errors import InputError
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.hprof.numbers import read_each, read_id
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.hprof.shapes import Dump, Shapes
from artdump_parsers.hprof.stacks import read_stacks
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.address_map import AddressMap, find_by_address, map_addresses
from artdump_parsers.model.classes import STRING, Classes
from artdump_parsers.model.id_index import IdIndex, find
from artdump_parsers.model.snapshot import MOST_SLOTS, Frame, Objects, Payloads, References


class _SlotPlan(NamedTuple):
    """Per class, which slots of an instance its own fields fill."""

    data_sizes: Longs
    next_with_slots: Indexes
    """The nearest superclass that has slots of its own."""
    first_slots: Longs
    starts: Longs
    distances_from_end: Longs


class _Ragged(NamedTuple):
    """Slots that come from somewhere other than their holder's own fields or elements."""

    holders: Indexes
    counts: Longs
    ids: Ids


@dataclass(frozen=True)
class HprofContents:
    path: str
    dump: Dump
    strings: Strings
    classes: Classes
    objects: Objects
    offsets: Integers
    index: IdIndex
    instance_data: InstanceData
    invented: Objects
    invented_offsets: Integers
    invented_owners: Indexes
    root_offsets: Longs

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        return self.instance_data.bits(self.offsets[objects], self.objects.classes[objects], field)

    def payloads(self, objects: Integers) -> Payloads:
        offsets, classes, lengths = (
            self.offsets[objects].astype(np.int64),
            self.objects.classes[objects],
            self.objects.lengths[objects],
        )
        # An inline string's characters are in the array that was invented for it.
        strings = np.flatnonzero(self.classes.named(STRING)[classes])
        arrays = self.invented_of(objects[strings])
        strings, arrays = strings[arrays >= 0], arrays[arrays >= 0]
        offsets[strings], classes[strings] = self.invented_offsets[arrays], self.invented.classes[arrays]
        lengths[strings] = self.invented.lengths[arrays]

        shapes, tag = self.dump.shapes, SubTag.PRIMITIVE_ARRAY_DUMP
        types = self.classes.element_types[classes] * ~self.classes.is_object_array[classes]
        starts = np.where(self.dump.data[offsets] == tag.value, offsets + shapes.head_size[tag], UNKNOWN)
        return Payloads(self.dump.data, starts, shapes.widths[types] * lengths, types, big_endian=True)

    def allocation_stack(self, index: int) -> list[Frame]:
        offsets = self.offsets[index : index + 1]
        serials = self.dump.member(SubTag(self.dump.data[offsets[0]]), "trace", offsets)
        return [each for each in read_stacks(self.dump, self.strings, serials)[0] if any(each)]

    def thread_stacks(self) -> dict[int, list[Frame]]:
        tag = SubTag.ROOT_THREAD_OBJECT
        offsets = self.root_offsets[self.dump.data[self.root_offsets] == tag.value]
        stacks = read_stacks(self.dump, self.strings, self.dump.member(tag, "trace", offsets))
        return dict(zip(self.dump.member(tag, "thread", offsets).tolist(), stacks, strict=True))

    def invented_of(self, owners: Integers) -> Indexes:
        """The last array that was invented for each; NULL if there is none."""
        if not len(self.invented):
            return np.full(len(owners), NULL, np.int32)
        order = self._invented_order
        places = np.searchsorted(self.invented_owners, owners.astype(np.int32), "right", order) - 1
        arrays = places if order is None else order[places]
        return np.where(self.invented_owners[arrays] == owners, arrays, NULL).astype(np.int32)

    @cached_property
    def _invented_order(self) -> Longs | None:
        """By owner. None if they are in that order already, as when each has an id inside its owner."""
        owners = self.invented_owners
        return None if (owners[1:] >= owners[:-1]).all() else np.argsort(owners, kind="stable")

    def references(self) -> References:
        # In this order within a holder; each group ends where the next begins.
        groups = [self._class_heads(), self._statics(), self._natively_held()]
        starts = np.zeros(len(self.objects) + 1, np.uint32)
        starts[1 + groups[0].holders] = groups[0].counts + groups[1].counts
        starts[1 + groups[2].holders] += groups[2].counts.astype(np.uint32)
        slot_counts = np.where(self.classes.is_array, 0, self.classes.slot_counts)
        class_objects = np.append(groups[0].holders, np.int32(NULL))
        counted = class_objects, slot_counts, self.classes.is_object_array, starts
        total, addresses = side_by_side(
            lambda: _add_own_slots(self.objects.classes, self.objects.lengths, *counted),
            lambda: map_addresses(self.objects.ids),
        )
        if total > MOST_SLOTS:
            cause = f"it has {total:,} reference slots, and {MOST_SLOTS:,} is the most that can be analysed"
            raise InputError(self.path, cause, "Capture a smaller heap")

        references = References(starts, np.empty(total, np.int32))
        data, shapes, plan = self.dump.data, self.dump.shapes, self._slot_plan()
        for_each_block(
            "Linking",
            len(self.objects),
            lambda first, end: _resolve_own_slots(
                data,
                shapes,
                plan,
                self.index,
                addresses,
                self.offsets,
                self.objects.classes,
                self.objects.lengths,
                references,
                first,
                end,
            ),
        )
        heads, statics, natives = groups
        for group, firsts in (
            (heads, starts[heads.holders]),
            (statics, starts[statics.holders] + heads.counts),
            (natives, starts[natives.holders + 1] - natives.counts),
        ):
            references.targets[concatenated_ranges(firsts, group.counts)] = self.index.find_all(group.ids)
        return references

    def _class_heads(self) -> _Ragged:
        holders = self.classes.objects[self.classes.is_present]
        names = self.classes.head_slots
        ids = np.empty((len(holders), len(names)), np.uint64)
        for column, name in enumerate(names):
            ids[:, column] = self.dump.member(SubTag.CLASS_DUMP, HEAD_MEMBERS[name], self.offsets[holders])
        return _Ragged(holders, np.full(len(holders), len(names), np.int64), ids.ravel())

    def _statics(self) -> _Ragged:
        statics, present = self.classes.statics, self.classes.is_present
        counts = statics.count(statics.is_slot)[present]
        return _Ragged(self.classes.objects[present], counts, self.classes.static_values[statics.is_slot])

    def _natively_held(self) -> _Ragged:
        arrays = np.flatnonzero(self.classes.is_object_array[self.invented.classes])
        holders, first_of_each = np.unique(self.invented_owners[arrays], return_index=True)
        arrays = arrays[first_of_each]
        counts = self.invented.lengths[arrays].astype(np.int64)
        id_size = self.dump.shapes.id_size
        firsts = self.invented_offsets[arrays] + self.dump.shapes.head_size[SubTag.OBJECT_ARRAY_DUMP]
        offsets = np.repeat(firsts, counts) + id_size * concatenated_ranges(0 * counts, counts)
        return _Ragged(holders, counts, read_each(self.dump.data, offsets, id_size))

    def _slot_plan(self) -> _SlotPlan:
        classes, own = self.classes, self.classes.own_slot_counts
        above = classes.hierarchy.of_superclass(classes.nearest_with_slots, NULL)
        return _SlotPlan(
            data_sizes=self.instance_data.sizes,
            next_with_slots=above.astype(np.int32),
            first_slots=classes.slot_counts - own,
            starts=starts_from_counts(own),
            distances_from_end=self.instance_data.distances_from_end[classes.fields.is_slot],
        )


HEAD_MEMBERS = {
    "classLoader": "loader",
    "protectionDomain": "protection_domain",
    "signers": "signers",
    "superClass": "superclass",
}
"""The CLASS_DUMP member behind each name that `Classes.head_slots` may hold."""


@kernel
def _add_own_slots(
    class_of: Indexes,
    lengths: Counts,
    class_objects: Indexes,
    slot_counts: Longs,
    is_object_array: Bools,
    starts: Counts,
) -> int:
    """Turns each object's count of other slots, at `starts[i + 1]`, into the end of all its slots."""
    total = classes_passed = 0
    for row in range(len(class_of)):
        total += starts[row + 1]
        if row == class_objects[classes_passed]:
            classes_passed += 1
        else:
            total += slot_counts[class_of[row]] + np.int64(lengths[row]) * is_object_array[class_of[row]]
        starts[row + 1] = total
    return total


@helper
def _find(index: IdIndex, addresses: AddressMap, wanted: np.uint64) -> int:
    return find_by_address(addresses, wanted) if len(addresses.cells) else find(index, wanted)


@kernel
def _resolve_own_slots(
    data: Bytes,
    shapes: Shapes,
    plan: _SlotPlan,
    index: IdIndex,
    addresses: AddressMap,
    offsets: Integers,
    class_of: Indexes,
    lengths: Counts,
    references: References,
    first: int,
    end: int,
) -> None:
    for row in range(first, end):
        first_slot = np.int64(references.starts[row])
        if references.starts[row + 1] == first_slot:
            continue
        tag = data[offsets[row]]
        body = offsets[row] + shapes.head_size[tag]
        if tag == SubTag.OBJECT_ARRAY_DUMP.value:
            for element in range(lengths[row]):
                target = read_id(data, body + element * shapes.id_size, shapes.id_size)
                references.targets[first_slot + element] = _find(index, addresses, target)
        elif tag == SubTag.INSTANCE_DUMP.value:
            declaring = class_of[row]
            data_end = body + plan.data_sizes[declaring]
            while declaring >= 0:
                slot = first_slot + plan.first_slots[declaring]
                for field in range(plan.starts[declaring], plan.starts[declaring + 1]):
                    target = read_id(data, data_end - plan.distances_from_end[field], shapes.id_size)
                    references.targets[slot] = _find(index, addresses, target)
                    slot += 1
                declaring = plan.next_with_slots[declaring]
