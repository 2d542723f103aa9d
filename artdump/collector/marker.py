"""The compiled marking loop of the counting replay: a stack, and a prefetch queue if the plan has one."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import kernel, prefetch
from artdump_parsers.model.snapshot import References


class Mark(IntEnum):
    WHITE = 0
    MARKED = 1
    IMMUNE = 2


class Tally(IntEnum):
    """What is counted for each class, over its scanned instances."""

    SCANNED = 0
    LISTED_SLOTS = 1
    """As `References` lists them: the referent and natively held objects included."""
    MARK_TESTS = 2
    DELAYED = 3
    """References that were queued because their referent was still unmarked."""
    IMMUNE_TESTS = 4
    SET_REFERENTS = 5
    TESTED_REFERENTS = 6
    """Those of the last that are not immune."""
    SEEDS = 7
    """The instances that no counted scan pushed, such as roots."""


class Graph(NamedTuple):
    references: References
    class_of: Indexes
    class_objects: Indexes
    kinds: Bytes
    referent_slots: Indexes
    """Per class; negative unless it is of a reference kind."""


class Workspace(NamedTuple):
    marks: Bytes
    tallies: Longs
    stack: Indexes
    prefetch_queue: Indexes
    """Its length is a power of two. With one place, objects come straight off the stack."""
    delayed: Indexes
    order: Indexes
    """Receives the scanned objects in turn, unless it is empty."""


class Progress(NamedTuple):
    scanned: int = 0
    delayed: int = 0
    forwarded: int = 0
    """Referents marked by the last call because of their reference's kind."""


@kernel
def mark_from(
    graph: Graph, work: Workspace, seeds: Indexes, immune: Indexes, forwarded_kind: int, so_far: Progress
) -> tuple[int, int, int]:
    """Marks the seeds, visits the immune objects without counting, and drains the mark stack.

    Whenever the stack is empty, it marks the referents of the delayed references of `forwarded_kind`.
    """
    starts, targets = graph.references
    marks, stack, queue = work.marks, work.stack, work.prefetch_queue
    scanned, delayed, forwarded = so_far.scanned, so_far.delayed, 0
    queue_mask = len(queue) - 1
    top = queue_head = queue_tail = immune_visited = next_delayed = 0
    for seed in seeds:
        if marks[seed] == Mark.WHITE.value:
            marks[seed] = Mark.MARKED.value
            work.tallies[graph.class_of[seed], Tally.SEEDS.value] += 1
            stack[top] = seed
            top += 1

    while True:
        is_counted = immune_visited == len(immune)
        if is_counted:
            if top == 0 and queue_head == queue_tail:
                for reference in work.delayed[next_delayed:delayed]:
                    owner = graph.class_of[reference]
                    referent = targets[starts[reference] + graph.referent_slots[owner]]
                    if graph.kinds[owner] == forwarded_kind and marks[referent] == Mark.WHITE.value:
                        marks[referent] = Mark.MARKED.value
                        work.tallies[graph.class_of[referent], Tally.SEEDS.value] += 1
                        stack[top] = referent
                        top += 1
                next_delayed = delayed
                forwarded += top
                if top == 0:
                    return scanned, delayed, forwarded
            while top > 0 and queue_tail - queue_head < len(queue):
                top -= 1
                queue[queue_tail & queue_mask] = stack[top]
                queue_tail += 1
                prefetch(targets, starts[stack[top]])
            holder = queue[queue_head & queue_mask]
            queue_head += 1
        else:
            holder = immune[immune_visited]
            immune_visited += 1

        owner = graph.class_of[holder]
        first = np.int64(starts[holder])
        count = np.int64(starts[holder + 1]) - first
        referent_slot = graph.referent_slots[owner]
        mark_tests = immune_tests = 0
        # Slot -1 is the class pointer.
        for slot in range(-1, count):
            target = graph.class_objects[owner] if slot < 0 else targets[first + slot]
            if target < 0:
                continue
            if marks[target] == Mark.IMMUNE.value:
                immune_tests += 1
                continue
            mark_tests += 1
            if marks[target] == Mark.WHITE.value and (slot < 0 or slot != referent_slot):
                marks[target] = Mark.MARKED.value
                stack[top] = target
                top += 1
                if not is_counted:
                    work.tallies[graph.class_of[target], Tally.SEEDS.value] += 1
                prefetch(starts, target)
                prefetch(graph.class_of, target)
        # The referent is looked at last, and another field may just have marked it.
        referent = targets[first + referent_slot] if 0 <= referent_slot < count else -1
        is_delayed = referent >= 0 and marks[referent] == Mark.WHITE.value
        if is_delayed:
            work.delayed[delayed] = holder
            delayed += 1
        if is_counted:
            work.tallies[owner, Tally.SCANNED.value] += 1
            work.tallies[owner, Tally.LISTED_SLOTS.value] += count
            work.tallies[owner, Tally.MARK_TESTS.value] += mark_tests
            work.tallies[owner, Tally.IMMUNE_TESTS.value] += immune_tests
            if referent >= 0:
                work.tallies[owner, Tally.DELAYED.value] += is_delayed
                work.tallies[owner, Tally.SET_REFERENTS.value] += 1
                work.tallies[owner, Tally.TESTED_REFERENTS.value] += marks[referent] != Mark.IMMUNE.value
            if len(work.order):
                work.order[scanned] = holder
            scanned += 1
