"""The parts of a scan that every scanner shares: marking, and visiting fields and elements.

Each takes the top of the mark stack and returns the new one. `trace` and `program` may be None, and Numba
then compiles the code that uses them away.
"""

from enum import IntEnum
from typing import NamedTuple

from artdump.collector.memory.arena import Regions
from artdump.collector.memory.instructions import load_relaxed, load_volatile, store
from artdump.collector.memory.words import (
    BITS_PER_WORD,
    CLASS_POINTER,
    CLASS_ROOT,
    ELEMENTS,
    HAS_LONG_BITMAP,
    HEADER,
    LOCK_WORD,
    REFERENT,
    WORD,
    ClassOffsets,
)
from artdump.collector.plans import Tails
from artdump.collector.scanning.accessors import Holder
from artdump.heap.shapes import WALK_SUPERCLASSES
from artdump_parsers.compute.columns import Bools, Bytes, Longs
from artdump_parsers.compute.kernels import helper

USE_BITS = 3
"""A trace has its length first, and then for each access the address, above this many bits of `Use`."""

PUSH = -1

_BITMAP_WORD_SHIFT, _BITMAP_BIT_SHIFT = 8, 3
_OBJECT, _CLASS, _COMPONENT, _CLASS_CLASS, _ANCESTORS, _GLOBAL = (holder.value for holder in Holder)


class Use(IntEnum):
    """What an access is for. The first five are the loads that are counted."""

    DISPATCH = 0
    SLOT = 1
    MARK_BIT = 2
    TAIL = 3
    NATIVE = 4
    BOOKKEEPING = 5
    """The mark stack, the roots' mark bits, the pointer size, and finding what a dump lists in no field."""
    PREFETCH = 6


class Machine(NamedTuple):
    memory: Bytes
    regions: Regions
    at: ClassOffsets
    tails: Tails
    queue_length: int


class Program(NamedTuple):
    """A scanner as tables. Case `c` has the steps `starts[c]:starts[c + 1]`, after those for marking."""

    starts: Longs
    operations: Longs
    """A `Holder`'s value for a load, or negative for an action."""
    offsets: Longs
    cases: Longs
    """By class, as is the next."""
    kinds: Bytes
    is_pushed: Bools
    """By case."""
    reference_test: int


@helper
def note(trace: Longs | None, address: int, use: Use) -> None:
    if trace is not None:
        trace[0] += 1
        trace[trace[0]] = address << USE_BITS | use.value


@helper
def peek(machine: Machine, address: int) -> int:
    """A load that is no part of the scan, and leaves no trace."""
    return load_relaxed(machine.memory, address, 0)


@helper
def load(machine: Machine, trace: Longs | None, address: int, use: Use) -> int:
    note(trace, address, use)
    return load_relaxed(machine.memory, address, 0)


@helper
def load_in_order(machine: Machine, trace: Longs | None, address: int, use: Use) -> int:
    note(trace, address, use)
    return load_volatile(machine.memory, address, 0)


@helper
def load_of_ancestors(machine: Machine, trace: Longs | None, klass: int, offset: int) -> None:
    while klass != 0:
        load(machine, trace, klass + offset, Use.DISPATCH)
        klass = peek(machine, klass + machine.at.super_class)


@helper
def note_word(machine: Machine, trace: Longs | None, holder: int, offset: int, obj: int) -> None:
    base = peek(machine, obj + CLASS_POINTER)
    if holder == _OBJECT:
        base = obj
    elif holder == _COMPONENT:
        base = peek(machine, base + machine.at.component_type)
    elif holder == _CLASS_CLASS:
        base = peek(machine, CLASS_ROOT)
    elif holder == _GLOBAL:
        base = 0
    if holder == _ANCESTORS:
        load_of_ancestors(machine, trace, base, offset)
    else:
        note(trace, base + offset, Use.DISPATCH)


@helper
def test_mark(machine: Machine, trace: Longs | None, obj: int, use: Use, sets: bool) -> bool:
    address = machine.regions.bitmap + (obj >> _BITMAP_WORD_SHIFT) * WORD
    bit = 1 << (obj >> _BITMAP_BIT_SHIFT & BITS_PER_WORD - 1)
    word = load(machine, trace, address, use)
    if sets:
        store(machine.memory, address, word | bit)
    return word | bit == word


