"""Exact dominators, by Lengauer and Tarjan's algorithm with path compression.

It takes O(m log n) on any graph. Semi-NCA is a little quicker on most, but quadratic where many shared
objects hang from the end of a long chain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from artdump.core.cache import once
from artdump.heap.slots import CLASS_SLOT
from artdump.retention.graph import NO_SLOT, Graph, target_at
from artdump.retention.levels import Level
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import gathered
from artdump_parsers.compute.columns import NULL, Bools, Counts, Indexes, Integers, Longs
from artdump_parsers.compute.kernels import helper, kernel, prefetch

TOP = 0
"""The position of the made-up object that holds every root."""

_UNSEEN = 0
_ROOT = -1
_SLOTS_AHEAD = 16


@dataclass(frozen=True)
class DominatorTree:
    """The held objects by position, in an order that has each after its dominator."""

    objects: Indexes
    """NULL at TOP."""
    dominators: Indexes
    """Positions."""
    object_count: int

    def __len__(self) -> int:
        return len(self.objects)

    @once
    def positions(self) -> Indexes:
        """By object; NULL for one that is not held."""
        return _inverse(self.objects, self.object_count)

    def spans(self) -> tuple[Indexes, Indexes]:
        """By position, the first and the end of a range. One dominates another if it holds its first."""
        firsts, ends = np.empty(len(self), np.int32), np.ones(len(self), np.int32)
        _lay_out(self.dominators, firsts, ends)
        return firsts, ends

    def retained(self, own: Longs, *extra: Integers) -> Integers:
        """By position: the sum of an amount, given by object, over all that each dominates.

        `extra` are a few objects, and what each adds. The type is the narrowest that has room.
        """
        is_small = int(own.sum()) + sum(int(each.sum()) for each in extra[1:]) < 2**31
        totals = gathered(own, self.objects, np.int32 if is_small else np.int64)
        if extra:
            totals[self.positions[extra[0]].clip(TOP)] += extra[1].astype(totals.dtype)
        totals[TOP] = 0
        sum_upwards(self.dominators, totals)
        return totals

    def chains_from(self, heads: Integers, class_of: Indexes, may_chain: Bools) -> tuple[Indexes, Longs]:
        """Follows each of these positions down through the objects of its class that it dominates.

        Returns by position one more than the number of its chain, or 0; and each chain's length.
        """
        chains, lengths = np.zeros(len(self), np.int32), np.ones(len(heads), np.int64)
        chains[heads] = np.arange(1, len(heads) + 1)
        classes = class_of[self.objects[heads]]
        if (is_open := may_chain[classes]).any():
            _extend_chains(
                self.objects,
                self.dominators,
                class_of,
                np.where(is_open, classes, np.int32(NULL)),
                chains,
                lengths,
            )
        return chains, lengths

    def retained_by_group(self, amounts: Sequence[Integers], class_of: Indexes, groups: Integers) -> Longs:
        """Sums each by group; `groups` is by class. What is under another of its group counts only there."""
        firsts, ends = self.spans()
        walk, totals = _inverse(firsts, len(self)), np.zeros((len(amounts), int(groups.max()) + 1), np.int64)
        del firsts
        tree = self.objects, class_of, groups.astype(np.int32), walk, ends
        for retained, row in zip(amounts, totals, strict=True):
            _sum_topmost(*tree, retained, np.zeros(len(row), np.int32), row)
        return totals


class _Work(NamedTuple):
    """By position in depth-first order, except `numbers`. Arrays are reused as they fall free."""

    numbers: Indexes
    """By object. Later, by position, the buckets' links, which give way to the dominators."""
    objects: Indexes
    parents: Indexes
    semis: Indexes
    last_edges: Counts
    """One past the newest of the edges that come from later positions."""
    labels: Indexes
    """The same memory: a position needs a label only once its edges are done with."""
    edge_sources: Indexes
    earlier_edges: Counts
    stack: Indexes


