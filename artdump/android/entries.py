"""A collection's entries, whichever way it keeps them."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from artdump.android.collections import BACKINGS
from artdump.android.conventions import CONVENTIONS
from artdump.android.heap import AndroidHeap
from artdump.core.cache import once
from artdump.heap.slots import FIRST_FIELD, Member, SlotTable, member_of
from artdump.heap.values import Numbers, Values
from artdump.retention.owners.conventions import Folding
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bools,
    Counts,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
)
from artdump_parsers.compute.kernels import kernel

_WRAPPED = ("m", "c", "map", "al", "backing", "a", "this$0")
_SIZES = ("size", "mSize", "_size", "elementCount", "baseCount", "count", "length", "n")
_KEY_ARRAYS, _VALUE_ARRAYS = (
    ("mKeys", "keys", "keysArray", "keyUniverse"),
    ("vals", "mValues", "values", "valuesArray"),
)
_PAIRED_ARRAYS = ("mArray", "array", "table")
_LONE_KEYS, _LONE_VALUES = ("k0", "k"), ("v0", "v", "element", "e0", "e1")
_NODE_KEYS, _NODE_VALUES = ("key", "k", "referent"), ("value", "val", "item", "element", "data", "e")
_LIST_ARRAYS = ("elementData", "array", "elements", "queue", "items", "content", "mArray", "mElements")
_ONWARD = (
    "table",
    "root",
    "left",
    "right",
    "next",
    "first",
    "head",
    "node",
    "header",
    "voidLink",
    *_LIST_ARRAYS,
)
_RANGES = re.compile(r"java\.util\..*Sub(Map|List)")
_ORDERS = {
    "java.util.TreeMap": (["left"], ["right"]),
    "java.util.LinkedHashMap": ([], ["after", "nxt"]),
    "java.util.concurrent.ConcurrentSkipListMap": ([], ["next"]),
}
"""The fields that lead to the nodes before a node, and to those after it."""
_DEEPEST_WRAPPING = 4


class Column(NamedTuple):
    """Either references, or the elements of a primitive array."""

    objects: Indexes | None
    numbers: Any = None


class Entries(NamedTuple):
    keys: Column | None
    """None for a list or a set."""
    values: Column


class Collections:
    def __init__(self, android: AndroidHeap) -> None:
        # An app's subclass may have a field of the same name.
        self._android, self._values, self._heap = (
            android,
            Values(android.heap, CONVENTIONS.libraries),
            android.heap,
        )

    def is_collection(self, objects: Integers) -> Bools:
        found: Bools = (objects >= 0) & self._is_collection[
            self._heap.objects.classes[np.maximum(objects, 0)]
        ]
        return found

    def sizes(self, objects: Integers) -> Numbers:
        """Of those that are collections and say so in a field."""
        values, rows = self._values, np.flatnonzero(self.is_collection(objects))
        inner = self._unwrapped(objects[rows])
        own, counters = (
            values.any_numbers(inner, *_SIZES),
            values.any_numbers(values.any_references(inner, "count"), "value"),
        )
        arrays = np.where(
            values.is_instance(inner, "java.util.concurrent.CopyOnWriteArrayList"),
            values.any_references(inner, "array", "elements"),
            NULL,
        )
        found = Numbers(np.zeros(len(objects), np.int64), np.zeros(len(objects), np.bool_))
        found.values[rows] = np.where(
            arrays >= 0, self._heap.objects.lengths[np.maximum(arrays, 0)], own.values + counters.values
        )
        found.is_known[rows] = own.is_known | counters.is_known | (arrays >= 0)
        return found

    def size_of(self, index: int, found: int) -> int:
        """By its own word, or else as many entries as were `found`. UNKNOWN where that may be too few."""
        (size,), (is_known,) = self.sizes(np.array([index]))
        inner = self._unwrapped(np.array([index]))
        was_zeroed = self._heap.origin.redacted_fields and any(
            self._values.field_owners(inner, each) for each in _SIZES
        )
        has_known_layout = found or self._values.is_instance(inner, *BACKINGS)[0]
        return int(size) if is_known else found if has_known_layout and not was_zeroed else UNKNOWN

    def entries(self, index: int) -> Entries:
        classes, class_of = self._heap.classes, self._heap.objects.classes
        is_set = self._is_named(index, "Set")
        inner = self._unwrapped(np.array([index]))
        is_map = self._is_named(int(inner[0]), "Map", "Hashtable")
        (keys,), (values,), (paired,) = (
            self._values.any_references(inner, *each) for each in (_KEY_ARRAYS, _VALUE_ARRAYS, _PAIRED_ARRAYS)
        )
        if keys >= 0 and classes.is_array[class_of[keys]]:
            found = self._side_by_side(
                inner, keys, values if values >= 0 and classes.is_array[class_of[values]] else NULL
            )
        elif (primitives := self._primitive_list(inner)) is not None:
            found = Entries(None, primitives)
        elif (universe := self._values.any_references(inner, "universe")[0]) >= 0:
            found = Entries(None, self._enum_set(inner, universe))
        elif (is_map or self._values.any_references(inner, *_LIST_ARRAYS)[0] < 0) and len(
            nodes := self._parts(int(inner[0]), self._folding.is_internal)
        ):
            found = self._in_nodes(inner, self._in_own_order(inner, nodes), is_map)
        elif is_map and paired >= 0:
            pairs = self._values.elements(paired)
            pairs = pairs[: len(pairs) // 2 * 2].reshape(-1, 2)
            pairs = pairs[(pairs != NULL).any(axis=1)]
            found = Entries(Column(pairs[:, 0]), Column(pairs[:, 1]))
        else:
            found = self._in_arrays_and_fields(inner, is_map)
        return (
            Entries(None, found.keys)
            if found.keys and (is_set or found.values.objects is found.values.numbers)
            else found
        )

    def _unwrapped(self, objects: Integers) -> Indexes:
        found = objects.astype(np.int32)
        for _ in range(_DEEPEST_WRAPPING):
            inner = self._values.any_references(found, *_WRAPPED)
            if not (
                is_wrapper := self.is_collection(inner) & ~self._is_a_range[self._heap.objects.classes[found]]
            ).any():
                break
            found[is_wrapper] = inner[is_wrapper]
        return found

    def _side_by_side(self, inner: Indexes, keys: int, values: int) -> Entries:
        """Sparse arrays, scatter maps and Kotlin's builders."""
        columns = [self._column(keys), self._column(values) if values >= 0 else Column(None)]
        length = int(self._heap.objects.lengths[keys])
        (metadata,) = self._values.any_references(inner, "metadata")
        if metadata >= 0 and (words := self._values.primitives(metadata)) is not None:
            # A byte for each slot, whose top bit is set if that is empty or deleted.
            rows = np.flatnonzero(words.astype("<i8").view(np.uint8)[:length] < 0x80)
        else:
            size = self._values.any_numbers(inner, "length", *_SIZES)
            rows = np.arange(min(length, size.values[0]) if size.is_known[0] else length)
            if self._values.is_instance(inner, "java.util.EnumMap")[0]:
                rows = np.flatnonzero(self._values.elements(values)[:length] != NULL)
            if columns[1].objects is not None:
                rows = rows[~np.isin(columns[1].objects[rows], self._tombstones)]
            if columns[0].objects is not None:
                rows = rows[columns[0].objects[rows] != NULL]
        return Entries(
            *(Column(*(None if part is None else part[rows] for part in each)) for each in columns)
        )

    def _primitive_list(self, inner: Indexes) -> Column | None:
        (array,), size = (
            self._values.any_references(inner, "content", "mValues"),
            self._values.any_numbers(inner, *_SIZES),
        )
        numbers = self._values.primitives(array) if array >= 0 else None
        return None if numbers is None else Column(None, numbers[: size.values[0]])

    def _enum_set(self, inner: Indexes, universe: int) -> Column:
        (array,), word = (
            self._values.any_references(inner, "elements"),
            self._values.any_numbers(inner, "elements", "bits"),
        )
        words = self._values.primitives(array) if array >= 0 else None
        bits = np.unpackbits(
            (word.values if words is None else words).astype("<i8").view(np.uint8), bitorder="little"
        )
        constants = self._values.elements(universe)[: len(bits)]
        return Column(constants[bits[: len(constants)] > 0])

    def _in_own_order(self, inner: Indexes, nodes: Indexes) -> Indexes:
        """A tree's, a skip list's or a linked map's, in which a cache evicts."""
        values = self._values
        links = next((links for name, links in _ORDERS.items() if values.is_instance(inner, name)[0]), None)
        if links is None:
            return nodes
        # A ring starts at its header.
        linked = [
            *(values.any_references(nodes, *each) for each in links),
            values.any_references(inner, "header"),
        ]
        before, after, header = (pd.Index(nodes).get_indexer(pd.Index(each)) for each in linked)
        firsts = np.append(header[header >= 0], np.setdiff1d(np.arange(len(nodes)), np.append(before, after)))
        order, stack = np.empty((2, len(nodes)), np.int64)
        ordered: Indexes = nodes[
            order[: _in_order(before, after, firsts, np.zeros(len(nodes), np.bool_), stack, order)]
        ]
        return ordered if len(ordered) == len(nodes) else nodes

    def _in_nodes(self, inner: Indexes, nodes: Indexes, is_map: bool) -> Entries:
        keys, values = (self._values.any_references(nodes, *each) for each in (_NODE_KEYS, _NODE_VALUES))
        # A node without an entry is a header or a tree's bin, unless the size says that it holds null.
        is_entry = values != MISSING
        if is_entry.sum() != self.sizes(inner).values[0]:
            is_entry = (values >= 0) | ((keys >= 0) & is_map)
        return Entries(Column(keys[is_entry]) if is_map else None, Column(values[is_entry]))

    def _in_arrays_and_fields(self, inner: Indexes, is_map: bool) -> Entries:
        (starts, targets), values = self._heap.references, self._values
        arrays = np.append(
            self._parts(int(inner[0]), self._heap.classes.is_object_array)[:1],
            values.any_references(inner, "a"),
        )
        arrays = arrays[arrays >= 0]
        held = targets[concatenated_ranges(starts[arrays], starts[arrays + 1] - starts[arrays])]
        size = values.any_numbers(inner, *_SIZES)
        if values.is_instance(inner, "java.util.ArrayList", "java.util.Vector")[0] and size.is_known[0]:
            return Entries(None, Column(held[: size.values[0]]))
        held = np.roll(held, -values.any_numbers(inner, "head", "takeIndex", "mHead").values[0])
        lone = np.concatenate([values.any_references(inner, name) for name in _LONE_VALUES])
        # The JDK's lists of one fill their second field with a plain object.
        lone = lone[(lone >= 0) & ~((np.arange(len(lone)) == len(lone) - 1) & self._is_plain_object(lone))]
        keys = values.any_references(inner, *_LONE_KEYS)[: len(lone)]
        return Entries(Column(keys) if is_map else None, Column(np.append(held[held != NULL], lone)))

    def _is_plain_object(self, objects: Indexes) -> Bools:
        return self._heap.classes.named("java.lang.Object").take(
            self._heap.objects.classes[np.maximum(objects, 0)]
        )

    def _column(self, array: int) -> Column:
        if self._heap.classes.is_object_array[self._heap.objects.classes[array]]:
            return Column(self._values.elements(array))
        numbers = self._values.primitives(array)
        return (
            Column(np.full(self._heap.objects.lengths[array], MISSING, np.int32))
            if numbers is None
            else Column(None, numbers)
        )

    def _parts(self, index: int, is_wanted: Bools) -> Indexes:
        """The collection's own arrays or nodes, in its order. `is_wanted` is by class."""
        names, classes, count = self._android.names, self._heap.classes, len(self._heap.objects)
        is_onward = np.zeros(names.member_count, np.bool_)
        is_onward[FIRST_FIELD : names.first_static] = (
            np.any([classes.fields.named(each) for each in _ONWARD], axis=0)
            & classes.names.matching(CONVENTIONS.libraries)[classes.fields.owners]
        )
        is_onward[Member.ELEMENT] = True
        is_part = self._folding.is_internal | classes.is_object_array
        found, stack = np.empty((2, count), np.int32)
        seen = np.zeros(count, np.bool_)
        found = found[
            : _walk(*self._heap.references, names.table, is_onward, is_part, index, seen, stack, found)
        ]
        parts: Indexes = found[is_wanted[self._heap.objects.classes[found]]]
        return parts

    def _is_named(self, index: int, *words: str) -> bool:
        """Whether the library's class that it extends has one of these words in its own name."""
        classes = self._heap.classes
        row = self._heap.objects.classes[index]
        while row >= 0 and not self._is_listed[row]:
            row = classes.superclasses[row]
        return row >= 0 and any(
            each in classes.names[row].rpartition(".")[2].rpartition("$")[2] for each in words
        )

    @once
    def _tombstones(self) -> Indexes:
        names = (name + ending for name in BACKINGS if "Sparse" in name for ending in ("", "Kt"))
        return np.concatenate([self._values.static_references(name, "DELETED") for name in names])

    @once
    def _is_a_range(self) -> Bools:
        """A part of another collection, whose entries are not all its own."""
        return self._heap.classes.names.matching(_RANGES)

    @once
    def _folding(self) -> Folding:
        return self._android.folding

    @once
    def _is_listed(self) -> Bools:
        classes = self._heap.classes
        listed: Bools = (
            classes.names.matching(CONVENTIONS.collections) | classes.named(*BACKINGS)
        ) & ~classes.is_array
        return listed

    @once
    def _is_collection(self) -> Bools:
        found: Bools = self._heap.classes.hierarchy.any(self._is_listed) & ~self._folding.is_internal
        return found


