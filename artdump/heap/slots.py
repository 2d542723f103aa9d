"""Says which field, static or element each slot is."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump.heap.class_names import simple_name, unmerged_name
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import (
    NULL,
    Bools,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
    starts_from_counts,
)
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.model.classes import CLASS, CLASS_FIELD_PREFIX

CLASS_SLOT = -1
"""The slot number of an object's class pointer."""


class Member(IntEnum):
    """Slots that are no row of the class table. Fields are numbered after these, then statics."""

    CLASS_POINTER = 0
    ELEMENT = 1
    NATIVE = 2
    """What a class loader or dex cache holds from native memory."""
    CLASS_HEAD = 3


FIRST_FIELD = len(Member)


class SlotTable(NamedTuple):
    class_of: Indexes
    is_array: Bools
    """By class."""
    is_class: Bools
    field_starts: Longs
    """By class: where its instances' slots are listed in `members`."""
    class_objects: Indexes
    static_starts: Longs
    """By class: where its class object's slots are listed."""
    members: Indexes


class SlotNames:
    def __init__(self, heap: HeapModel) -> None:
        self._heap = heap
        classes = heap.classes
        self.first_static = FIRST_FIELD + len(classes.fields.types)
        self.member_count = self.first_static + len(classes.statics.types)
        self._declaring: Indexes = np.concatenate(
            [np.full(FIRST_FIELD, NULL, np.int32), classes.fields.owners, classes.statics.owners]
        )
        self.class_names = list(classes.names)
        """What `declaring_classes` indexes: the heap's classes, then those from which R8 moved statics."""
        for row, first_class in classes.statics.first_classes.items():
            self._declaring[self.first_static + row] = len(self.class_names)
            self.class_names.append(first_class)
        field_starts, fields = _fields_by_slot(heap)

        heads, statics = len(classes.head_slots), classes.statics
        counts = statics.count(statics.is_slot)[classes.is_present]
        static_starts = starts_from_counts(counts + heads)
        listed = np.full(static_starts[-1], Member.CLASS_HEAD, np.int64)
        listed[concatenated_ranges(static_starts[:-1] + heads, counts)] = self.first_static + np.flatnonzero(
            statics.is_slot
        )
        self.table = SlotTable(
            class_of=heap.objects.classes,
            is_array=classes.is_array,
            is_class=classes.named(CLASS),
            field_starts=field_starts,
            class_objects=classes.objects[classes.is_present],
            static_starts=static_starts + len(fields),
            members=np.concatenate([FIRST_FIELD + fields, listed]).astype(np.int32),
        )

    def members(self, holders: Integers, slots: Integers) -> Indexes:
        found = np.empty(len(holders), np.int32)
        _members(self.table, holders.astype(np.int32), slots.astype(np.int32), found)
        return found

    def declaring_classes(self, members: Integers) -> Indexes:
        """NULL unless it is a field or a static."""
        return self._declaring[members]

    def declaring_class(self, member: int) -> int:
        return int(self._declaring.item(member))

    def holding_class(self, member: int) -> int:
        """As `declaring_class`, but for a static that R8 moved, the class that has it now."""
        is_static = member >= self.first_static
        return (
            int(self._heap.classes.statics.owners[member - self.first_static])
            if is_static
            else self.declaring_class(member)
        )

    def declaring_name(self, member: int) -> str:
        return unmerged_name(self.class_names[self._declaring.item(member)])

    def name(self, member: int) -> str:
        classes = self._heap.classes
        if member >= self.first_static:
            return classes.statics.name(member - self.first_static).removeprefix(CLASS_FIELD_PREFIX)
        if member >= FIRST_FIELD:
            return classes.fields.name(member - FIRST_FIELD)
        return {Member.CLASS_POINTER: "(class)", Member.ELEMENT: "[]"}.get(Member(member), "(runtime)")

    def names(self, members: Integers) -> list[str]:
        """As `name`, for many in rising order."""
        others, *parts = np.split(members, np.searchsorted(members, [FIRST_FIELD, self.first_static]))
        classes = self._heap.classes
        fields, statics = (
            each.names.take(each.name_rows[rows - first]).to_list()
            for each, rows, first in zip(
                (classes.fields, classes.statics), parts, (FIRST_FIELD, self.first_static), strict=True
            )
        )
        return [
            *map(self.name, others.tolist()),
            *fields,
            *(each.removeprefix(CLASS_FIELD_PREFIX) for each in statics),
        ]

    def distinct_names(self) -> tuple[list[str], Longs]:
        """The slots' names, and by member its place among them. A phone has a million members."""
        classes, names = self._heap.classes, [self.name(member) for member in Member]
        places = np.append(np.arange(FIRST_FIELD), np.full(self.member_count - FIRST_FIELD, NULL))
        for first, fields in ((FIRST_FIELD, classes.fields), (self.first_static, classes.statics)):
            slots = np.flatnonzero(fields.is_slot)
            _, examples, which = np.unique(fields.name_rows[slots], return_index=True, return_inverse=True)
            places[first + slots] = len(names) + which
            names += map(self.name, (first + slots[examples]).tolist())
        return names, places

    def qualified_name(self, member: int) -> str:
        """With the declaring class, but not its package."""
        declaring = self.declaring_class(member)
        if declaring < 0:
            return self.name(member)
        return f"{simple_name(self.declaring_name(member))}.{self.name(member)}"

    def texts(self, holders: Integers, slots: Integers) -> list[str]:
        """Each slot's field name, or its index in brackets."""
        members = self.members(holders, slots)
        distinct, which = np.unique(members, return_inverse=True)
        texts = np.array(self.names(distinct), object)[which]
        elements, heads = members == Member.ELEMENT, members == Member.CLASS_HEAD
        texts[elements] = "[" + slots[elements].astype(str).astype(object) + "]"
        texts[heads] = np.array(self._heap.classes.head_slots, object)[slots[heads]]
        return list(texts)


