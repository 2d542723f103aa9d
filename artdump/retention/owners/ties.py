"""Chooses among equally short paths by their fields, so that the order of a list does not decide."""

import numpy as np

from artdump.heap.slots import member_of
from artdump.retention.graph import LOOK_AHEAD, level_of, prefetch_ahead, slot_count, target_of
from artdump.retention.owners.folding import FoldInputs, ShortestPaths
from artdump_parsers.compute.columns import Bytes, Indexes
from artdump_parsers.compute.kernels import helper, kernel, prefetch

_STEPS_COMPARED = 6


def with_ties_settled(inputs: FoldInputs, paths: ShortestPaths, levels: Bytes) -> ShortestPaths:
    settled = paths._replace(parents=paths.parents.copy(), slots=paths.slots.copy())
    _settle(inputs, settled, levels, np.zeros(len(levels), np.int32))
    return settled


@kernel
def _settle(inputs: FoldInputs, paths: ShortestPaths, levels: Bytes, depths: Indexes) -> None:
    graph, parents, slots = inputs.graph, paths.parents, paths.slots
    for place, holder in enumerate(paths.order):
        prefetch_ahead(graph, paths.order, place, len(paths.order))
        if place + LOOK_AHEAD < len(paths.order):
            prefetch(parents, paths.order[place + LOOK_AHEAD])
            prefetch(depths, paths.order[place + LOOK_AHEAD])
        depths[holder] = 1 + (depths[parents[holder]] if parents[holder] >= 0 else 0)
        for slot in range(slot_count(graph, holder)):
            target = target_of(graph, holder, slot)
            # One that has a depth comes before this holder, and its parent must stay before it.
            if target < 0 or depths[target] or parents[target] < 0 or parents[target] == holder:
                continue
            rival = parents[target]
            is_tie = (
                depths[rival] == depths[holder]
                and levels[rival] == levels[holder]
                and level_of(graph, rival, slots[target]) == level_of(graph, holder, slot)
            )
            if is_tie and _wins(inputs, paths, holder, slot, target):
                parents[target], slots[target] = holder, slot


@helper
def _wins(inputs: FoldInputs, paths: ShortestPaths, holder: int, slot: int, target: int) -> bool:
    """The later member wins, which puts statics before fields, and fields before elements."""
    for _ in range(_STEPS_COMPARED):
        rival = paths.parents[target]
        own, other = (
            member_of(inputs.table, holder, slot),
            member_of(inputs.table, rival, paths.slots[target]),
        )
        if own != other or holder == rival or paths.parents[holder] < 0:
            return own > other
        holder, slot, target = paths.parents[holder], paths.slots[holder], rival
    return False
