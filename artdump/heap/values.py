"""Reads fields by name, for many objects at once. An index below zero stands for no object."""

import re
from typing import NamedTuple

import numpy as np

from artdump.heap.decoding import LATIN_1, UTF_16_BE, UTF_16_LE, decoded
from artdump.heap.model import HeapModel
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bools,
    Ids,
    Indexes,
    Integers,
    Longs,
    starts_from_counts,
)
from artdump_parsers.model.classes import STRING, Fields
from artdump_parsers.model.snapshot import Payloads
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType

_FLOATING = (ValueType.FLOAT, ValueType.DOUBLE)
_UNSIGNED = (ValueType.BOOLEAN, ValueType.CHAR)


class Numbers(NamedTuple):
    values: Longs
    """0 where not known."""
    is_known: Bools


def as_numbers(bits: Ids, value_type: int) -> np.ndarray:
    """The values of a primitive type, in the NumPy type that matches it."""
    width = PRIMITIVE_WIDTHS[ValueType(value_type)]
    return bits.astype(f"u{width}").view(f"{_kind_of(value_type)}{width}")


def _kind_of(value_type: int) -> str:
    return "f" if value_type in _FLOATING else "u" if value_type in _UNSIGNED else "i"


def slot_ranks(fields: Fields) -> Longs:
    """Each field's position among the slots of its own class."""
    running = starts_from_counts(fields.is_slot)
    ranks: Longs = running[:-1] - running[fields.starts[fields.owners]]
    return ranks


