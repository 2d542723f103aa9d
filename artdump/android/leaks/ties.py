"""Chooses among equally short paths by their names, since the order of a dump's objects is chance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from artdump.android.leaks.fingerprints import StableNames, fingerprint_of
from artdump.retention.graph import Graph, level_of, slot_count, target_of
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump_parsers.compute.columns import Bools, Ids, Indexes
from artdump_parsers.compute.kernels import kernel


class _References(NamedTuple):
    holders: Indexes
    slots: Indexes
    targets: Indexes


def settle_ties(graph: Graph, search: Search, words: StableNames, is_leaked: Bools, is_alive: Bools) -> None:
    """Changes the search's paths between the last live objects and the leaked ones."""
    count = len(is_leaked)
    order = search.order[search.levels[search.order] == Level.STRONG]
    depths = np.zeros(count, np.int32)
    _measure(order, search.parents, depths)

    def listed(room: int) -> tuple[_References, int]:
        found = _References(*(np.empty(room, np.int32) for _ in range(3)))
        return found, _list_shortest(
            graph, order, depths, is_leaked, is_alive, np.zeros(count, np.bool_), found
        )

    references, _ = listed(listed(0)[1])
    members, is_telling = words.significant_references(*references)
    labels = np.zeros(len(members), np.uint64)
    labels[is_telling] = _hashed(words.of_member, members[is_telling])
    # As in a fingerprint, the class of a root counts unless it is meant to be alive.
    roots = references.holders[(depths[references.holders] == 0) & ~is_alive[references.holders]]
    keys = np.zeros(count, np.uint64)
    keys[roots] = _hashed(words.of_class, graph.class_of[roots])
    _choose(references, labels, keys, np.zeros(count, np.bool_), search.parents, search.slots)


def _hashed(word_of: Callable[[int], str], rows: Indexes) -> Ids:
    distinct, which = np.unique(rows, return_inverse=True)
    return np.array([int(fingerprint_of([word_of(row)]), 16) for row in distinct.tolist()], np.uint64)[which]


@kernel
def _measure(order: Indexes, parents: Indexes, depths: Indexes) -> None:
    for target in order:
        if parents[target] >= 0:
            depths[target] = depths[parents[target]] + 1


@kernel
def _list_shortest(
    graph: Graph,
    order: Indexes,
    depths: Indexes,
    is_leaked: Bools,
    is_alive: Bools,
    leads_to_a_leak: Bools,
    found: _References,
) -> int:
    """Counts the references on shortest paths to leaks and, given room, lists them from the roots down.

    Going backwards keeps a later tier of roots from taking over an earlier one's objects.
    """
    count = 0
    for position in range(len(order) - 1, -1, -1):
        holder = order[position]
        leads = is_leaked[holder]
        for slot in range(slot_count(graph, holder) - 1, -1, -1):
            target = target_of(graph, holder, slot)
            if target < 0 or not leads_to_a_leak[target] or depths[target] != depths[holder] + 1:
                continue
            if level_of(graph, holder, slot) == 0:
                leads = True
                count += 1
                row = len(found.holders) - count
                if row >= 0:
                    found.holders[row], found.slots[row], found.targets[row] = holder, slot, target
        leads_to_a_leak[holder] = leads and not is_alive[holder]
    return count


@kernel
def _choose(
    references: _References, labels: Ids, keys: Ids, is_chosen: Bools, parents: Indexes, slots: Indexes
) -> None:
    """An object's key is the least hash of the words on a path to it."""
    for row in range(len(labels)):
        holder, target = references.holders[row], references.targets[row]
        key = keys[holder]
        if labels[row]:
            key = (key + labels[row]) * np.uint64(0x9E3779B97F4A7C15)
        if not is_chosen[target] or key < keys[target]:
            is_chosen[target], keys[target] = True, key
            parents[target], slots[target] = holder, references.slots[row]