def _fields_by_slot(heap: HeapModel) -> tuple[Longs, Longs]:
    """Only for classes with instances, which bounds the table by the size of the heap."""
    classes = heap.classes
    counts = classes.slot_counts * (heap.census.objects.any(axis=1) & ~classes.is_array)
    starts, own = starts_from_counts(counts), classes.own_slot_counts
    slot_fields, own_starts = np.flatnonzero(classes.fields.is_slot), starts_from_counts(own)
    listed = np.empty(starts[-1], np.int64)
    rows = declaring = np.flatnonzero(counts)
    while len(rows):
        places = concatenated_ranges(
            starts[rows] + classes.slot_counts[declaring] - own[declaring], own[declaring]
        )
        listed[places] = slot_fields[concatenated_ranges(own_starts[declaring], own[declaring])]
        has_more = classes.slot_counts[declaring] > own[declaring]
        rows, declaring = rows[has_more], classes.superclasses[declaring[has_more]].astype(np.int64)
    return starts, listed


@helper
def described_class(table: SlotTable, holder: int) -> int:
    """The class whose class object this is, or NULL."""
    if not table.is_class[table.class_of[holder]]:
        return NULL
    low, high = 0, len(table.class_objects)
    while low < high:
        middle = (low + high) >> 1
        if table.class_objects[middle] < holder:
            low = middle + 1
        else:
            high = middle
    return low if low < len(table.class_objects) and table.class_objects[low] == holder else NULL


@helper
def member_of(table: SlotTable, holder: int, slot: int) -> int:
    owner = table.class_of[holder]
    if slot == CLASS_SLOT:
        return Member.CLASS_POINTER.value
    if table.is_array[owner]:
        return Member.ELEMENT.value
    described = described_class(table, holder)
    starts = table.static_starts if described >= 0 else table.field_starts
    row = described if described >= 0 else owner
    return table.members[starts[row] + slot] if starts[row] + slot < starts[row + 1] else Member.NATIVE.value


@kernel
def _members(table: SlotTable, holders: Indexes, slots: Indexes, found: Indexes) -> None:
    for row in range(len(holders)):
        found[row] = member_of(table, holders[row], slots[row])
