"""A heap's references as the kernels of this package see them."""

from typing import NamedTuple

import numpy as np

from artdump.heap.slots import CLASS_SLOT
from artdump_parsers.compute.columns import Bytes, Counts, Indexes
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


@helper
def slot_count(graph: Graph, holder: int) -> int:
    return np.int64(graph.starts[holder + 1]) - np.int64(graph.starts[holder])  # type: ignore[return-value]


@helper
def target_of(graph: Graph, holder: int, slot: int) -> int:
    """Negative if the slot is null or leads nowhere."""
    if slot == CLASS_SLOT:
        return graph.class_objects[graph.class_of[holder]]  # type: ignore[no-any-return]
    return graph.targets[np.int64(graph.starts[holder]) + slot]  # type: ignore[no-any-return]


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