def find_dominators(
    graph: Graph, roots: Indexes, more_roots: Callable[[], Indexes], weakest: Level
) -> DominatorTree:
    """Only references at least as strong as `weakest` hold. `more_roots`, a search, is asked last."""
    count = len(graph.class_of)
    # Room for the worst case costs nothing until it is touched.
    edges = len(graph.targets) + count
    objects, parents, semis, labels, stack = (np.empty(count + 1, np.int32) for _ in range(5))
    work = _Work(
        np.zeros(count + 1, np.int32),
        objects,
        parents,
        semis,
        labels.view(np.uint32),
        labels,
        np.empty(edges, np.int32),
        np.empty(edges, np.uint32),
        stack,
    )
    with progress.stage("Finding dominators"):
        objects[TOP] = NULL
        so_far = _number(graph, np.unique(roots), weakest.value, work, 1, 0)
        later = np.unique(more_roots())
        numbers = work.numbers[later]
        semis[numbers[numbers > 0]] = TOP
        length, _ = _number(graph, later[numbers == _UNSEEN], weakest.value, work, *so_far)
        _dominate(work, length)
    return DominatorTree(objects[:length], work.numbers[:length], count)


def _inverse(mapping: Indexes, length: int) -> Indexes:
    """NULL where nothing maps to. What maps to NULL lands in a spare last cell."""
    inverse = np.full(length + 1, NULL, np.int32)
    _invert(mapping, inverse)
    return inverse[:length]


@kernel
def _invert(mapping: Indexes, inverse: Indexes) -> None:
    for place in range(len(mapping)):
        inverse[mapping[place]] = place


@helper
def _prefetch_target(graph: Graph, work: _Work, place: Any) -> None:
    target = graph.targets[np.uint64(place)]
    prefetch(work.numbers, target)
    prefetch(graph.starts, target)
    prefetch(graph.class_of, target)


@kernel
def _number(
    graph: Graph, roots: Indexes, weakest: int, work: _Work, length: int, edges: int
) -> tuple[int, int]:
    """Numbers the objects depth first. Of the other edges, only those to earlier positions are kept.

    It goes on from `length` positions and that many `edges`, and returns both anew.
    """
    numbers, parents, semis, next_slots = work.numbers, work.parents, work.semis, work.stack
    # No edge into a root matters, since a path through it may as well start there.
    for root in roots:
        numbers[root] = _ROOT
    for root in roots:
        root_position, child, current, depth = length, int(root), TOP, 0
        while child != NULL or current != TOP:
            if child == NULL:
                holder, slot = (
                    np.int64(work.objects[np.uint32(current)]),
                    np.int64(next_slots[np.uint32(depth)]),
                )
            else:
                new = np.uint32(length)
                work.objects[new], work.last_edges[new], parents[new], semis[new] = child, 0, current, current
                holder, slot, current, child = np.int64(child), np.int64(CLASS_SLOT), length, NULL
                length, depth = length + 1, depth + 1
            first, owner = (
                np.int64(graph.starts[np.uint32(holder)]),
                np.uint32(graph.class_of[np.uint32(holder)]),
            )
            count, has_cuts = np.int64(graph.starts[np.uint32(holder + 1)]) - first, graph.has_cuts[owner]
            too_weak = graph.referent_slots[owner] if graph.referent_levels[owner] > weakest else NO_SLOT
            for ahead in range(min(int(count), _SLOTS_AHEAD) if slot == CLASS_SLOT else 0):
                _prefetch_target(graph, work, first + ahead)
            while slot < count:
                if slot + _SLOTS_AHEAD < count:
                    _prefetch_target(graph, work, first + slot + _SLOTS_AHEAD)
                target = target_at(graph, has_cuts, first + slot) if slot >= 0 else graph.class_objects[owner]
                number = numbers[np.uint32(target)] if target >= 0 and slot != too_weak else _ROOT
                slot += 1
                if number == _UNSEEN:
                    numbers[np.uint32(target)], next_slots[depth], child = length, slot, target
                    break
                if number > current:
                    semis[number] = min(semis[number], current)
                elif _UNSEEN < number < root_position:
                    # Two roots lead to it.
                    semis[number] = TOP
                elif _UNSEEN < number < current:
                    edges = _add_edge(work, edges, current, number)
            if child == NULL:
                current, depth = parents[np.uint32(current)], depth - 1
    return length, edges


