"""The stream of addresses that a scanner touches, a piece at a time."""

from collections.abc import Iterator

import numpy as np

from artdump.collector.applied import AppliedScanner
from artdump.collector.memory.arena import Arena
from artdump.collector.memory.marking import FINISHED, HOLD, run, start
from artdump.collector.memory.scans import MARK_CLASS, VISIT_SLOTS
from artdump.collector.memory.visits import Machine, Program
from artdump.collector.memory.words import offset_of
from artdump.collector.scanning.accessors import Action, Holder, Word
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.columns import Longs, starts_from_counts
from artdump_parsers.compute.kernels import kernel

PIECE_LENGTH = 1 << 16
_ACTIONS = {Action.MARK_CLASS: MARK_CLASS, Action.VISIT_SLOTS: VISIT_SLOTS}
# Generous bounds on the accesses that no scanner's steps list.
_MOST_FOR_AN_OBJECT, _MOST_FOR_AN_ANCESTOR, _MOST_FOR_A_SLOT = 512, 4, 14


def modelled_trace(flagged: FlaggedHeap, arena: Arena, applied: AppliedScanner) -> Iterator[Longs]:
    """Of any scanner, from its steps. Each piece is overwritten by the next."""
    scanner, release = applied.scanner, flagged.layout.release
    on_mark, cases = scanner._lowered(applied.build)
    steps = [step for each in (on_mark, *cases) for step in each]
    offsets = {step: offset_of(step, release) for step in set(steps) if isinstance(step, Word)}
    program = Program(
        starts_from_counts(np.array([len(each) for each in (on_mark, *cases)]))[1:],
        np.array([step.holder.value if isinstance(step, Word) else _ACTIONS[step] for step in steps]),
        np.array([offsets[step] if isinstance(step, Word) else 0 for step in steps]),
        arena.cases_of(applied),
        arena.kinds,
        np.array([case.is_pushed for case in scanner._cases]),
        offset_of(scanner._reference_test, release),
    )
    classes = flagged.heap.classes
    depth = int(classes.hierarchy.sum(np.ones(len(classes), np.int64)).max(initial=0))
    when_marked, *on_scan = (
        sum(depth if isinstance(step, Word) and step.holder is Holder.ANCESTORS else 1 for step in each)
        for each in (on_mark, *cases)
    )
    unpushed = np.max(on_scan, where=~program.is_pushed, initial=0)
    # Room for the accesses of one scan, since the loop pauses only between objects.
    slots = arena.most_slots + int(classes.slot_counts.max(initial=0)) + 1
    room = _MOST_FOR_AN_OBJECT + _MOST_FOR_AN_ANCESTOR * depth + arena.longest_bitmap + max(on_scan)
    room += (_MOST_FOR_A_SLOT + 2 * when_marked + unpushed) * slots

    machine = Machine(arena.memory, arena.regions, arena.offsets, arena.tails, scanner._queue_length)
    position, trace = start(arena.regions), np.empty(PIECE_LENGTH + room, np.int64)
    arena.clear_marks()
    while position[HOLD] != FINISHED:
        trace[0] = 0
        _trace_marking(machine, position, program, trace, PIECE_LENGTH)
        yield trace[1 : trace[0] + 1]


@kernel
def _trace_marking(machine: Machine, position: Longs, program: Program, trace: Longs, pause_at: int) -> None:
    run(machine, position, program, trace, pause_at)
