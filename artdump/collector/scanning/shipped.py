"""ART's own scanners: each collector's with the class flags and without, and mark-compact's of March 2026.

Only mark-sweep ever ran without them. Where ART leaves inlining to the compiler, the rule is ours.
"""

from collections.abc import Callable
from dataclasses import replace

from artdump.collector.choices import Collector
from artdump.collector.scanning.accessors import (
    GET_CLASS,
    GET_CLASS_FLAGS,
    SIZE_OF,
    Access,
    Accessor,
    Action,
    Holder,
    Inline,
    Step,
    Steps,
    Word,
    forced,
)
from artdump.collector.scanning.scanner import KINDS, MARK_SWEEP_QUEUE, WITHOUT_REFERENCES, Case, Scanner
from artdump.flags.kinds import REFERENCE_KINDS, Kind

_ARRAYS = (Kind.PRIMITIVE_ARRAY, Kind.OBJECT_ARRAY)


def _template(name: str, *steps: Step, assertions: Steps = ()) -> Accessor:
    rule = Inline.IF_ALL_CONSTANT
    return Accessor(name, steps, inline=rule, arguments=["kVerifyFlags"], assertions=assertions)


def _asserting(*steps: Step) -> Accessor:
    return Accessor("DCHECK", assertions=steps)


def _integer(holder: Holder, member: str, access: Access = Access.RELAXED) -> Accessor:
    return forced("GetField32", Word(holder, member, access))


def _reference(holder: Holder, member: str) -> Accessor:
    return forced("GetFieldObject", Word(holder, member, Access.PLAIN))


def _status(holder: Holder) -> Accessor:
    return _template("GetStatus", _integer(holder, "status_", Access.VOLATILE))


_ACCESS_FLAGS = Word(Holder.CLASS, "access_flags_")
_CLASS_FLAGS = Word(Holder.CLASS, "class_flags_")
_CLASS_ROOT = Word(Holder.GLOBAL, "java_lang_Class_", Access.PLAIN)

VISIT_SLOTS = Action.VISIT_SLOTS
VISIT_CLASS = forced("MarkObjectVisitor", _reference(Holder.OBJECT, "klass_"), Action.MARK_CLASS)
GET_LENGTH = forced("GetLength", _integer(Holder.OBJECT, "length_"))
GET_REFERENCE_OFFSETS = forced(
    "GetReferenceInstanceOffsets",
    _integer(Holder.CLASS, "reference_instance_offsets_"),
    assertions=[_status(Holder.CLASS)],
)

_FIELDS = (GET_REFERENCE_OFFSETS, VISIT_SLOTS)
_GET_JAVA_LANG_CLASS = Accessor("GetJavaLangClass", [_CLASS_ROOT], assertions=[_CLASS_ROOT])
_GET_ACCESS_FLAGS = forced(
    "GetAccessFlags", forced("GetField32", _ACCESS_FLAGS), assertions=[_status(Holder.CLASS)]
)
_COMPONENT_TYPE = _reference(Holder.CLASS, "component_type_")
_GET_COMPONENT_TYPE = _template("GetComponentType", _COMPONENT_TYPE)
_CLASS_SIZE, _COUNT = _integer(Holder.OBJECT, "class_size_"), _integer(Holder.OBJECT, "count_")
_OBJECT_SIZE = _integer(Holder.CLASS, "object_size_")
_IS_ARRAY_CLASS = _template("IsArrayClass", _GET_COMPONENT_TYPE)
_IS_PRIMITIVE = _template(
    "IsPrimitive", forced("GetPrimitiveType", _integer(Holder.COMPONENT, "primitive_type_"))
)
_CLASS_OF_CLASS = _reference(Holder.CLASS, "klass_")
_IS_CLASS_CLASS = _template("IsClassClass", _CLASS_OF_CLASS, _reference(Holder.CLASS_CLASS, "klass_"))
_AS_CLASS = _template("AsClass", assertions=[GET_CLASS, _CLASS_OF_CLASS, GET_CLASS])
_AS_OBJECT_ARRAY = _template(
    "AsObjectArray", assertions=[GET_CLASS, _IS_ARRAY_CLASS, GET_CLASS, _GET_COMPONENT_TYPE, _IS_PRIMITIVE]
)
_ELEMENTS = (_AS_OBJECT_ARRAY, GET_LENGTH, VISIT_SLOTS)
_SUM_OF_REFERENCE_COUNTS = (
    _status(Holder.ANCESTORS),
    _integer(Holder.ANCESTORS, "num_reference_instance_fields_"),
    _status(Holder.ANCESTORS),
    _reference(Holder.ANCESTORS, "super_class_"),
)


def _is_object_array_class(kind: Kind) -> Accessor:
    rest = (_GET_COMPONENT_TYPE, _IS_PRIMITIVE) if kind in _ARRAYS else ()
    return _template("IsObjectArrayClass", _GET_COMPONENT_TYPE, *rest)