@helper
def mark(machine: Machine, trace: Longs | None, program: Program | None, obj: int, use: Use, top: int) -> int:
    # Null is below every space, so it counts as immune.
    while obj >= machine.regions.immune_end and not test_mark(machine, trace, obj, use, True):
        _flip_gray_bit(machine, trace, obj)
        klass = when_marked(machine, trace, program, obj)  # type: ignore[arg-type]
        if klass == PUSH:
            note(trace, top, Use.BOOKKEEPING)
            store(machine.memory, top, obj)
            return top + WORD
        blacken(machine, trace, obj)
        obj, use = klass, Use.MARK_BIT
    return top


@helper
def when_marked(machine: Machine, trace: Longs | None, program: Program, obj: int) -> int:
    """PUSH, or the class that is left to mark. The code that is timed has its own in place of this one."""
    for step in range(program.starts[0]):
        note_word(machine, trace, program.operations[step], program.offsets[step], obj)
    klass = peek(machine, obj + CLASS_POINTER)
    case = program.cases[peek(machine, klass + machine.at.dex_type_idx)]
    if program.is_pushed[case]:
        return PUSH
    for step in range(program.starts[case], program.starts[case + 1]):
        note_word(machine, trace, program.operations[step], program.offsets[step], obj)
    return klass


@helper
def blacken(machine: Machine, trace: Longs | None, obj: int) -> None:
    """What concurrent copying does with an object once it is scanned."""
    if machine.tails.uses_gray_bit:
        test_mark(machine, trace, obj, Use.MARK_BIT, True)
        _flip_gray_bit(machine, trace, obj)


@helper
def _flip_gray_bit(machine: Machine, trace: Longs | None, obj: int) -> None:
    if machine.tails.uses_gray_bit:
        load(machine, trace, obj + LOCK_WORD, Use.TAIL)
        store(machine.memory, obj + LOCK_WORD, load(machine, trace, obj + LOCK_WORD, Use.TAIL))


@helper
def visit_run(
    machine: Machine, trace: Longs | None, program: Program | None, first: int, count: int, top: int
) -> int:
    end = first + WORD * count
    while first < end:
        top = mark(machine, trace, program, load(machine, trace, first, Use.SLOT), Use.MARK_BIT, top)
        first += WORD
    return top


@helper
def visit_elements(
    machine: Machine, trace: Longs | None, program: Program | None, obj: int, length: int, top: int
) -> int:
    return visit_run(machine, trace, program, obj + ELEMENTS, length, top)


@helper
def _visit_bits(
    machine: Machine, trace: Longs | None, program: Program | None, field: int, bits: int, top: int
) -> int:
    while bits != 0:
        if bits & 1:
            top = mark(machine, trace, program, load(machine, trace, field, Use.SLOT), Use.MARK_BIT, top)
        bits >>= 1
        field += WORD
    return top


@helper
def visit_fields(
    machine: Machine,
    trace: Longs | None,
    program: Program | None,
    obj: int,
    klass: int,
    bitmap: int,
    is_reference: bool,
    top: int,
) -> int:
    at = machine.at
    if at.has_long_bitmaps and bitmap & HAS_LONG_BITMAP:
        end = klass + load(machine, trace, klass + at.class_size, Use.TAIL)
        word, field = end - WORD * (bitmap & ~HAS_LONG_BITMAP), obj + HEADER
        while word < end:
            top = _visit_bits(machine, trace, program, field, load(machine, trace, word, Use.TAIL), top)
            word, field = word + WORD, field + WORD * BITS_PER_WORD
        return top
    if at.has_long_bitmaps or bitmap != WALK_SUPERCLASSES:
        return _visit_bits(machine, trace, program, obj + HEADER, bitmap, top)

    klass = load(machine, trace, obj + CLASS_POINTER, Use.TAIL)
    while klass != 0:
        count = load(machine, trace, klass + at.num_reference_instance_fields, Use.TAIL)
        above = load(machine, trace, klass + at.super_class, Use.TAIL)
        # In ART, Object counts its class pointer.
        if count != 0 or above == 0:
            first = load(machine, trace, above + at.object_size, Use.TAIL) if above else HEADER
            for offset in range(first, first + WORD * count, WORD):
                if not (is_reference and offset == REFERENT):
                    target = load(machine, trace, obj + offset, Use.SLOT)
                    top = mark(machine, trace, program, target, Use.MARK_BIT, top)
            load(machine, trace, klass + at.super_class, Use.TAIL)
        klass = above
    return top
