"""Scans one object: as ART's code branches before and after the flags, or by any scanner's tables.

Each returns the new top of the mark stack.
"""

from artdump.collector.memory.instructions import store
from artdump.collector.memory.starting_points import Hold
from artdump.collector.memory.visits import (
    Machine,
    Program,
    Use,
    load,
    mark,
    note,
    note_word,
    peek,
    test_mark,
    visit_elements,
    visit_fields,
    visit_native_table,
    visit_statics,
)
from artdump.collector.memory.words import (
    ACC_CLASS_LOADER,
    ACC_DEX_CACHE,
    ACC_FINALIZER,
    ACC_REFERENCE,
    ACC_REFERENCE_KINDS,
    ACC_STRING,
    ACC_WEAK,
    CLASS_POINTER,
    CLASS_ROOT,
    FLAG_CLASS,
    FLAG_DEX_CACHE,
    FLAG_NO_REFERENCES,
    FLAG_OBJECT_ARRAY,
    FLAG_REFERENCES,
    FLAG_SOFT,
    LENGTH,
    PENDING_COUNT,
    PENDING_NEXT,
    REFERENT,
    WORD,
)
from artdump.flags.kinds import Kind
from artdump_parsers.compute.columns import Longs
from artdump_parsers.compute.kernels import helper

MARK_CLASS, VISIT_SLOTS = -1, -2


@helper
def scan_before(machine: Machine, trace: Longs | None, obj: int, top: int) -> int:
    at = machine.at
    klass = load(machine, trace, obj + CLASS_POINTER, Use.DISPATCH)
    top = mark(machine, trace, None, klass, Use.MARK_BIT, top)
    if klass == load(machine, trace, CLASS_ROOT, Use.DISPATCH):
        return visit_statics(machine, trace, None, obj, _fields(machine, trace, obj, klass, False, top))
    component = load(machine, trace, klass + at.component_type, Use.DISPATCH)
    if component != 0 or load(machine, trace, klass + at.access_flags, Use.DISPATCH) & ACC_STRING:
        if component != 0 and load(machine, trace, component + at.primitive_type, Use.DISPATCH) == 0:
            top = _elements(machine, trace, obj, top)
        return top
    access = load(machine, trace, klass + at.access_flags, Use.DISPATCH)
    if access & ACC_CLASS_LOADER:
        top = _fields(machine, trace, obj, klass, False, top)
        return visit_native_table(machine, trace, None, obj, True, top)

    top = _fields(machine, trace, obj, klass, access & ACC_REFERENCE != 0, top)
    access = load(machine, trace, klass + at.access_flags, Use.DISPATCH)
    if access & (ACC_REFERENCE | ACC_DEX_CACHE):
        if access & ACC_DEX_CACHE:
            return visit_native_table(machine, trace, None, obj, False, top)
        referent = _white_referent(machine, trace, obj)
        if referent != 0:
            word, hold = klass + at.access_flags, Hold.PHANTOM.value
            if load(machine, trace, word, Use.TAIL) & ACC_REFERENCE_KINDS == ACC_REFERENCE:
                hold = Hold.SOFT.value
            elif load(machine, trace, word, Use.TAIL) & ACC_WEAK:
                hold = Hold.WEAK.value
            elif load(machine, trace, word, Use.TAIL) & ACC_FINALIZER:
                hold = Hold.FINALIZER.value
            else:
                load(machine, trace, word, Use.TAIL)
            _delay(machine, trace, obj, referent | hold)
    return top


@helper
def scan_after(machine: Machine, trace: Longs | None, obj: int, top: int) -> int:
    klass = load(machine, trace, obj + CLASS_POINTER, Use.DISPATCH)
    top = mark(machine, trace, None, klass, Use.MARK_BIT, top)
    word = klass + machine.at.class_flags
    flags = load(machine, trace, word, Use.DISPATCH)
    if flags == 0:
        top = _fields(machine, trace, obj, klass, False, top)
    elif flags & FLAG_NO_REFERENCES:
        pass
    elif flags == FLAG_CLASS:
        top = visit_statics(machine, trace, None, obj, _fields(machine, trace, obj, klass, False, top))
    elif flags == FLAG_OBJECT_ARRAY:
        top = _elements(machine, trace, obj, top)
    elif flags & FLAG_REFERENCES:
        top = _fields(machine, trace, obj, klass, True, top)
        referent = _white_referent(machine, trace, obj)
        if referent != 0:
            tested = 0
            while not load(machine, trace, word, Use.TAIL) & FLAG_SOFT << tested:
                tested += 1
            _delay(machine, trace, obj, referent | Hold.SOFT.value + tested)
    else:
        top = _fields(machine, trace, obj, klass, False, top)
        top = visit_native_table(machine, trace, None, obj, flags != FLAG_DEX_CACHE, top)
    return top


@helper
def scan_by_tables(machine: Machine, trace: Longs | None, program: Program, obj: int, top: int) -> int:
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
        top = visit_statics(machine, trace, program, obj, top)
    elif kind == Kind.CLASS_LOADER.value or kind == Kind.DEX_CACHE.value:
        top = visit_native_table(machine, trace, program, obj, kind == Kind.CLASS_LOADER.value, top)
    referent = _white_referent(machine, trace, obj) if is_reference else 0
    if referent:
        hold = Hold.SOFT.value + kind - Kind.SOFT_REFERENCE.value
        for _ in range(hold):
            note(trace, klass + program.reference_test, Use.TAIL)
        _delay(machine, trace, obj, referent | hold)
    return top


@helper
def _fields(machine: Machine, trace: Longs | None, obj: int, klass: int, is_reference: bool, top: int) -> int:
    bitmap = load(machine, trace, klass + machine.at.reference_instance_offsets, Use.DISPATCH)
    return visit_fields(machine, trace, None, obj, klass, bitmap, is_reference, top)


@helper
def _elements(machine: Machine, trace: Longs | None, obj: int, top: int) -> int:
    return visit_elements(machine, trace, None, obj, load(machine, trace, obj + LENGTH, Use.DISPATCH), top)


@helper
def _white_referent(machine: Machine, trace: Longs | None, obj: int) -> int:
    referent = load(machine, trace, obj + REFERENT, Use.TAIL)
    if referent < machine.regions.immune_end or test_mark(machine, trace, referent, Use.MARK_BIT, False):
        return 0
    return referent


@helper
def _delay(machine: Machine, trace: Longs | None, obj: int, entry: int) -> None:
    load(machine, trace, obj + PENDING_NEXT, Use.TAIL)
    count = peek(machine, PENDING_COUNT)
    store(machine.memory, machine.regions.pending + WORD * count, entry)
    store(machine.memory, PENDING_COUNT, count + 1)