@helper
def _add_edge(work: _Work, edges: int, source: int, target: int) -> int:
    newest = np.int64(work.last_edges[target]) - 1
    # An edge from the parent tells nothing that this one does not.
    if newest >= 0 and work.parents[source] == work.edge_sources[newest]:
        work.edge_sources[newest] = source
        return edges
    work.edge_sources[edges], work.earlier_edges[edges] = source, work.last_edges[target]
    work.last_edges[target] = edges + 1
    return edges + 1


@kernel
def _dominate(work: _Work, length: int) -> None:
    semis, buckets, dominators = work.semis, work.numbers, work.numbers
    for position in range(length):
        buckets[position] = position
    for position in range(length - 1, TOP - 1, -1):
        waiting = buckets[position]
        while waiting != position:
            lowest, following = _lowest_above(work, waiting, position), buckets[waiting]
            dominators[waiting] = lowest if semis[lowest] < position else position
            waiting = following
        if position == TOP:
            break
        semi, edge = semis[position], np.int64(work.last_edges[position])
        while edge > 0 and semi != TOP:
            semi = min(semi, semis[_lowest_above(work, work.edge_sources[edge - 1], position)])
            edge = np.int64(work.earlier_edges[edge - 1])
        semis[position], work.labels[position] = semi, position
        if semi == work.parents[position]:
            dominators[position] = semi
        else:
            buckets[position] = buckets[semi]
            buckets[semi] = position
    dominators[TOP] = TOP
    for position in range(1, length):
        if dominators[position] != semis[position]:
            dominators[position] = dominators[dominators[position]]


@helper
def _lowest_above(work: _Work, start: int, current: int) -> int:
    """Of `start` and its ancestors past `current`, the one with the least semidominator."""
    parents, labels, semis = work.parents, work.labels, work.semis
    depth, top = 0, start
    while parents[top] > current:
        work.stack[depth] = top
        depth += 1
        top = parents[top]
    for step in range(depth - 1, -1, -1):
        below = work.stack[step]
        if semis[labels[top]] < semis[labels[below]]:
            labels[below] = labels[top]
        parents[below] = parents[top]
        top = below
    return labels[start]  # type: ignore[no-any-return]


@kernel
def sum_upwards(parents: Indexes, totals: Integers) -> None:
    """In any tree whose root is 0, and in which a parent has a lower number than its child."""
    for node in range(len(parents) - 1, 0, -1):
        totals[parents[node]] += totals[node]


@kernel
def _lay_out(dominators: Indexes, firsts: Indexes, ends: Indexes) -> None:
    """`ends` holds ones, then the subtrees' sizes, then the next free place in each, and so its end."""
    for position in range(len(dominators) - 1, TOP, -1):
        ends[dominators[position]] += ends[position]
    firsts[TOP], ends[TOP] = 0, 1
    for position in range(1, len(dominators)):
        firsts[position] = ends[dominators[position]]
        ends[dominators[position]] += ends[position]
        ends[position] = firsts[position] + 1


@kernel
def _sum_topmost(
    objects: Indexes,
    class_of: Indexes,
    groups: Indexes,
    walk: Indexes,
    ends: Indexes,
    retained: Integers,
    covered: Indexes,
    totals: Longs,
) -> None:
    for place in range(1, len(walk)):
        position = walk[place]
        group = groups[class_of[objects[position]]]
        if place >= covered[group]:
            covered[group] = ends[position]
            totals[group] += retained[position]


@kernel
def _extend_chains(
    objects: Indexes,
    dominators: Indexes,
    class_of: Indexes,
    classes: Indexes,
    chains: Indexes,
    lengths: Longs,
) -> None:
    for position in range(1, len(objects)):
        chain = chains[dominators[position]]
        if chain and classes[chain - 1] == class_of[objects[position]]:
            chains[position] = chain
            lengths[chain - 1] += 1
