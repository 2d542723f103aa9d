"""Scans one object, by a scanner's tables, and what follows its fields in every scanner.

Each returns the new top of the mark stack.
"""

from artdump.collector.memory.instructions import store
from artdump.collector.memory.starting_points import Hold
from artdump.collector.memory.visits import (
    Machine,
    Program,
    Use,
    load,
    load_in_order,
    mark,
    note_word,
    peek,
    test_mark,
    visit_elements,
    visit_fields,
    visit_run,
)
from artdump.collector.memory.words import (
    CLASS_POINTER,
    HOLD_MASK,
    HOLD_SHIFT,
    LAST_ENTRY,
    LENGTH,
    LOCK_WORD,
    PENDING_COUNT,
    PENDING_NEXT,
    QUEUE_HEADS,
    REFERENT,
    RUNTIME,
    UNTAGGED,
    WORD,
)
from artdump.flags.kinds import Kind
from artdump_parsers.compute.columns import Longs
from artdump_parsers.compute.kernels import helper
from artdump_parsers.vm.access_flags import ACC_ABSTRACT, ACC_INTERFACE

MARK_CLASS, VISIT_SLOTS = -1, -2


@helper
def scan(machine: Machine, trace: Longs | None, program: Program, obj: int, top: int) -> int:
    """The code that is timed has a function of its own in place of this one."""
    klass = peek(machine, obj + CLASS_POINTER)
    row = peek(machine, klass + machine.at.dex_type_idx)
    case, kind = program.cases[row], program.kinds[row]
    is_reference = Kind.SOFT_REFERENCE.value <= kind <= Kind.PHANTOM_REFERENCE.value
    for step in range(program.starts[case], program.starts[case + 1]):
        operation = program.operations[step]
        if operation == MARK_CLASS:
            top = mark(machine, trace, program, klass, Use.MARK_BIT, top)
        elif operation != VISIT_SLOTS:
            note_word(machine, trace, operation, program.offsets[step], obj)
        elif kind == Kind.OBJECT_ARRAY.value:
            top = visit_elements(machine, trace, program, obj, peek(machine, obj + LENGTH), top)
        else:
            bitmap = peek(machine, klass + machine.at.reference_instance_offsets)
            top = visit_fields(machine, trace, program, obj, klass, bitmap, is_reference, top)

    if kind == Kind.CLASS.value:
        top = finish_class(machine, trace, program, obj, top)
    elif kind == Kind.CLASS_LOADER.value or kind == Kind.DEX_CACHE.value:
        top = finish_holder(machine, trace, program, obj, kind == Kind.CLASS_LOADER.value, top)
    elif is_reference:
        finish_reference(machine, trace, obj, klass + program.reference_test)
    return top


@helper
def finish_reference(machine: Machine, trace: Longs | None, obj: int, kind_word: int) -> None:
    referent = load(machine, trace, obj + REFERENT, Use.TAIL)
    if machine.tails.reloads_set_referent and referent != 0:
        load(machine, trace, obj + REFERENT, Use.TAIL)
    if _is_white(machine, trace, referent):
        hold = Hold.SOFT.value
        while load(machine, trace, kind_word, Use.TAIL) >> HOLD_SHIFT & HOLD_MASK > hold:
            hold += 1
        load(machine, trace, obj + PENDING_NEXT, Use.TAIL)
        head = peek(machine, QUEUE_HEADS + WORD * hold)
        if head:
            load(machine, trace, head + PENDING_NEXT, Use.TAIL)
        else:
            store(machine.memory, QUEUE_HEADS + WORD * hold, obj)
        count = peek(machine, PENDING_COUNT)
        store(machine.memory, machine.regions.pending + WORD * count, referent | hold)
        store(machine.memory, PENDING_COUNT, count + 1)
    if machine.tails.uses_gray_bit:
        _is_white(machine, trace, load(machine, trace, obj + REFERENT, Use.TAIL))


@helper
def _is_white(machine: Machine, trace: Longs | None, obj: int) -> bool:
    return obj >= machine.regions.immune_end and not test_mark(machine, trace, obj, Use.MARK_BIT, False)


