"""Search from the roots: how strongly each object is held, and by which shortest path.

For paths it goes breadth first. Without, it goes depth first, which follows the order of allocation more
closely and needs no memory for what it has passed.
"""

import copy
from typing import NamedTuple

import numpy as np

from artdump.heap.slots import CLASS_SLOT
from artdump.retention.graph import Graph, prefetch_ahead, slot_count, target_at
from artdump.retention.levels import Level
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import NULL, Bools, Bytes, Indexes, Integers
from artdump_parsers.compute.kernels import kernel, prefetch

_UNSEEN = Level.UNREACHABLE + 1


class _State(NamedTuple):
    levels: Bytes
    queue: Indexes
    parents: Indexes
    slots: Indexes


class Search:
    """Call `start_from` for each tier of roots, the preferred one first, and then `finish`."""

    def __init__(self, graph: Graph, keeps_paths: bool) -> None:
        count = len(graph.class_of)
        self._graph, self._length = graph, 0
        self._state = _State(
            levels=np.full(count, _UNSEEN, np.uint8),
            queue=np.empty(count, np.int32),
            parents=np.full(count if keeps_paths else 0, NULL, np.int32),
            slots=np.empty(count if keeps_paths else 0, np.int32),
        )
        self.levels, _, self.parents, self.slots = self._state
        self.adopted = np.empty(0, np.int32)
        """Objects that were made roots because nothing else led to them."""

    @property
    def order(self) -> Indexes:
        """What was reached, each object after its parent. Only a search that keeps paths has it."""
        return self._state.queue[: self._length]

    def order_down_to(self, weakest: Level) -> Indexes:
        """The start of `order`: what is held at least this strongly."""
        return self.order[: np.count_nonzero(self.levels <= weakest.value)]

    def with_own_paths(self) -> "Search":
        """A copy whose parents and slots may be changed."""
        other = copy.copy(self)
        other._state = self._state._replace(parents=self.parents.copy(), slots=self.slots.copy())
        other.parents, other.slots = other._state.parents, other._state.slots
        return other

    def start_from(self, roots: Integers) -> None:
        _, firsts = np.unique(roots, return_index=True)
        roots = roots[np.sort(firsts)]
        roots = roots[self.levels[roots] != Level.STRONG]
        self.levels[roots] = Level.STRONG
        if len(self.parents):
            self.parents[roots] = NULL
        self._spread(Level.STRONG, roots)

    def adopt(self, candidates: Bools, level: Level = Level.STRONG) -> None:
        """Makes roots of as few candidates as it can, so that all of them are reached."""
        left = np.flatnonzero(candidates & (self.levels > level.value)).astype(np.int32)
        held = self._graph.targets_at(self._graph.places_of(left))
        is_held = np.zeros(len(self.levels), np.bool_)
        is_held[held[held >= 0]] = True
        # Those that nothing holds come first; what remains after them is cycles.
        left = left[np.argsort(is_held[left], kind="stable")]
        self._spread(level, np.empty(0, np.int32), left)
        self.adopted = np.concatenate([self.adopted, left[left >= 0]])

    def needed_roots(self, candidates: Integers) -> Indexes:
        """Those that neither the search so far nor the other candidates hold strongly."""
        levels, length, needed = self.levels.copy(), self._length, candidates.astype(np.int32)
        # The way back drops those that a later candidate leads to.
        for _ in range(2):
            self._spread(Level.STRONG, np.empty(0, np.int32), needed)
            needed = needed[needed >= 0][::-1].copy()
            self.levels[:], self._length = levels, length
        return needed

    def finish(self, adopts_garbage: bool = False) -> None:
        for level in list(Level)[1:-1]:
            self._spread(level, rows_where(np.arange(_UNSEEN + 1) == level.value, self.levels))
        if adopts_garbage:
            self.adopt(self.levels == _UNSEEN, Level.UNREACHABLE)
        np.minimum(self.levels, np.uint8(Level.UNREACHABLE), out=self.levels)

    def path_to(self, target: int) -> Indexes:
        """The objects from a root to this one."""
        path = np.empty(_trace(self.parents, int(target), np.empty(0, np.int32)), np.int32)
        _trace(self.parents, int(target), path)
        return path[::-1]

    def pass_down(self, labels: Indexes) -> None:
        """Gives each object that was reached the label of its path's root."""
        _pass_down(self.order, self.parents, labels)

    def _spread(self, level: Level, seeds: Integers, spares: Indexes | None = None) -> None:
        head, tail = self._length, self._length + len(seeds)
        self._state.queue[head:tail] = seeds
        spares = np.empty(0, np.int32) if spares is None else spares
        self._length = _spread(self._graph, self._state, level.value, head, tail, spares)


@kernel
def _spread(graph: Graph, state: _State, level: int, head: int, tail: int, spares: Indexes) -> int:
    """Drains the queue, then starts again from each spare that is still unreached. The others become NULL."""
    levels, queue = state.levels, state.queue
    keeps_paths = len(state.parents) > 0
    for spare in range(len(spares) + 1):
        while head < tail:
            if keeps_paths:
                holder = queue[head]
                head += 1
                prefetch_ahead(graph, queue, head, tail)
            else:
                tail -= 1
                holder = queue[tail]
            # The class pointer comes last, so that a field wins a tie with it.
            first, count, owner = (
                np.int64(graph.starts[holder]),
                slot_count(graph, holder),
                graph.class_of[holder],
            )
            has_cuts, referent_slot = graph.has_cuts[owner], graph.referent_slots[owner]
            for position in range(count + 1):
                slot = position if position < count else CLASS_SLOT
                target = target_at(graph, has_cuts, first + slot) if slot >= 0 else graph.class_objects[owner]
                if target < 0 or levels[np.uint32(target)] <= level:
                    continue
                # Past a weaker reference, the target waits for that level's turn.
                weakest = max(level, graph.referent_levels[owner]) if slot == referent_slot else level
                if weakest < levels[target]:
                    levels[target] = weakest
                    if keeps_paths:
                        state.parents[target] = holder
                        state.slots[target] = slot
                    if weakest == level:
                        queue[tail] = target
                        tail += 1
                        prefetch(graph.starts, target)
                        prefetch(graph.class_of, target)
        if spare < len(spares):
            root = spares[spare]
            if levels[root] <= level:
                spares[spare] = NULL
                continue
            levels[root] = level
            if keeps_paths:
                state.parents[root] = NULL
            queue[tail] = root
            tail += 1
    return tail


@kernel
def _pass_down(order: Indexes, parents: Indexes, labels: Indexes) -> None:
    for target in order:
        if parents[target] >= 0:
            labels[target] = labels[parents[target]]


@kernel
def _trace(parents: Indexes, target: int, path: Indexes) -> int:
    length = 0
    while target >= 0:
        if length < len(path):
            path[length] = target
        length += 1
        target = parents[target]
    return length
