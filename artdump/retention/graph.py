"""A heap's references as the kernels of this package see them."""

from typing import Any, NamedTuple

import numpy as np

from artdump.heap.slots import CLASS_SLOT
from artdump_parsers.compute.columns import (
    NULL,
    Bools,
    Bytes,
    Counts,
    Indexes,
    Integers,
    Longs,
    concatenated_ranges,
)
from artdump_parsers.compute.kernels import helper, prefetch

NO_SLOT = -2

LOOK_AHEAD = 8
"""How many objects a kernel passes while memory answers a prefetch."""


class Graph(NamedTuple):
    starts: Counts
    targets: Indexes
    class_of: Indexes
    class_objects: Indexes
    """Per class: what its instances' class pointers hold, if anything."""
    referent_slots: Indexes
    """Per class: the one slot that is not strong, or NO_SLOT."""
    referent_levels: Bytes
    has_cuts: Bools
    """Per class: whether one of its instances has a slot that counts as null."""
    cuts: Bytes
    """A bit for each slot, which is far less than a copy of the targets."""

    def without(self, places: Integers) -> "Graph":
        """With these places in `targets` cut too."""
        if not len(places := places[self.targets_at(places) >= 0]):
            return self
        has_cuts, cuts = self.has_cuts.copy(), self.cuts.copy()
        has_cuts[self.class_of[self.holders_of(places)]] = True
        np.bitwise_or.at(cuts, places >> 3, (1 << (places & 7)).astype(np.uint8))
        return self._replace(has_cuts=has_cuts, cuts=cuts)

    def targets_at(self, places: Integers) -> Indexes:
        return np.where(self.cuts[places >> 3] >> (places & 7) & 1, np.int32(NULL), self.targets[places])

    def holders_of(self, places: Integers) -> Longs:
        return np.searchsorted(self.starts, places.astype(self.starts.dtype), side="right") - 1

    def places_of(self, holders: Integers) -> Longs:
        return concatenated_ranges(self.starts[holders], self.starts[holders + 1] - self.starts[holders])


@helper
def slot_count(graph: Graph, holder: int) -> int:
    return np.int64(graph.starts[holder + 1]) - np.int64(graph.starts[holder])  # type: ignore[return-value]


@helper
def target_of(graph: Graph, holder: int, slot: int) -> int:
    """Negative if the slot is null or leads nowhere."""
    if slot == CLASS_SLOT:
        return graph.class_objects[graph.class_of[holder]]  # type: ignore[no-any-return]
    return target_at(graph, graph.has_cuts[graph.class_of[holder]], np.int64(graph.starts[holder]) + slot)


@helper
def target_at(graph: Graph, has_cuts: bool, place: Any) -> int:
    if has_cuts and graph.cuts[place >> 3] >> (place & 7) & 1:
        return NULL
    return graph.targets[np.uint64(place)]  # type: ignore[no-any-return]


@helper
def level_of(graph: Graph, holder: int, slot: int) -> int:
    owner = graph.class_of[holder]
    return graph.referent_levels[owner] if slot == graph.referent_slots[owner] else 0


@helper
def prefetch_ahead(graph: Graph, order: Indexes, place: int, end: int) -> None:
    """For a loop that is at `place` in `order`, and reads each object's slots."""
    if place + 2 * LOOK_AHEAD < end:
        prefetch(graph.starts, order[place + 2 * LOOK_AHEAD])
        prefetch(graph.class_of, order[place + 2 * LOOK_AHEAD])
        prefetch(graph.targets, graph.starts[order[place + LOOK_AHEAD]])
