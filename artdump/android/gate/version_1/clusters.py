"""Finds the leaked objects that hold one another, and so can only be freed together."""

import numpy as np

from artdump.retention.graph import Graph
from artdump_parsers.compute.columns import Bools, Indexes, Longs, concatenated_ranges
from artdump_parsers.compute.kernels import helper, kernel


def clusters_of(graph: Graph, heads: Indexes, is_passable: Bools) -> Indexes:
    """A number for each head: the same where one holds another through passable objects, as heads must be."""
    objects = np.flatnonzero(is_passable)
    starts = graph.starts[objects].astype(np.int64)
    counts = graph.starts[objects + 1].astype(np.int64) - starts
    places = concatenated_ranges(starts, counts)
    holders, targets = np.repeat(np.arange(len(objects)), counts), graph.targets_at(places)
    is_strong = places != (starts + graph.referent_slots[graph.class_of[objects]])[holders]
    is_kept = is_strong & (targets >= 0) & is_passable[np.maximum(targets, 0)]
    held = np.searchsorted(objects, targets[is_kept])
    by_held = np.argsort(held)
    holder_starts = np.searchsorted(held[by_held], np.arange(len(objects) + 1))
    seeds = np.searchsorted(objects, heads)
    leaders, queue = np.full(len(objects), -1, np.int32), np.empty(len(objects), np.int32)
    _join_holders(holder_starts, holders[is_kept][by_held], np.unique(seeds), leaders, queue)
    return leaders[seeds]


@helper
def _leader(leaders: Indexes, node: int) -> int:
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@kernel
def _join_holders(starts: Longs, holders: Longs, seeds: Longs, leaders: Indexes, queue: Indexes) -> None:
    """Goes against the references, so that heads are not joined by something that both merely hold."""
    head, tail = 0, 0
    for seed in seeds:
        leaders[seed] = queue[tail] = seed
        tail += 1
    while head < tail:
        node = queue[head]
        head += 1
        for holder in holders[starts[node] : starts[node + 1]]:
            if leaders[holder] < 0:
                leaders[holder] = queue[tail] = holder
                tail += 1
            leaders[_leader(leaders, holder)] = _leader(leaders, node)
    for seed in seeds:
        leaders[seed] = _leader(leaders, seed)
