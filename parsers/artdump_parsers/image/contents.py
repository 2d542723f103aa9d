"""Reads references, field values, elements and characters from the unpacked images, on demand."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from artdump_parsers.compute.columns import (
    NULL,
    UNKNOWN,
    Bools,
    Ids,
    Integers,
    Longs,
    concatenated_ranges,
    starts_from_counts,
)
from artdump_parsers.image.class_table import ClassTable
from artdump_parsers.image.field_arrays import FieldRecords
from artdump_parsers.image.memory import WORD, Memory
from artdump_parsers.image.natively_held import natively_held
from artdump_parsers.image.strings import locate_characters, read_strings
from artdump_parsers.model.classes import STRING, Classes
from artdump_parsers.model.snapshot import Frame, Objects, Payloads, References
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import Release

_WIDTHS = width_table(REFERENCE_SIZE)


@dataclass(frozen=True)
class ImageContents:
    memory: Memory
    release: Release
    classes: Classes
    objects: Objects
    fields: FieldRecords
    statics: FieldRecords
    app_table: ClassTable | None

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        offsets = self.memory.offsets[objects] + self.fields.offsets[field]
        return self.memory.heap.bits_at(offsets, _WIDTHS[self.classes.fields.types[field]])

    def element_bits(self, array: int) -> NDArray[np.unsignedinteger[Any]]:
        """The bits of an array's elements, which are addresses in an object array."""
        width = int(_WIDTHS[self.classes.element_types[self.objects.classes[array]]])
        first = self.memory.offsets[array] + self.release.array_data_offset(width)
        return self.memory.heap.data[first : first + width * int(self.objects.lengths[array])].view(
            f"<u{width}"
        )

    def texts(self, strings: Integers) -> list[str]:
        return read_strings(self.memory, strings)

    def payloads(self, objects: Integers) -> Payloads:
        classes = self.objects.classes[objects]
        types = self.classes.element_types[classes] * ~self.classes.is_object_array[classes]
        widths = _WIDTHS[types]
        data_offsets = self.release.array_data_offset(np.maximum(widths, 1))
        starts = np.where(widths > 0, self.memory.offsets[objects] + data_offsets, UNKNOWN)
        sizes = widths * self.objects.lengths[objects]
        strings = np.flatnonzero(self.classes.named(STRING)[classes])
        characters = locate_characters(self.memory, objects[strings])
        starts[strings], sizes[strings] = characters.offsets, characters.lengths * characters.widths
        types[strings] = np.where(characters.widths == 1, ValueType.BYTE, ValueType.CHAR)
        return Payloads(self.memory.heap.data, starts, sizes, types, big_endian=False)

    def thread_stacks(self) -> dict[int, list[Frame]]:
        return {}

    def allocation_stack(self, index: int) -> list[Frame]:
        return []

    def references(self) -> References:
        memory = self.memory
        # Every object's slots are listed in memory order, so it is enough to mark the words that are slots.
        is_slot = np.zeros(len(memory.heap.words), np.bool_)
        counts = self._mark_fields(is_slot) + self._mark_elements(is_slot)
        present = self.classes.objects[self.classes.is_present]
        counts[present] = self._mark_class_objects(is_slot, present)
        addresses = memory.heap.words[is_slot]

        held = natively_held(memory, self.classes, self.objects.classes, self.app_table)
        if len(held.holders):
            addresses = np.insert(addresses, np.cumsum(counts)[held.holders], held.addresses)
            counts += np.bincount(held.holders, minlength=len(counts))
        return References(starts_from_counts(counts).astype(np.uint32), memory.find(addresses))

    def _mark(self, is_slot: Bools, holders: Integers, offsets: Longs | int, counts: Integers) -> None:
        is_slot[concatenated_ranges((self.memory.offsets[holders] + offsets) // WORD, counts)] = True

    def _mark_fields(self, is_slot: Bools) -> Longs:
        classes, own = self.classes, self.classes.own_slot_counts
        counts = np.where(classes.is_array, 0, classes.slot_counts)[self.objects.classes]
        counts[classes.objects[classes.is_present]] = 0
        nearest = classes.nearest_with_slots
        above = classes.hierarchy.of_superclass(nearest, NULL)

        holders = np.flatnonzero(counts)
        declaring = nearest[self.objects.classes[holders]]
        while len(holders):
            self._mark(is_slot, holders, self.fields.first_references[declaring], own[declaring])
            declaring = above[declaring]
            holders, declaring = holders[declaring >= 0], declaring[declaring >= 0]
        return counts

    def _mark_elements(self, is_slot: Bools) -> Longs:
        counts = self.objects.lengths.astype(np.int64) * self.classes.is_object_array[self.objects.classes]
        arrays = np.flatnonzero(counts)
        self._mark(is_slot, arrays, self.release.array_data_offset(REFERENCE_SIZE), counts[arrays])
        return counts

    def _mark_class_objects(self, is_slot: Bools, holders: Integers) -> Longs:
        members = self.release.reference_members("mirror::Class")
        offsets = [self.release.offsetof("mirror::Class", member) for member in members]
        is_slot[(self.memory.offsets[holders, None] + offsets) // WORD] = True
        counts = self.statics.reference_counts[: len(holders)]
        self._mark(is_slot, holders, self.statics.first_references[: len(holders)], counts)
        return len(members) + counts
