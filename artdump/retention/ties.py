"""Chooses among equally short paths by their fields, since the order of a dump's objects is chance.

There are two preferences. By member, it needs no names, and so is fast enough for every object. By hash, it
also survives a change in the order of classes and fields, which a leak's fingerprint must.

Either changes the search's paths to what is held, so no other reader may have the search yet.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from artdump.heap.slots import SlotNames, SlotTable, member_of
from artdump.retention.graph import LOOK_AHEAD, Graph, level_of, prefetch_ahead, slot_count, target_of
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump_parsers.compute.columns import Bools, Bytes, Ids, Indexes
from artdump_parsers.compute.kernels import helper, kernel, prefetch

_STEPS_COMPARED = 6


class ByHash(NamedTuple):
    """Prefers the path whose names have the least hash, from the last of `is_start` to one of `is_end`."""

    is_start: Bools
    is_end: Bools
    of_member: Callable[[int], int]
    """0 for one that does not count."""
    of_class: Callable[[int], int]
    """For a root that is not one of `is_start`."""


class _Paths(NamedTuple):
    order: Indexes
    levels: Bytes
    parents: Indexes
    slots: Indexes
    depths: Indexes
    """Counted from 1; 0 until the object's turn."""


class _Ties(NamedTuple):
    holders: Indexes
    slots: Indexes
    targets: Indexes

    @classmethod
    def room_for(cls, count: int) -> "_Ties":
        return cls(*np.empty((len(cls._fields), count), np.int32))


def settle_by_member(graph: Graph, names: SlotNames, search: Search, weakest: Level) -> None:
    _settle_by_member(graph, names.table, _paths_of(search, weakest))


def settle_by_hash(graph: Graph, names: SlotNames, search: Search, weakest: Level, by_hash: ByHash) -> None:
    """Hashing a name is slow, so it is done only for those on a shortest path to an end."""
    paths = _paths_of(search, weakest)
    ends = by_hash.is_start, by_hash.is_end
    is_open = np.zeros(len(paths.levels), np.bool_)
    ties = _Ties.room_for(_list_ties(graph, paths, *ends, is_open.copy(), _Ties.room_for(0)))
    _list_ties(graph, paths, *ends, is_open, ties)
    labels = _hashed(by_hash.of_member, names.members(ties.holders, ties.slots))
    # The links of a chain do not count.
    labels[graph.class_of[ties.holders] == graph.class_of[ties.targets]] = 0
    hashes = np.zeros(len(is_open), np.uint64)
    hashes[is_open] = np.iinfo(np.uint64).max
    roots = np.flatnonzero(is_open & (paths.parents < 0))
    hashes[roots] = _hashed(by_hash.of_class, graph.class_of[roots])
    _take_least(ties, labels, hashes, paths.parents, paths.slots)


def _paths_of(search: Search, weakest: Level) -> _Paths:
    depths = np.zeros(len(search.levels), np.int32)
    return _Paths(search.order_down_to(weakest), search.levels, search.parents, search.slots, depths)


def _hashed(hash_of: Callable[[int], int], keys: Indexes) -> Ids:
    distinct, which = np.unique(keys, return_inverse=True)
    return np.array(list(map(hash_of, distinct.tolist())), np.uint64)[which]


@helper
def _measure(paths: _Paths, target: int) -> None:
    paths.depths[target] = 1 + (paths.depths[paths.parents[target]] if paths.parents[target] >= 0 else 0)


@helper
def _is_tie(graph: Graph, paths: _Paths, holder: int, slot: int, target: int) -> bool:
    """Whether this reference ends a path that is as short and as strong as the target's own."""
    rival = paths.parents[target]
    return (
        rival >= 0
        and paths.depths[rival] == paths.depths[holder]
        and paths.levels[rival] == paths.levels[holder]
        and level_of(graph, rival, paths.slots[target]) == level_of(graph, holder, slot)
    )


@kernel
def _list_ties(
    graph: Graph, paths: _Paths, is_start: Bools, is_end: Bools, is_open: Bools, ties: _Ties
) -> int:
    """Counts the references on shortest paths to an end and, given room, lists them from the roots down.

    Going backwards keeps a later tier of roots from taking over an earlier one's objects.
    """
    for target in paths.order:
        _measure(paths, target)
    count = 0
    for place in range(len(paths.order) - 1, -1, -1):
        holder = paths.order[place]
        leads_to_an_end = is_end[holder]
        for slot in range(slot_count(graph, holder) - 1, -1, -1):
            target = target_of(graph, holder, slot)
            if target >= 0 and is_open[target] and _is_tie(graph, paths, holder, slot, target):
                leads_to_an_end = True
                count += 1
                row = len(ties.holders) - count
                if row >= 0:
                    ties.holders[row], ties.slots[row], ties.targets[row] = holder, slot, target
        is_open[holder] = leads_to_an_end and not is_start[holder]
    return count


@kernel
def _take_least(ties: _Ties, labels: Ids, hashes: Ids, parents: Indexes, slots: Indexes) -> None:
    """`hashes` has, by object, the least hash of a path to it so far."""
    for row in range(len(labels)):
        holder, target = ties.holders[row], ties.targets[row]
        own = hashes[holder]
        if labels[row]:
            own = (own + labels[row]) * np.uint64(0x9E3779B97F4A7C15)
        if own < hashes[target]:
            hashes[target], parents[target], slots[target] = own, holder, ties.slots[row]


@kernel
def _settle_by_member(graph: Graph, table: SlotTable, paths: _Paths) -> None:
    for place, holder in enumerate(paths.order):
        prefetch_ahead(graph, paths.order, place, len(paths.order))
        if place + LOOK_AHEAD < len(paths.order):
            prefetch(paths.parents, paths.order[place + LOOK_AHEAD])
            prefetch(paths.depths, paths.order[place + LOOK_AHEAD])
        _measure(paths, holder)
        for slot in range(slot_count(graph, holder)):
            target = target_of(graph, holder, slot)
            # One that has a depth comes before this holder, and its parent must stay before it.
            if target < 0 or paths.depths[target] or paths.parents[target] == holder:
                continue
            if _is_tie(graph, paths, holder, slot, target) and _has_later_member(
                table, paths, holder, slot, target
            ):
                paths.parents[target], paths.slots[target] = holder, slot


@helper
def _has_later_member(table: SlotTable, paths: _Paths, holder: int, slot: int, target: int) -> bool:
    """That puts statics before fields, and fields before elements."""
    for _ in range(_STEPS_COMPARED):
        rival = paths.parents[target]
        own, other = member_of(table, holder, slot), member_of(table, rival, paths.slots[target])
        if own != other or holder == rival or paths.parents[holder] < 0:
            return own > other
        holder, slot, target = paths.parents[holder], paths.slots[holder], rival
    return False
