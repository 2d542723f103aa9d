"""The parts of a scan that every scanner shares: marking, and visiting fields, elements and tails.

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
    LAST_ENTRY,
    NATIVE_TABLE,
    REFERENT,
    RUNTIME,
    WALK_SUPERCLASSES,
    WORD,
    ClassOffsets,
)
from artdump.collector.scanning.accessors import Holder
from artdump_parsers.compute.columns import Bools, Bytes, Longs
from artdump_parsers.compute.kernels import helper
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE

USE_BITS = 3
"""A trace has its length first, and then for each access the address, above this many bits of `Use`."""

_BITMAP_WORD_SHIFT, _BITMAP_BIT_SHIFT = 8, 3
_OBJECT, _CLASS, _COMPONENT, _CLASS_CLASS, _ANCESTORS, _GLOBAL = (holder.value for holder in Holder)


class Use(IntEnum):
    """What an access is for. The first four are the loads that are counted."""

    DISPATCH = 0
    SLOT = 1
    MARK_BIT = 2
    TAIL = 3
    BOOKKEEPING = 4
    """The mark stack, the roots' mark bits, and finding what a dump lists in no field."""
    PREFETCH = 5


class Machine(NamedTuple):
    memory: Bytes
    regions: Regions
    at: ClassOffsets


class Program(NamedTuple):
    """A scanner as tables. Case `c` has the steps `starts[c]:starts[c + 1]`, after those for marking."""

    starts: Longs
    operations: Longs
    """A `Holder`'s value for a load, or negative for an action."""
    offsets: Longs
    cases: Longs
    """By class, as are the next two."""
    kinds: Bytes
    is_pushed: Bools
    reference_test: int
    prefetches: bool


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
    while True:
        note(trace, base + offset, Use.DISPATCH)
        base = peek(machine, base + machine.at.super_class) if holder == _ANCESTORS else 0
        if base == 0:
            return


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
        if program is not None:
            for step in range(program.starts[0]):
                note_word(machine, trace, program.operations[step], program.offsets[step], obj)
            klass = peek(machine, obj + CLASS_POINTER)
            if not program.is_pushed[peek(machine, klass + machine.at.dex_type_idx)]:
                obj, use = klass, Use.MARK_BIT
                continue
        note(trace, top, Use.BOOKKEEPING)
        store(machine.memory, top, obj)
        return top + WORD
    return top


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
        klass = load(machine, trace, klass + at.super_class, Use.TAIL)
        if count != 0:
            first = load(machine, trace, klass + at.object_size, Use.TAIL) if klass else HEADER
            for offset in range(first, first + WORD * count, WORD):
                if not (is_reference and offset == REFERENT):
                    target = load(machine, trace, obj + offset, Use.SLOT)
                    top = mark(machine, trace, program, target, Use.MARK_BIT, top)
    return top


@helper
def _visit_table(
    machine: Machine, trace: Longs | None, program: Program | None, entry: int, use: Use, top: int
) -> int:
    while entry != 0:
        target = load(machine, trace, entry, use)
        top = mark(machine, trace, program, target & ~LAST_ENTRY, Use.MARK_BIT, top)
        entry = 0 if target & LAST_ENTRY else entry + WORD
    return top


@helper
def visit_native_table(
    machine: Machine, trace: Longs | None, program: Program | None, obj: int, is_loader: bool, top: int
) -> int:
    table = load(machine, trace, obj + NATIVE_TABLE, Use.TAIL if is_loader else Use.BOOKKEEPING)
    return _visit_table(machine, trace, program, table, Use.TAIL, top)


@helper
def visit_statics(machine: Machine, trace: Longs | None, program: Program | None, obj: int, top: int) -> int:
    at = machine.at
    note(trace, obj + at.status, Use.TAIL)
    unplaced = load_volatile(machine.memory, obj + at.status, 0)
    top = _visit_table(machine, trace, program, unplaced, Use.BOOKKEEPING, top)
    count = load(machine, trace, obj + at.num_reference_static_fields, Use.TAIL)
    if count == 0:
        return top
    class_linker = load(machine, trace, RUNTIME, Use.TAIL)
    load(machine, trace, load(machine, trace, class_linker, Use.TAIL), Use.TAIL)
    has_no_vtable = load(machine, trace, obj + at.primitive_type, Use.TAIL)
    has_no_vtable |= load(machine, trace, obj + at.access_flags, Use.TAIL) & ACC_INTERFACE
    has_no_vtable |= load(machine, trace, obj + at.access_flags, Use.TAIL) & ACC_ABSTRACT
    first = at.end if has_no_vtable else load(machine, trace, obj + at.end, Use.TAIL)
    return visit_run(machine, trace, program, obj + first, count, top)