@helper
def finish_holder(
    machine: Machine, trace: Longs | None, program: Program | None, obj: int, is_loader: bool, top: int
) -> int:
    """Visits what a class loader or a dex cache holds natively."""
    for _ in range(1 if is_loader else machine.tails.dex_cache_words):
        load(machine, trace, obj + LOCK_WORD, Use.TAIL)
    return _visit_table(machine, trace, program, peek(machine, obj + LOCK_WORD) & UNTAGGED, Use.NATIVE, top)


@helper
def _visit_table(
    machine: Machine, trace: Longs | None, program: Program | None, place: int, use: Use, top: int
) -> int:
    """`place` counts from 1 in the tables' words; 0 is no table."""
    while place != 0:
        target = load(machine, trace, machine.regions.tables + WORD * (place - 1), use)
        top = mark(machine, trace, program, target & ~LAST_ENTRY, Use.MARK_BIT, top)
        place = 0 if target & LAST_ENTRY else place + 1
    return top


@helper
def finish_class(machine: Machine, trace: Longs | None, program: Program | None, obj: int, top: int) -> int:
    at, tails = machine.at, machine.tails
    for _ in range(at.references, tails.class_references):
        more = load(machine, trace, obj + at.native_arrays + 2 * WORD, Use.TAIL)
        top = mark(machine, trace, program, more, Use.MARK_BIT, top)
    unplaced = load_in_order(machine, trace, obj + at.status, Use.TAIL)
    top = _visit_table(machine, trace, program, unplaced, Use.BOOKKEEPING, top)
    count = load(machine, trace, obj + at.num_reference_static_fields, Use.TAIL)
    if count:
        top = visit_run(machine, trace, program, obj + _offset_of_statics(machine, trace, obj), count, top)

    class_linker = load(machine, trace, RUNTIME, Use.BOOKKEEPING)
    load(machine, trace, load(machine, trace, class_linker, Use.BOOKKEEPING), Use.BOOKKEEPING)
    for are_methods in range(2):
        # ART has two pointers for the fields, and two for the methods or for them and the class's extension.
        load(machine, trace, obj + at.native_arrays + WORD * are_methods, Use.TAIL)
        array = load(machine, trace, obj + at.native_arrays + WORD * are_methods, Use.TAIL)
        if array:
            top = _visit_members(machine, trace, program, array, are_methods == 1, top)
    return top


@helper
def _offset_of_statics(machine: Machine, trace: Longs | None, obj: int) -> int:
    """Class::IsInstantiable, for a class that is neither primitive nor an array's."""
    at = machine.at
    load(machine, trace, obj + at.primitive_type, Use.TAIL)
    is_interface = load(machine, trace, obj + at.access_flags, Use.TAIL) & ACC_INTERFACE
    if not is_interface and not load(machine, trace, obj + at.access_flags, Use.TAIL) & ACC_ABSTRACT:
        return load(machine, trace, obj + at.end, Use.TAIL)
    load(machine, trace, obj + at.access_flags, Use.TAIL)
    load(machine, trace, obj + at.component_type, Use.TAIL)
    return at.end


@helper
def _visit_members(
    machine: Machine, trace: Longs | None, program: Program | None, array: int, are_methods: bool, top: int
) -> int:
    tails = machine.tails
    count, is_split = divmod(load(machine, trace, array, Use.NATIVE), 2)
    if is_split:
        load(machine, trace, array, Use.NATIVE)
    size = machine.at.method_size if are_methods else machine.at.field_size
    for record in range(array + WORD, array + WORD + size * count, size):
        for root in range(tails.method_roots if are_methods else 1):
            target = load(machine, trace, record + WORD * root, Use.NATIVE)
            top = mark(machine, trace, program, target, Use.MARK_BIT, top)
        for _ in range(tails.method_reloads * are_methods):
            target = load(machine, trace, record, Use.NATIVE)
        if are_methods and tails.tests_proxy:
            load(machine, trace, target + machine.at.access_flags, Use.TAIL)
    return top