def collections_of(android: AndroidHeap) -> Collections:
    return android.cache.get(Collections, lambda: Collections(android))


@kernel
def _walk(
    starts: Counts,
    targets: Indexes,
    table: SlotTable,
    is_onward: Bools,
    is_part: Bools,
    start: int,
    seen: Bools,
    stack: Indexes,
    found: Indexes,
) -> int:
    """Depth first. An array in an array is an element, and no part."""
    count, height = 0, 1
    stack[0], seen[start] = start, True
    while height:
        height -= 1
        holder = found[count] = stack[height]
        count += 1
        first = np.int64(starts[holder])
        for slot in range(np.int64(starts[holder + 1]) - first - 1, -1, -1):
            target = targets[first + slot]
            if target < 0 or seen[target] or not is_part[table.class_of[target]]:
                continue
            is_nested = table.is_array[table.class_of[holder]] and table.is_array[table.class_of[target]]
            if is_onward[member_of(table, holder, slot)] and not is_nested:
                stack[height], seen[target] = target, True
                height += 1
    return count


@kernel
def _in_order(before: Longs, after: Longs, firsts: Longs, seen: Bools, stack: Longs, order: Longs) -> int:
    count, height = 0, 0
    for first in firsts:
        node = first
        while True:
            while node >= 0 and not seen[node]:
                stack[height], seen[node] = node, True
                node, height = before[node], height + 1
            if not height:
                break
            height -= 1
            order[count], node = stack[height], after[stack[height]]
            count += 1
    return count
