"""The marking loop over laid-out memory. It runs a scanner's tables, or is compiled around its code."""

import numpy as np

from artdump.collector.memory.arena import Regions
from artdump.collector.memory.instructions import prefetch, store
from artdump.collector.memory.scans import scan
from artdump.collector.memory.starting_points import Hold
from artdump.collector.memory.visits import Machine, Program, Use, blacken, load, mark, note, peek
from artdump.collector.memory.words import PENDING_COUNT, PREFETCH_QUEUE, QUEUE_HEAD, QUEUED, STACK, WORD
from artdump.collector.scanning.scanner import LONGEST_QUEUE
from artdump_parsers.compute.columns import Longs
from artdump_parsers.compute.kernels import helper
from artdump_parsers.vm.members import OBJECT_ALIGNMENT

FINISHED = -1
_QUEUE_MASK = LONGEST_QUEUE - 1


# Where the loop keeps its position in an array, so that it can pause.
HOLD, _NEXT_PENDING, _BATCH_END, _TOP = range(4)


def start(regions: Regions) -> Longs:
    """The position from which to mark. Its `HOLD` says which pending objects are next, or is FINISHED."""
    position = np.zeros(_TOP + 1, np.int64)
    position[[HOLD, _BATCH_END, _TOP]] = Hold.ROOT, regions.root_count, STACK
    return position


@helper
def run(
    machine: Machine, position: Longs, program: Program | None, trace: Longs | None, pause_at: int
) -> None:
    """Marks until it has finished, or the trace is longer than `pause_at`."""
    while position[HOLD] != FINISHED:
        _mark_pending(machine, position, program, trace, pause_at)
        _drain(machine, position, program, trace, pause_at)
        if _is_full(trace, pause_at):
            return
        position[_BATCH_END] = peek(machine, PENDING_COUNT)
        if position[HOLD] == Hold.ROOT.value:
            position[HOLD] = Hold.SOFT.value if machine.regions.keeps_soft else Hold.FINALIZER.value
        elif position[_NEXT_PENDING] == position[_BATCH_END]:
            position[HOLD] = Hold.FINALIZER.value if position[HOLD] == Hold.SOFT.value else FINISHED
            position[_NEXT_PENDING] = machine.regions.root_count


@helper
def _mark_pending(
    machine: Machine, position: Longs, program: Program | None, trace: Longs | None, pause_at: int
) -> None:
    hold, index, end, top = position[HOLD], position[_NEXT_PENDING], position[_BATCH_END], position[_TOP]
    while index < end and not _is_full(trace, pause_at):
        entry = peek(machine, machine.regions.pending + WORD * index)
        index += 1
        if entry & OBJECT_ALIGNMENT - 1 == hold:
            top = mark(machine, trace, program, entry - hold, Use.BOOKKEEPING, top)
    position[_NEXT_PENDING], position[_TOP] = index, top


@helper
def _drain(
    machine: Machine, position: Longs, program: Program | None, trace: Longs | None, pause_at: int
) -> None:
    top = position[_TOP]
    while not _is_full(trace, pause_at):
        if machine.queue_length:
            top, obj = _through_queue(machine, trace, top)
        elif top > STACK:
            top -= WORD
            obj = load(machine, trace, top, Use.BOOKKEEPING)
        else:
            obj = 0
        if obj == 0:
            break
        top = scan(machine, trace, program, obj, top)  # type: ignore[arg-type]
        blacken(machine, trace, obj)
    position[_TOP] = top


@helper
def _through_queue(machine: Machine, trace: Longs | None, top: int) -> tuple[int, int]:
    """Fills the prefetch queue from the stack, and takes its oldest object; 0 if there is none."""
    # In memory, or the compiler runs out of registers, and spills more for one scanner than the other.
    head, queued = peek(machine, QUEUE_HEAD), peek(machine, QUEUED)
    while top > STACK and queued < machine.queue_length:
        top -= WORD
        obj = load(machine, trace, top, Use.BOOKKEEPING)
        note(trace, obj, Use.PREFETCH)
        prefetch(machine.memory, obj, 0)
        store(machine.memory, PREFETCH_QUEUE + WORD * (head + queued & _QUEUE_MASK), obj)
        queued += 1
    if queued == 0:
        return top, 0
    store(machine.memory, QUEUE_HEAD, head + 1 & _QUEUE_MASK)
    store(machine.memory, QUEUED, queued - 1)
    return top, peek(machine, PREFETCH_QUEUE + WORD * head)


@helper
def _is_full(trace: Longs | None, pause_at: int) -> bool:
    if trace is not None:
        return bool(trace[0] > pause_at)
    return False
