"""The stream of addresses that a scanner touches, a piece at a time."""

from collections.abc import Iterator

import numpy as np

from artdump.collector.memory.arena import Arena
from artdump.collector.memory.marking import FINISHED, HOLD, run, start
from artdump.collector.memory.scans import MARK_CLASS, VISIT_SLOTS
from artdump.collector.memory.visits import Machine, Program
from artdump.collector.memory.words import offset_of
from artdump.collector.scanning.accessors import Action, Holder, Word
from artdump.collector.scanning.builds import merged
from artdump.collector.scanning.counts import AppliedScanner
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.scanning.shipped import BEFORE
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.columns import Longs, starts_from_counts
from artdump_parsers.compute.kernels import kernel

PIECE_LENGTH = 1 << 16
_ACTIONS = {Action.MARK_CLASS: MARK_CLASS, Action.VISIT_SLOTS: VISIT_SLOTS}
# Generous bounds on the accesses that no scanner's steps list.
_MOST_FOR_AN_OBJECT, _MOST_FOR_AN_ANCESTOR, _MOST_FOR_A_SLOT = 128, 3, 4


def modelled_trace(flagged: FlaggedHeap, arena: Arena, applied: AppliedScanner) -> Iterator[Longs]:
    """Of any scanner, from its steps. Each piece is overwritten by the next."""
    scanner, release = applied.scanner, flagged.layout.release
    lists = [merged(steps, applied.build) for steps in (scanner._on_mark, *(c.steps for c in scanner._cases))]
    steps = [step for each in lists for step in each]
    offsets = {step: offset_of(step, release) for step in set(steps) if isinstance(step, Word)}
    program = Program(
        starts_from_counts(np.array([len(each) for each in lists]))[1:],
        np.array([step.holder.value if isinstance(step, Word) else _ACTIONS[step] for step in steps]),
        np.array([offsets[step] if isinstance(step, Word) else 0 for step in steps]),
        applied.cases,
        arena.kinds,
        applied.is_pushed | (arena.kinds != flagged.kinds),
        offset_of(scanner._reference_test, release),
        scanner._prefetches,
    )
    depth = _depth(flagged)
    on_mark, *on_scan = (
        sum(depth if isinstance(step, Word) and step.holder is Holder.ANCESTORS else 1 for step in each)
        for each in lists
    )
    room = _room(flagged, arena) + max(on_scan) + 2 * on_mark * (arena.most_slots + 1)
    return _pieces(arena, None, None, program, room)


def instrumented_trace(flagged: FlaggedHeap, arena: Arena, scanner: Scanner) -> Iterator[Longs]:
    """Of the code that is timed for `BEFORE` or `AFTER`."""
    before, after = (True, None) if scanner == BEFORE else (None, True)
    return _pieces(arena, before, after, None, _room(flagged, arena))


def _depth(flagged: FlaggedHeap) -> int:
    classes = flagged.heap.classes
    return int(classes.hierarchy.sum(np.ones(len(classes), np.int64)).max(initial=0))


def _room(flagged: FlaggedHeap, arena: Arena) -> int:
    """For the accesses of one scan, since the loop pauses only between objects."""
    slots = arena.most_slots + int(flagged.heap.classes.slot_counts.max(initial=0))
    tail = _MOST_FOR_AN_ANCESTOR * _depth(flagged) + arena.longest_bitmap
    return _MOST_FOR_AN_OBJECT + tail + _MOST_FOR_A_SLOT * slots


def _pieces(
    arena: Arena, before: bool | None, after: bool | None, program: Program | None, room: int
) -> Iterator[Longs]:
    machine, position = Machine(arena.memory, arena.regions, arena.offsets), start(arena.regions)
    trace = np.empty(PIECE_LENGTH + room, np.int64)
    arena.clear_marks()
    while position[HOLD] != FINISHED:
        trace[0] = 0
        _trace_marking(machine, position, before, after, program, trace, PIECE_LENGTH)
        yield trace[1 : trace[0] + 1]


@kernel
def _trace_marking(
    machine: Machine,
    position: Longs,
    before: bool | None,
    after: bool | None,
    program: Program | None,
    trace: Longs,
    pause_at: int,
) -> None:
    run(machine, position, before, after, program, trace, pause_at)
