"""Finds the references to cut, and for each its route: the fields that lead to it from what lives on.

A route leaves out what is chance: machinery, and the way through a list or a tree.
"""

from typing import NamedTuple

import numpy as np

from artdump.android.conventions import APPLICATION
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.doomed import Doomed
from artdump.android.leaks.fingerprints import StableNames
from artdump.android.leaks.machinery import Grip, Machinery
from artdump.retention.levels import Level
from artdump.retention.referrers import Trails
from artdump.retention.search import Search
from artdump.retention.view import TRANSIENT_ROOTS, View
from artdump_parsers.compute.columns import NULL, Bools, Ids, Indexes, Longs, starts_from_counts
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.model.snapshot import RootKind

_MOST_WORDS = 16
_TIER = 1 << 32
# From this tier on, a route starts at whichever screen or thread happens to be there.
_FIRST_CHANCE_TIER = 4
_THREAD_LOCAL = "java.lang.ThreadLocal$ThreadLocalMap$Entry"


class _Edges(NamedTuple):
    """Between nodes, by holder. Each cut leads to a node of its own."""

    starts: Longs
    targets: Longs
    words: Ids
    """0 for machinery."""
    families: Longs
    libraries: Indexes
    restarts: Bools


class _Routes(NamedTuple):
    """By node."""

    depths: Longs
    """0 until it is reached. Each tier of sources counts from a base of its own."""
    edges: Longs
    """The one that it was reached by; NULL for a source."""
    sources: Longs
    libraries: Indexes
    """The last one since the last word."""
    lasts: Longs
    """The node that the route's last word led to. For such a node, the others say more."""
    befores: Longs
    hashes: Ids
    lengths: Longs


class Routes:
    """The columns are by cut."""

    def __init__(
        self,
        android: AndroidHeap,
        view: View,
        doomed: Doomed,
        machinery: Machinery,
        words: StableNames,
        fixed: Search,
    ) -> None:
        """`fixed` is the search without what is doomed."""
        names, roots, class_of = android.names, view.roots, view.objects.classes
        stays = (fixed.levels == Level.STRONG) & ~doomed.is_doomed & ~doomed.is_dead
        is_thread = np.zeros(len(stays), np.bool_)
        is_thread[roots.objects[roots.kinds == RootKind.THREAD_OBJECT]] = True
        cuts = np.array(doomed.referrers.into(doomed.objects))
        # A running thread's group and pool let go of it when it ends.
        is_of_a_pool = is_thread[cuts[2]] & doomed.is_library[cuts[0]] & ~doomed.is_alive[cuts[0]]
        cuts = cuts[:, stays[cuts[0]] & ~is_of_a_pool]
        self.holders, self.slots, self.targets = cuts

        is_source = doomed.is_alive | is_thread | doomed.is_platforms & ~machinery.is_machinery[class_of]
        every, ends = np.ones(names.member_count, np.bool_), np.unique(self.holders)
        inner = doomed.spread(Trails.empty(len(stays)), ends[~is_source[ends]], stays & ~is_source, every)
        steps = np.array(doomed.referrers.into(inner))
        holders, slots, targets = np.concatenate([cuts, steps[:, stays[steps[0]]]], axis=1)
        objects = self._objects = np.union1d(holders, inner)
        self._nodes = len(objects) + np.arange(len(self.holders))
        members = names.members(holders, slots)
        # A thread-local value goes by the field that holds its key.
        keys = android.values.references(holders, "java.lang.ref.Reference", "referent")
        is_keyed = android.values.is_instance(holders, _THREAD_LOCAL) & (keys >= 0)
        is_keyed[is_keyed] = (fixed.parents[keys[is_keyed]] >= 0) & stays[keys[is_keyed]]
        spoken = members.copy()
        spoken[is_keyed] = names.members(fixed.parents[keys[is_keyed]], fixed.slots[keys[is_keyed]])
        hashes = words.member_hashes(spoken, class_of[targets]) * ~machinery.is_wordless[spoken]
        targets = np.append(self._nodes, np.searchsorted(objects, targets[len(self.holders) :]))
        self.members = members[: len(self.holders)]
        self.grips = machinery.grips[self.members]

        order = np.argsort(holders, kind="stable")
        self._holders, self._slots, self._members = (
            np.searchsorted(objects, holders[order]),
            slots[order],
            spoken[order],
        )
        count = len(objects) + len(self.holders)
        edges = _Edges(
            starts_from_counts(np.bincount(self._holders, minlength=count)),
            targets[order],
            hashes[order],
            words.families_of(self._members),
            machinery.library_of[members[order]],
            machinery.restarts(members[order]),
        )
        depths, lengths = np.zeros((2, count), np.int64)
        by_edge, lasts, befores = np.full((3, count), NULL, np.int64)
        libraries, hashes = np.full(count, NULL, np.int32), np.zeros(count, np.uint64)
        routes = self._routes = _Routes(
            depths, by_edge, np.arange(count), libraries, lasts, befores, hashes, lengths
        )

        is_class, is_platforms = android.heap.described_classes(objects) >= 0, doomed.is_platforms[objects]
        is_passing = np.isin(roots.kinds, TRANSIENT_ROOTS)
        is_root = np.isin(objects, np.append(roots.objects[~is_passing], fixed.adopted))
        is_inner = ~is_source[objects]
        # The earlier a tier, the less it depends on what the app happens to be doing.
        tiers = [
            (is_platforms & (~is_inner | is_root), is_platforms & is_inner),
            (is_class & ~is_platforms, is_inner),
            (android.values.is_instance(objects, APPLICATION), is_inner),
            (~is_inner | is_platforms, is_inner),
            (is_root, is_inner),
            (np.isin(objects, roots.objects[is_passing]), is_inner),
        ]
        queue = np.empty(count, np.int64)
        for number, (is_start, may_enter) in enumerate(tiers, 1):
            starts = np.flatnonzero(is_start)
            queue[: len(starts)], depths[starts] = starts, number * _TIER
            _extend(
                edges, routes, np.append(may_enter, np.ones(len(self.holders), np.bool_)), queue, len(starts)
            )

        self.depths, self.libraries = depths[self._nodes] % _TIER, libraries[self._nodes]
        self._lasts = lasts[self._nodes]
        is_chance = depths[self._nodes] >= _FIRST_CHANCE_TIER * _TIER
        last_words = np.append(edges.words, np.uint64(0))[by_edge[self._lasts]]
        self.hashes: Ids = np.where(is_chance, last_words, hashes[self._lasts]) * (self._lasts >= 0)
        firsts = self._lasts
        for _ in range(_MOST_WORDS):
            firsts = np.where((firsts >= 0) & (befores[firsts] >= 0), befores[firsts], firsts)
        self.anchors: Longs = np.where(firsts >= 0, np.append(self._members, NULL)[by_edge[firsts]], NULL)
        """The member that the route begins with."""
        sources = objects[routes.sources[self._nodes]]
        self.is_of_a_thread: Bools = (self._lasts < 0) | ~doomed.is_alive[sources]
        """Whether no static or live object anchors it."""
        self.is_element: Bools = self.grips == Grip.MACHINERY.value
        into_holders = by_edge[np.searchsorted(objects, self.holders)]
        self.is_in_an_element: Bools = np.append(edges.words == 0, False)[into_holders]

    def members_on(self, cut: int) -> list[int]:
        """The route's own words."""
        node, members = self._lasts[cut], []
        while node >= 0:
            members.append(int(self._members[self._routes.edges[node]]))
            node = self._routes.befores[node]
        return members[::-1]

    def way_to(self, cut: int) -> tuple[list[int], list[int]]:
        """The objects from the route's source to the cut's holder, and the slot that leads on from each."""
        edges, node = [], self._nodes[cut]
        while (edge := self._routes.edges[node]) >= 0:
            edges.append(edge)
            node = self._holders[edge]
        return self._objects[self._holders[edges[::-1]]].tolist(), self._slots[edges[::-1]].tolist()


