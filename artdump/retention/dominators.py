"""Exact dominators, by Lengauer and Tarjan's algorithm with path compression.

It takes O(m log n) on any graph. Semi-NCA is a little quicker on most, but quadratic where many shared
objects hang from the end of a long chain.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.core.cache import once
from artdump.heap.slots import CLASS_SLOT
from artdump.retention.graph import Graph, level_of, slot_count, target_of
from artdump.retention.levels import Level
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import gathered
from artdump_parsers.compute.columns import NULL, Bools, Counts, Indexes, Integers, Longs
from artdump_parsers.compute.kernels import helper, kernel

TOP = 0
"""The position of the made-up object that holds every root."""

_UNSEEN = 0
_ROOT = -1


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

    @once
    def spans(self) -> tuple[Indexes, Indexes]:
        """By position, the first and the end of a range. One dominates another if it holds its first."""
        firsts, ends = np.empty(len(self), np.int32), np.ones(len(self), np.int32)
        _lay_out(self.dominators, firsts, ends)
        return firsts, ends

    def retained(self, own: Longs) -> Longs:
        """By position: the sum of an amount, given by object, over all that each dominates."""
        totals = np.empty(len(self), np.int64)
        _sum_upwards(self.objects, self.dominators, own, totals)
        return totals

    def chains(self, class_of: Indexes, may_chain: Bools) -> tuple[Indexes, Indexes]:
        """By position: the first of a chain of nodes of one class, and for that one the chain's length."""
        heads, lengths = np.empty(len(self), np.int32), np.ones(len(self), np.int32)
        _find_chains(self.objects, self.dominators, class_of, may_chain, heads, lengths)
        return heads, lengths

    def retained_by_group(self, retained: Longs, class_of: Indexes, groups: Integers) -> Longs:
        """Sums by group; `groups` is by class. An object under another of its group is not counted again."""
        firsts, ends = self.spans
        totals = np.zeros(int(groups.max()) + 1, np.int64)
        group_of = gathered(groups.astype(np.int32), gathered(class_of, self.objects))
        _sum_topmost(
            _inverse(firsts, len(self)), ends, group_of, retained, np.zeros(len(totals), np.int32), totals
        )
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


def find_dominators(graph: Graph, roots: Indexes, weakest: Level) -> DominatorTree:
    """Only references at least as strong as `weakest` hold."""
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
        length = _number(graph, np.unique(roots), weakest.value, work)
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


@kernel
def _number(graph: Graph, roots: Indexes, weakest: int, work: _Work) -> int:
    """Numbers the objects depth first. Of the other edges, only those to earlier positions are kept."""
    numbers, parents, semis, next_slots = work.numbers, work.parents, work.semis, work.stack
    # No edge into a root matters, since a path through it may as well start there.
    for root in roots:
        numbers[root] = _ROOT
    work.objects[TOP] = NULL
    length, edges, next_root, current, depth, root_position = 1, 0, 0, TOP, 0, TOP
    while current != TOP or next_root < len(roots):
        child = NULL
        if current == TOP:
            child = roots[next_root]
            next_root += 1
            root_position = length
        else:
            holder = work.objects[current]
            for slot in range(next_slots[depth], slot_count(graph, holder)):
                target = target_of(graph, holder, slot)
                if target < 0 or level_of(graph, holder, slot) > weakest:
                    continue
                number = numbers[target]
                if number == _UNSEEN:
                    numbers[target] = length
                    next_slots[depth] = slot + 1
                    child = target
                    break
                if number > current:
                    semis[number] = min(semis[number], current)
                elif _UNSEEN < number < root_position:
                    # Two roots lead to it.
                    semis[number] = TOP
                elif _UNSEEN < number < current:
                    newest = np.int64(work.last_edges[number]) - 1
                    # An edge from the parent tells nothing that this one does not.
                    if newest >= 0 and parents[current] == work.edge_sources[newest]:
                        work.edge_sources[newest] = current
                        continue
                    work.edge_sources[edges] = current
                    work.earlier_edges[edges] = work.last_edges[number]
                    edges += 1
                    work.last_edges[number] = edges
        if child == NULL:
            current = parents[current]
            depth -= 1
        else:
            work.objects[length] = child
            parents[length] = semis[length] = current
            depth += 1
            next_slots[depth] = CLASS_SLOT
            work.last_edges[length] = 0
            current = length
            length += 1
    return length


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
def _sum_upwards(objects: Indexes, dominators: Indexes, own: Longs, totals: Longs) -> None:
    totals[TOP] = 0
    for position in range(1, len(objects)):
        totals[position] = own[objects[position]]
    for position in range(len(objects) - 1, TOP, -1):
        totals[dominators[position]] += totals[position]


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
    walk: Indexes, ends: Indexes, groups: Indexes, retained: Longs, covered: Indexes, totals: Longs
) -> None:
    for place in range(1, len(walk)):
        position = walk[place]
        if place >= covered[groups[position]]:
            covered[groups[position]] = ends[position]
            totals[groups[position]] += retained[position]


@kernel
def _find_chains(
    objects: Indexes,
    dominators: Indexes,
    class_of: Indexes,
    may_chain: Bools,
    heads: Indexes,
    lengths: Indexes,
) -> None:
    heads[TOP] = TOP
    for position in range(1, len(objects)):
        above, own = dominators[position], class_of[objects[position]]
        is_link = above != TOP and may_chain[own] and class_of[objects[above]] == own
        heads[position] = heads[above] if is_link else position
        lengths[heads[position]] += is_link
