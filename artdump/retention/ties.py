"""Chooses among equally short paths by their fields, since the order of a dump's objects is chance.

There are two preferences. By member, it needs no names, and so is fast enough for every object. By hash, it
also survives a change in the order of classes and fields, which a leak's fingerprint must.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from artdump.heap.slots import Member, SlotTable, member_of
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


class _Hashes(NamedTuple):
    """All are empty where the later member is preferred."""

    is_open: Bools
    """By object: whether its path may change."""
    of_members: Ids
    of_paths: Ids
    """By object: the least so far."""


def settle_ties(
    graph: Graph, table: SlotTable, search: Search, weakest: Level, by_hash: ByHash | None = None
) -> None:
    """Changes the search's paths to what is held. No other reader may have the search yet."""
    depths = np.zeros(len(search.levels), np.int32)
    paths = _Paths(search.order_down_to(weakest), search.levels, search.parents, search.slots, depths)
    hashes = _Hashes(np.empty(0, np.bool_), np.empty(0, np.uint64), np.empty(0, np.uint64))
    _settle(graph, table, paths, _first_hashes(graph, table, paths, by_hash) if by_hash else hashes)


def _first_hashes(graph: Graph, table: SlotTable, paths: _Paths, by_hash: ByHash) -> _Hashes:
    """Hashing a name is slow, so it is done only for those on a shortest path to an end."""
    count, members = len(paths.levels), int(table.members.max(initial=len(Member))) + 1
    is_open, is_used = np.zeros(count, np.bool_), np.zeros(members, np.bool_)
    measured = paths._replace(depths=np.zeros(count, np.int32))
    _find_open(graph, table, measured, by_hash.is_start, by_hash.is_end, is_open, is_used)
    hashes = _Hashes(is_open, np.zeros(members, np.uint64), np.zeros(count, np.uint64))
    hashes.of_members[is_used] = list(map(by_hash.of_member, np.flatnonzero(is_used).tolist()))
    hashes.of_paths[is_open] = np.iinfo(np.uint64).max
    roots = np.flatnonzero(is_open & (paths.parents < 0))
    classes, which = np.unique(graph.class_of[roots], return_inverse=True)
    hashes.of_paths[roots] = np.array(list(map(by_hash.of_class, classes.tolist())), np.uint64)[which]
    return hashes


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
def _find_open(
    graph: Graph,
    table: SlotTable,
    paths: _Paths,
    is_start: Bools,
    is_end: Bools,
    is_open: Bools,
    is_used: Bools,
) -> None:
    """Marks the objects and the members on shortest paths to an end.

    Going backwards keeps a later tier of roots from taking over an earlier one's objects.
    """
    for target in paths.order:
        _measure(paths, target)
    for place in range(len(paths.order) - 1, -1, -1):
        holder = paths.order[place]
        leads_to_an_end = is_end[holder]
        for slot in range(slot_count(graph, holder)):
            target = target_of(graph, holder, slot)
            if target >= 0 and is_open[target] and _is_tie(graph, paths, holder, slot, target):
                leads_to_an_end = is_used[member_of(table, holder, slot)] = True
        is_open[holder] = leads_to_an_end and not is_start[holder]


@kernel
def _settle(graph: Graph, table: SlotTable, paths: _Paths, hashes: _Hashes) -> None:
    is_by_hash = len(hashes.is_open) > 0
    for place, holder in enumerate(paths.order):
        prefetch_ahead(graph, paths.order, place, len(paths.order))
        if place + LOOK_AHEAD < len(paths.order):
            prefetch(paths.parents, paths.order[place + LOOK_AHEAD])
            prefetch(paths.depths, paths.order[place + LOOK_AHEAD])
        _measure(paths, holder)
        for slot in range(slot_count(graph, holder)):
            target = target_of(graph, holder, slot)
            # One that has a depth comes before this holder, and its parent must stay before it.
            if target < 0 or (is_by_hash and not hashes.is_open[target]) or paths.depths[target]:
                continue
            # The search took a holder's first slot, which only a hash can better.
            is_rival = is_by_hash or paths.parents[target] != holder
            if not (is_rival and _is_tie(graph, paths, holder, slot, target)):
                continue
            if is_by_hash:
                wins = _lowers_hash(table, hashes, holder, slot, target)
            else:
                wins = _has_later_member(table, paths, holder, slot, target)
            if wins:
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


@helper
def _lowers_hash(table: SlotTable, hashes: _Hashes, holder: int, slot: int, target: int) -> bool:
    """Keeps the path's hash if it is the least so far. The links of a chain do not count."""
    own, name = hashes.of_paths[holder], hashes.of_members[member_of(table, holder, slot)]
    if name and table.class_of[holder] != table.class_of[target]:
        own = (own + name) * np.uint64(0x9E3779B97F4A7C15)
    if own >= hashes.of_paths[target]:
        return False
    hashes.of_paths[target] = own
    return True
