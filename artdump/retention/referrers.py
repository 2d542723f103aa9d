"""A heap's strong references turned round, and searches against them."""

from typing import NamedTuple

import numpy as np

from artdump.heap.slots import CLASS_SLOT, SlotTable, member_of
from artdump.retention.graph import Graph, level_of, slot_count, target_of
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Integers, Longs, concatenated_ranges
from artdump_parsers.compute.kernels import kernel


class Referrers(NamedTuple):
    starts: Longs
    holders: Indexes
    slots: Indexes

    @classmethod
    def of(cls, graph: Graph, is_holder: Bools, is_target: Bools) -> "Referrers":
        starts, nothing = np.zeros(len(is_holder) + 2, np.int64), np.empty(0, np.int32)
        _list(graph, is_holder, is_target, cls(starts[2:], nothing, nothing))
        np.cumsum(starts, out=starts)
        holders, slots = np.empty((2, starts[-1]), np.int32)
        # Filling moves each start on to the next one's.
        _list(graph, is_holder, is_target, cls(starts[1:], holders, slots))
        return cls(starts[:-1], holders, slots)

    def into(self, targets: Integers) -> tuple[Indexes, Indexes, Indexes]:
        """The holder, the slot and the target of each reference to these."""
        counts = self.starts[targets + 1] - self.starts[targets]
        places = concatenated_ranges(self.starts[targets], counts)
        return self.holders[places], self.slots[places], np.repeat(targets, counts).astype(np.int32)


class Trails(NamedTuple):
    """By object: the nearest seed that it leads to, and its first step there. NULL if it leads to none."""

    seeds: Indexes
    slots: Indexes

    @classmethod
    def empty(cls, count: int) -> "Trails":
        return cls(np.full(count, NULL, np.int32), np.empty(count, np.int32))


def spread_back(
    referrers: Referrers,
    table: SlotTable,
    trails: Trails,
    starts: Integers,
    may_enter: Bools,
    is_followed: Bools,
) -> Indexes:
    """Returns `starts`, and all that is found from them. Of two that are as near, the earlier wins.

    `is_followed` is by member. A start that has no trail yet is its own seed.
    """
    queue = np.empty(len(may_enter), np.int32)
    queue[: len(starts)] = starts
    trails.seeds[starts] = np.where(trails.seeds[starts] < 0, starts, trails.seeds[starts])
    return queue[: _spread_back(referrers, table, trails, may_enter, is_followed, queue, len(starts))].copy()


@kernel
def _list(graph: Graph, is_holder: Bools, is_target: Bools, found: Referrers) -> None:
    """Without room, it only counts."""
    for holder in range(len(is_holder)):
        for slot in range(CLASS_SLOT, slot_count(graph, holder) if is_holder[holder] else CLASS_SLOT):
            target = target_of(graph, holder, slot)
            if target >= 0 and is_target[target] and level_of(graph, holder, slot) == 0:
                if len(found.holders):
                    found.holders[found.starts[target]], found.slots[found.starts[target]] = holder, slot
                found.starts[target] += 1


@kernel
def _spread_back(
    referrers: Referrers,
    table: SlotTable,
    trails: Trails,
    may_enter: Bools,
    is_followed: Bools,
    queue: Indexes,
    tail: int,
) -> int:
    head = 0
    while head < tail:
        target = queue[head]
        head += 1
        for place in range(referrers.starts[target], referrers.starts[target + 1]):
            holder, slot = referrers.holders[place], referrers.slots[place]
            if trails.seeds[holder] < 0 and may_enter[holder] and is_followed[member_of(table, holder, slot)]:
                trails.seeds[holder], trails.slots[holder] = trails.seeds[target], slot
                queue[tail] = holder
                tail += 1
    return tail