def _cast(name: str, test: Step) -> Accessor:
    return _template(name, assertions=[GET_CLASS, test])


def _tests_without_flags(kind: Kind) -> Steps:
    """The scan before the flags, once the object's class is loaded and marked."""
    yield _GET_JAVA_LANG_CLASS
    if kind is Kind.CLASS:
        yield from (_AS_CLASS, *_FIELDS)
        return
    is_string_class = forced("IsStringClass", forced("GetField32", _ACCESS_FLAGS))
    is_loader_class = forced("IsClassLoaderClass", forced("GetField32", _ACCESS_FLAGS))
    yield _IS_ARRAY_CLASS
    if kind not in _ARRAYS:
        yield is_string_class
    if kind in (*_ARRAYS, Kind.STRING):
        yield _is_object_array_class(kind)
        yield from _ELEMENTS if kind is Kind.OBJECT_ARRAY else ()
        return
    yield is_loader_class
    if kind is Kind.CLASS_LOADER:
        yield from (_cast("AsClassLoader", is_loader_class), *_FIELDS)
        return
    is_reference_class = _template("IsTypeOfReferenceClass", _GET_ACCESS_FLAGS)
    yield from (_asserting(_IS_CLASS_CLASS, _IS_ARRAY_CLASS, is_string_class), *_FIELDS, is_reference_class)
    if kind in REFERENCE_KINDS:
        yield _cast("AsReference", is_reference_class)


def _tests_with_flags(kind: Kind) -> Steps:
    yield GET_CLASS_FLAGS
    if kind in WITHOUT_REFERENCES:
        walk = () if kind is Kind.STRING else _SUM_OF_REFERENCE_COUNTS
        yield _asserting(_IS_CLASS_CLASS, _is_object_array_class(kind), GET_CLASS_FLAGS, *walk)
        return
    if kind in (Kind.NORMAL, Kind.DEX_CACHE):
        is_variable_size = _asserting(_IS_CLASS_CLASS, _IS_ARRAY_CLASS, GET_CLASS_FLAGS)
        yield from (is_variable_size, *_FIELDS, _asserting(_IS_CLASS_CLASS))
        return
    yield _asserting(GET_CLASS_FLAGS)
    if kind is Kind.CLASS:
        yield from (_asserting(_IS_CLASS_CLASS), _AS_CLASS, *_FIELDS)
    elif kind is Kind.OBJECT_ARRAY:
        yield from (_asserting(_is_object_array_class(kind)), *_ELEMENTS)
    elif kind is Kind.CLASS_LOADER:
        yield from (_cast("AsClassLoader", GET_CLASS_FLAGS), *_FIELDS)
    else:
        yield from (*_FIELDS, _cast("AsReference", GET_CLASS_FLAGS))


def _size_of(kind: Kind, get_flags: Step) -> Accessor:
    """Object::SizeOf up to Android 16, which asks in turn for an array, a class and a string."""
    steps: list[Step] = [GET_CLASS, _GET_COMPONENT_TYPE]
    if kind in _ARRAYS:
        return Accessor(SIZE_OF, [*steps, GET_CLASS, _GET_COMPONENT_TYPE, _IS_PRIMITIVE, GET_LENGTH])
    steps += GET_CLASS, _CLASS_OF_CLASS
    if kind is Kind.CLASS:
        return Accessor(SIZE_OF, [*steps, _CLASS_SIZE])
    # A string's count also says whether it is compressed.
    size = (_COUNT, _COUNT) if kind is Kind.STRING else (GET_CLASS, _OBJECT_SIZE)
    return Accessor(SIZE_OF, [*steps, GET_CLASS, get_flags, *size])


def _mark_sweep(kind: Kind, tests: Steps, _get_flags: Step) -> Steps:
    return GET_CLASS, VISIT_CLASS, *tests


def _concurrent_copying(kind: Kind, tests: Steps, get_flags: Step) -> Steps:
    """ProcessMarkStackRef, for an object that stays. It also looks for a referent, and counts live bytes."""
    is_reference = (GET_CLASS, get_flags, *[get_flags] * (kind in REFERENCE_KINDS))
    return VISIT_CLASS, GET_CLASS, *tests, *is_reference, _size_of(kind, get_flags)


def _mark_compact(kind: Kind, tests: Steps, get_flags: Step) -> Steps:
    return _size_of(kind, get_flags), VISIT_CLASS, GET_CLASS, *tests