@helper
def _shortened(edges: _Edges, routes: _Routes, last: int, family: int) -> int:
    """The route up to an earlier field of this family; or if it is full, without its last word."""
    node = last
    while node >= 0:
        if edges.families[routes.edges[node]] == family:
            return routes.befores[node]  # type: ignore[no-any-return]
        node = routes.befores[node]
    return routes.befores[last] if last >= 0 and routes.lengths[last] >= _MOST_WORDS else last


@kernel
def _extend(edges: _Edges, routes: _Routes, may_enter: Bools, queue: Longs, tail: int) -> None:
    """Breadth first. Of equally short routes the least hash wins, since the order of objects is chance."""
    head = 0
    while head < tail:
        holder = queue[head]
        head += 1
        for edge in range(edges.starts[holder], edges.starts[holder + 1]):
            target, word, library = edges.targets[edge], edges.words[edge], edges.libraries[edge]
            is_tie = routes.depths[target] == routes.depths[holder] + 1
            if not may_enter[target] or (routes.depths[target] and not is_tie):
                continue
            last = NULL if edges.restarts[edge] else routes.lasts[holder]
            if word:
                last = _shortened(edges, routes, last, edges.families[edge])
            elif library < 0:
                library = routes.libraries[holder]
            own = routes.hashes[last] if last >= 0 else np.uint64(0)
            if word:
                own = (own + word) * np.uint64(0x9E3779B97F4A7C15)
            if not is_tie:
                queue[tail] = target
                tail += 1
            elif own > routes.hashes[target] or (
                own == routes.hashes[target] and library <= routes.libraries[target]
            ):
                continue
            routes.depths[target], routes.edges[target] = routes.depths[holder] + 1, edge
            routes.sources[target], routes.libraries[target] = routes.sources[holder], library
            routes.hashes[target], routes.befores[target] = own, last
            routes.lasts[target] = target if word else last
            routes.lengths[target] = 1 + (routes.lengths[last] if last >= 0 else 0)