class Values:
    """A field is known by its declaring class and its name, since a subclass may reuse the name."""

    def __init__(self, heap: HeapModel, declarers: re.Pattern[str] | None = None) -> None:
        """Where a field is known by its name alone, only the `declarers` count."""
        self._heap, self._classes, self._declarers = heap, heap.classes, declarers
        self._fields_by_class: dict[tuple[str, str], Longs] = {}
        classes = heap.classes
        self._field_slots = (classes.slot_counts - classes.own_slot_counts)[
            classes.fields.owners
        ] + slot_ranks(classes.fields)

    def instances_of(self, *class_names: str) -> Indexes:
        """Those of subclasses too."""
        wanted = self._classes.extending(*class_names)
        if not self._heap.census.objects[wanted].any():
            return np.empty(0, np.int32)
        return rows_where(wanted, self._heap.objects.classes)

    def is_instance(self, objects: Integers, *class_names: str) -> Bools:
        return (objects >= 0) & self._classes.extending(*class_names)[self._class_of(objects)]

    def references(self, objects: Integers, class_name: str, name: str) -> Indexes:
        """MISSING also where the object has no such reference field."""
        slots, found = self.slots(objects, class_name, name), np.full(len(objects), MISSING, np.int32)
        found[slots >= 0] = self._heap.references.targets[slots[slots >= 0]]
        return found

    def slots(self, objects: Integers, class_name: str, name: str) -> Longs:
        """Where in `References.targets` each has that reference field, or NULL."""
        fields = self._fields(objects, class_name, name)
        rows = np.flatnonzero(fields >= 0)
        rows = rows[self._classes.fields.is_slot[fields[rows]]]
        found = np.full(len(objects), NULL, np.int64)
        found[rows] = self._heap.references.starts[objects[rows]] + self._field_slots[fields[rows]]
        return found

    def bits(self, objects: Integers, class_name: str, name: str) -> tuple[Ids, Bools]:
        """Of a primitive field, and where it is known."""
        bits, is_known = np.zeros(len(objects), np.uint64), np.zeros(len(objects), np.bool_)
        if not (declared := self._primitive_fields(class_name, name)):
            return bits, is_known
        fields = self._fields(objects, class_name, name)
        for field in declared:
            rows = np.flatnonzero(fields == field)
            bits[rows], is_known[rows] = self._heap.snapshot.contents.field_bits(objects[rows], field), True
        return bits, is_known

    def numbers(self, objects: Integers, class_name: str, name: str) -> Numbers:
        """Of a field that holds a whole number or a boolean."""
        bits, is_known = self.bits(objects, class_name, name)
        types = self._classes.fields.types[self._primitive_fields(class_name, name)]
        if not len(types) or types[0] in _FLOATING:
            return Numbers(np.zeros(len(objects), np.int64), np.zeros(len(objects), np.bool_))
        return Numbers(as_numbers(bits, types[0]).astype(np.int64), is_known)

    def _primitive_fields(self, class_name: str, name: str) -> list[int]:
        rows = self._classes.declared_fields(class_name, name).tolist()
        is_gone = self._heap.origin.redacted_fields.__contains__
        return [
            row for row in rows if self._classes.fields.types[row] != ValueType.OBJECT and not is_gone(row)
        ]

    def field_owners(self, objects: Integers, name: str) -> list[str]:
        """The classes that declare a field of this name for any of these objects."""
        classes = self._classes
        declares = np.zeros(len(classes), np.bool_)
        declares[classes.fields.owners[classes.fields.named(name)]] = True
        found = set()
        for row in np.unique(self._class_of(objects[objects >= 0])).tolist():
            ancestor = row
            while ancestor >= 0:
                found |= {classes.names[ancestor]} if declares[ancestor] else set()
                ancestor = classes.superclasses[ancestor]
        return sorted(filter(self._declarers and self._declarers.match, found))

    def any_references(self, objects: Integers, *names: str) -> Indexes:
        """Of the first of these fields that each object has, whichever class declares it."""
        found = np.full(len(objects), MISSING, np.int32)
        for name in names:
            for owner in self.field_owners(objects, name):
                found = np.where(found == MISSING, self.references(objects, owner, name), found)
        return found

    def any_numbers(self, objects: Integers, *names: str) -> Numbers:
        """As `any_references`."""
        values, is_known = np.zeros(len(objects), np.int64), np.zeros(len(objects), np.bool_)
        for name in names:
            for owner in self.field_owners(objects, name):
                found = self.numbers(objects, owner, name)
                values, is_known = np.where(is_known, values, found.values), is_known | found.is_known
        return Numbers(values, is_known)

    def static_slots(self, class_name: str, name: str) -> Longs:
        """Where in `References.targets` the static is, for each class of that name that has it."""
        classes, statics = self._classes, self._classes.statics
        rows = classes.declared_statics(class_name, name)
        if not len(rows := rows[statics.is_slot[rows]]):
            return rows
        firsts = self._heap.references.starts[classes.objects[statics.owners[rows]]]
        slots: Longs = firsts + len(classes.head_slots) + slot_ranks(statics)[rows]
        return slots

    def static_references(self, class_name: str, name: str) -> Indexes:
        """One for each class of that name. Those that are roots come first, since the rest may be garbage."""
        slots, starts = self.static_slots(class_name, name), self._heap.references.starts
        if len(slots) > 1:
            holders = np.searchsorted(starts, slots.astype(starts.dtype), side="right") - 1
            slots = slots[np.argsort(~np.isin(holders, self._heap.snapshot.roots.objects), kind="stable")]
        return self._heap.references.targets[slots]

    def elements(self, array: int) -> Indexes:
        """Empty unless this is an object array."""
        if array < 0 or not self._classes.is_object_array[self._heap.objects.classes[array]]:
            return np.empty(0, np.int32)
        starts, targets = self._heap.references
        return targets[starts[array] : starts[array + 1]]

    def primitives(self, array: int) -> np.ndarray | None:
        """None unless this is a primitive array whose elements are in the input."""
        data, (start,), (size,), (value_type,), big_endian = self._heap.snapshot.contents.payloads(
            np.array([array])
        )
        if (
            start == UNKNOWN
            or not value_type
            or not self._classes.is_array[self._heap.objects.classes[array]]
        ):
            return None
        width = PRIMITIVE_WIDTHS[value_type]
        return data[start : start + size].view(f"{'>' if big_endian else '<'}{_kind_of(value_type)}{width}")

    def characters(self, strings: Integers) -> tuple[Payloads, Bools]:
        """Where each string's characters are, and which are UTF-16 in a JVM's little-endian byte array."""
        is_string = self.is_instance(strings, STRING)
        arrays = self.references(strings, STRING, "value")
        is_inline = is_string & (self._classes.slot_counts[self._class_of(strings)] == 0)
        # Old threads keep their names in bare arrays.
        holders = np.where(is_inline | self.is_instance(strings, "char[]"), strings, arrays)
        found = self._heap.snapshot.contents.payloads(np.maximum(holders, 0))
        starts, sizes = np.where(holders >= 0, found.starts, UNKNOWN), found.sizes
        # Old strings may share an array, of which each uses a part.
        if self._primitive_fields(STRING, "offset"):
            offsets, counts = (self.numbers(strings, STRING, name) for name in ("offset", "count"))
            is_part = offsets.is_known & counts.is_known & (starts != UNKNOWN)
            width = PRIMITIVE_WIDTHS[ValueType.CHAR]
            skipped = np.clip(offsets.values * width, 0, sizes) * is_part
            sizes = np.where(is_part, np.clip(counts.values * width, 0, sizes - skipped), sizes)
            starts = starts + skipped
        is_wide = self.numbers(strings, STRING, "coder").values == 1
        return found._replace(starts=starts, sizes=sizes), is_wide

    def texts(self, strings: Integers) -> list[str | None]:
        """None for anything but a string, or a char array, whose characters are in the input."""
        found, is_wide = self.characters(strings)
        of_chars = UTF_16_BE if found.big_endian else UTF_16_LE
        encodings = np.select([is_wide, found.types == ValueType.CHAR], [UTF_16_LE, of_chars], LATIN_1)
        return decoded(found.data, found.starts.astype(np.int64), found.sizes.astype(np.int64), encodings)

    def _class_of(self, objects: Integers) -> Indexes:
        return self._heap.objects.classes.take(np.maximum(objects, 0))

    def _fields(self, objects: Integers, class_name: str, name: str) -> Longs:
        """The row in `Classes.fields` for each object, or NULL."""
        if (class_name, name) not in self._fields_by_class:
            self._fields_by_class[class_name, name] = self._find_field(class_name, name)
        by_class = self._fields_by_class[class_name, name]
        is_instance = objects >= 0
        # A class object has none of the fields that its class declares.
        if (by_class[self._class_of(self._classes.objects[self._classes.is_present])] >= 0).any():
            is_instance &= self._heap.described_classes(objects) < 0
        return np.where(is_instance, by_class.take(self._class_of(objects)), NULL)

    def _find_field(self, class_name: str, name: str) -> Longs:
        own = np.full(len(self._classes), NULL, np.int64)
        rows = self._classes.declared_fields(class_name, name)
        own[self._classes.fields.owners[rows]] = rows
        return np.where(self._classes.is_array, NULL, self._classes.hierarchy.max(own))