def _today(kind: Kind) -> Steps:
    """MarkCompact::ScanObject, which lets the flags say how to take the size."""
    is_variable_size = (_CLASS_OF_CLASS, _COMPONENT_TYPE, GET_CLASS_FLAGS)
    is_object_array_class = (_COMPONENT_TYPE, _IS_PRIMITIVE) if kind in _ARRAYS else (_COMPONENT_TYPE,)
    is_instantiable = (_integer(Holder.CLASS, "primitive_type_"), *[_GET_ACCESS_FLAGS] * 2, _COMPONENT_TYPE)
    sizing: dict[Kind, Steps] = {
        **dict.fromkeys(_ARRAYS, (_asserting(GET_CLASS, _COMPONENT_TYPE), GET_LENGTH)),
        Kind.CLASS: (_asserting(GET_CLASS, _CLASS_OF_CLASS), _CLASS_SIZE),
        Kind.STRING: (_asserting(GET_CLASS, GET_CLASS_FLAGS), _COUNT),
    }
    fixed = _template("GetObjectSize", _OBJECT_SIZE, assertions=is_variable_size)
    yield from (GET_CLASS, GET_CLASS_FLAGS, Accessor(SIZE_OF, sizing.get(kind, [fixed])))
    yield from (VISIT_CLASS, GET_CLASS, GET_CLASS_FLAGS)
    if kind in WITHOUT_REFERENCES:
        walk = () if kind is Kind.STRING else _SUM_OF_REFERENCE_COUNTS
        yield _asserting(_CLASS_OF_CLASS, *is_object_array_class, GET_CLASS_FLAGS, *walk)
        return
    yield _asserting(GET_CLASS_FLAGS)
    if kind is Kind.OBJECT_ARRAY:
        yield _asserting(
            *is_object_array_class, GET_CLASS, _COMPONENT_TYPE, GET_CLASS, *is_object_array_class
        )
        yield from (GET_LENGTH, VISIT_SLOTS)
        return
    yield from _FIELDS
    checks: dict[Kind, Steps] = {
        Kind.NORMAL: (*is_variable_size, _CLASS_OF_CLASS, GET_CLASS_FLAGS, GET_CLASS_FLAGS, _COMPONENT_TYPE),
        Kind.CLASS: (_CLASS_OF_CLASS, GET_CLASS, _CLASS_OF_CLASS),
        **dict.fromkeys(REFERENCE_KINDS, (GET_CLASS, GET_CLASS_FLAGS)),
    }
    yield _asserting(*is_instantiable, *checks.get(kind, (GET_CLASS_FLAGS, GET_CLASS, GET_CLASS_FLAGS)))


_SCANS = {Collector.CMS: _mark_sweep, Collector.CC: _concurrent_copying, Collector.CMC: _mark_compact}


def _scanner(name: str, collector: Collector, steps_of: Callable[[Kind], Steps], word: Word) -> Scanner:
    cases = tuple(Case((kind,), tuple(steps_of(kind))) for kind in KINDS.values())
    return Scanner(name, cases, word, MARK_SWEEP_QUEUE * (collector is Collector.CMS), collector)


def _without_flags(name: str, collector: Collector) -> Scanner:
    scan, get_flags = _SCANS[collector], forced("GetField32", _ACCESS_FLAGS)
    return _scanner(
        name, collector, lambda kind: scan(kind, _tests_without_flags(kind), get_flags), _ACCESS_FLAGS
    )


def _with_flags(name: str, collector: Collector) -> Scanner:
    scan = _SCANS[collector]
    return _scanner(
        name, collector, lambda kind: scan(kind, _tests_with_flags(kind), GET_CLASS_FLAGS), _CLASS_FLAGS
    )


BEFORE, AFTER = _without_flags("before", Collector.CMS), _with_flags("after", Collector.CMS)
CC_BEFORE, CC = _without_flags("cc-before", Collector.CC), _with_flags("cc", Collector.CC)
CMC_BEFORE, CMC = _without_flags("cmc-before", Collector.CMC), _with_flags("cmc", Collector.CMC)
TODAY = _scanner("today", Collector.CMC, _today, _CLASS_FLAGS)
SHIPPED = {
    scanner.name: scanner
    for scanner in (
        TODAY,
        replace(AFTER, name="cms"),
        CC,
        CMC,
        replace(BEFORE, name="cms-before"),
        CC_BEFORE,
        CMC_BEFORE,
    )
}

KINDS_BY_FLAG = {
    "normal": (Kind.NORMAL,),
    "no_reference_fields": WITHOUT_REFERENCES,
    "string": (Kind.STRING,),
    "object_array": (Kind.OBJECT_ARRAY,),
    "class": (Kind.CLASS,),
    "class_loader": (Kind.CLASS_LOADER,),
    "dex_cache": (Kind.DEX_CACHE,),
    "reference": REFERENCE_KINDS,
}


def with_only(collector: Collector, flag: str) -> Scanner:
    """The scanner if there were just this flag: every other object loads the word, then tests as before."""

    def steps_of(kind: Kind) -> Steps:
        has_flag = kind in KINDS_BY_FLAG[flag]
        tests = _tests_with_flags(kind) if has_flag else (GET_CLASS_FLAGS, *_tests_without_flags(kind))
        return _SCANS[collector](kind, tests, GET_CLASS_FLAGS)

    return _scanner(flag, collector, steps_of, _ACCESS_FLAGS)
