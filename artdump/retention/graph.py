"""A heap's references as the kernels of this package see them."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump_parsers.columns import Bytes, Counts, Indexes
from artdump_parsers.kernels import helper, prefetch

CLASS_SLOT = -1
"""The slot number of an object's class pointer."""

NO_SLOT = -2

LOOK_AHEAD = 8
"""How many objects a kernel passes while memory answers a prefetch."""


class Level(IntEnum):
    """How strongly a reference holds, or an object is held; the strongest first."""

    STRONG = 0
    SOFT = 1
    FINALIZER = 2
    WEAK = 3
    PHANTOM = 4
    UNREACHABLE = 5


LEVEL_NAMES = tuple(level.name.lower() for level in Level)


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
