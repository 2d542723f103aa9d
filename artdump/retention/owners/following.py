"""Finds the objects that a path of `owners` leads to, whoever else holds them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from artdump.heap.class_names import simple_name, stable_name
from artdump.heap.slots import FIRST_FIELD, SlotNames, member_of
from artdump.heap.values import Values
from artdump.retention.graph import level_of, slot_count, target_of
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import CONTENTS_NAMES, Folding, MemberKind
from artdump.retention.owners.folding import FoldInputs, label_of
from artdump.retention.owners.trie import COLLECTION_LABEL_BASE, FOLDED
from artdump.retention.view import View
from artdump_parsers.compute.columns import Bools, Indexes, Longs, concatenated_ranges
from artdump_parsers.compute.kernels import kernel

_KIND_BY_NAME = {name: kind for kind, name in CONTENTS_NAMES.items()}
_DEEPEST_WRAPPING = 4
_INDEX = re.compile(r"(\[\d+\])")


class _Wanted(NamedTuple):
    members: Bools
    kinds: Bools
    """Of contents."""


class Follower:
    def __init__(self, view: View, names: SlotNames, values: Values, folding: Folding) -> None:
        self._heap, self._names, self._values = view.heap, names, values
        self._inputs = FoldInputs(view.graph, names.table, folding, Level.SOFT.value)

    def objects_at(self, steps: Sequence[str]) -> Indexes | None:
        """None unless it begins with a static, and each step is a name that this heap has."""
        steps = [part for step in steps for part in _INDEX.split(step) if part]
        classes, (class_name, _, field) = self._heap.classes, (steps or [""])[0].rpartition(".")
        rows = np.flatnonzero(classes.statics.named(field) & classes.statics.is_slot)
        names = {
            name
            for name in map(self._names.declaring_name, (self._names.first_static + rows).tolist())
            if class_name in (simple_name(name), stable_name(name))
        }
        if not names:
            return None
        held = np.concatenate(
            [self._inputs.graph.targets_at(self._values.static_slots(name, field)) for name in names]
        )
        return self.followed(np.unique(held[held >= 0]), steps[1:])

    def followed(self, objects: Indexes, steps: Sequence[str]) -> Indexes | None:
        steps = [part for step in steps for part in _INDEX.split(step) if part]
        for step in steps:
            if (exact := self._exactly(objects, step)) is not None:
                objects = exact
                continue
            wanted = self._nothing()
            if step in _KIND_BY_NAME:
                wanted.kinds[_KIND_BY_NAME[step]] = True
            elif (is_named := self._heap.classes.fields.named(step)).any():
                wanted.members[FIRST_FIELD : self._names.first_static] = is_named
            else:
                return None
            objects = self._step(objects, wanted)[0]
        return objects

    def _exactly(self, objects: Indexes, step: str) -> Indexes | None:
        """An index, or a field that a folded path leaves out, as in a leak's `elementData[3]`."""
        if _INDEX.fullmatch(step):
            (starts, targets), index = self._heap.references, min(int(step[1:-1]), 2**32)
            is_array = self._heap.classes.is_object_array[self._heap.objects.classes[objects]]
            held = targets[
                starts[
                    objects[is_array & (index < self._heap.objects.lengths[objects].astype(np.int64))]
                ].astype(np.int64)
                + index
            ]
        elif not self._inputs.folding.is_container[
            self._heap.objects.classes[objects]
        ].all() or not self._values.field_owners(objects, step):
            return None
        else:
            held = self._values.any_references(objects, step)
        return np.unique(held[held >= 0])

    def count(self, objects: Indexes, is_barred: Bools) -> int:
        """A collection counts as its entries, and a lone wrapper as those of its nearest collections."""
        if len(objects) == 1:
            (starts, targets), inner = self._heap.references, objects
            for _ in range(_DEEPEST_WRAPPING):
                if (is_collection := self._is_collection(inner)).any():
                    return self._entries(inner[is_collection])
                inner = np.unique(
                    targets[concatenated_ranges(starts[inner], starts[inner + 1] - starts[inner])]
                )
                inner = inner[(inner >= 0) & ~is_barred[np.maximum(inner, 0)]]
        return self._entries(objects)

    def _is_collection(self, objects: Indexes) -> Bools:
        classes = self._heap.classes
        found: Bools = self._inputs.folding.is_container & (classes.is_object_array | ~classes.is_array)
        return found[self._heap.objects.classes[objects]]

    def _entries(self, objects: Indexes) -> int:
        classes, is_collection = self._heap.classes, self._is_collection(objects)
        total, left = int(np.count_nonzero(~is_collection)), objects[is_collection]
        # These keep keys and values in one array.
        for row in (
            np.unique(classes.fields.owners[classes.fields.named("mSize")]).tolist() if len(left) else ()
        ):
            sizes = self._values.numbers(left, classes.names[row], "mSize")
            total, left = total + int(sizes.values.sum()), left[~sizes.is_known]
        return total + int(self._step(left, self._nothing())[1].max())

    def _nothing(self) -> _Wanted:
        return _Wanted(np.zeros(self._names.member_count, np.bool_), np.zeros(len(MemberKind), np.bool_))

    def _step(self, objects: Indexes, wanted: _Wanted) -> tuple[Indexes, Longs]:
        """What the wanted references lead to, and how many lead to each kind of contents."""
        count = len(self._heap.objects)
        (is_seen, is_found), queue = np.zeros((2, count), np.bool_), np.empty(count, np.int32)
        queue[: len(objects)], is_seen[objects] = objects, True
        counts = np.zeros(len(MemberKind), np.int64)
        _step(self._inputs, wanted, queue, len(objects), is_seen, is_found, counts)
        return np.flatnonzero(is_found).astype(np.int32), counts


@kernel
def _step(
    inputs: FoldInputs,
    wanted: _Wanted,
    queue: Indexes,
    tail: int,
    is_seen: Bools,
    is_found: Bools,
    counts: Longs,
) -> None:
    while tail:
        tail -= 1
        holder = queue[tail]
        for slot in range(slot_count(inputs.graph, holder)):
            target = target_of(inputs.graph, holder, slot)
            if target < 0 or level_of(inputs.graph, holder, slot) > inputs.weakest:
                continue
            label = label_of(inputs, holder, member_of(inputs.table, holder, slot), target)
            if label >= COLLECTION_LABEL_BASE:
                counts[label - COLLECTION_LABEL_BASE] += 1
                is_found[target] |= wanted.kinds[label - COLLECTION_LABEL_BASE]
            elif label != FOLDED:
                is_found[target] |= wanted.members[label]
            elif not is_seen[target]:
                queue[tail], is_seen[target] = target, True
                tail += 1
