"""ART's own scanners, from its source: on each side of commit 52a7f5caeb, and as of March 2026.

What ART marks ALWAYS_INLINE is `_forced` here, since that macro is empty when assertions are on. The rest
it leaves to the compiler, so their rules are this model's choice.
"""

from collections.abc import Callable

from artdump.collector.scanning.accessors import Access, Accessor, Action, Holder, Inline, Step, Steps, Word
from artdump.collector.scanning.scanner import KINDS, WITHOUT_REFERENCES, Case, Scanner
from artdump.flags.kinds import REFERENCE_KINDS, Kind

_ARRAYS = (Kind.PRIMITIVE_ARRAY, Kind.OBJECT_ARRAY)


def _forced(name: str, *steps: Step, assertions: Steps = ()) -> Accessor:
    return Accessor(name, steps, inline=Inline.IF_NO_ASSERTIONS, assertions=assertions)


def _template(name: str, *steps: Step, assertions: Steps = ()) -> Accessor:
    rule = Inline.IF_ALL_CONSTANT
    return Accessor(name, steps, inline=rule, arguments=["kVerifyFlags"], assertions=assertions)


def _asserting(*steps: Step) -> Accessor:
    return Accessor("DCHECK", assertions=steps)


def _integer(holder: Holder, member: str, access: Access = Access.RELAXED) -> Accessor:
    return _forced("GetField32", Word(holder, member, access))


def _reference(holder: Holder, member: str, access: Access = Access.PLAIN) -> Accessor:
    return _forced("GetFieldObject", Word(holder, member, access))


def _status(holder: Holder) -> Accessor:
    return _template("GetStatus", _integer(holder, "status_", Access.VOLATILE))


_ACCESS_FLAGS = Word(Holder.CLASS, "access_flags_")
_CLASS_FLAGS = Word(Holder.CLASS, "class_flags_")
_CLASS_ROOT = Word(Holder.GLOBAL, "java_lang_Class_", Access.PLAIN)

VISIT_SLOTS = Action.VISIT_SLOTS
VISIT_CLASS = _forced("MarkObjectVisitor", _reference(Holder.OBJECT, "klass_"), Action.MARK_CLASS)
GET_CLASS = _forced("GetClass", _reference(Holder.OBJECT, "klass_"))
GET_CLASS_FLAGS = _forced("GetClassFlags", _forced("GetField32", _CLASS_FLAGS))
GET_LENGTH = _forced("GetLength", _integer(Holder.OBJECT, "length_"))
GET_REFERENCE_OFFSETS = _forced(
    "GetReferenceInstanceOffsets",
    _integer(Holder.CLASS, "reference_instance_offsets_"),
    assertions=[_status(Holder.CLASS)],
)

_FIELDS = (GET_REFERENCE_OFFSETS, VISIT_SLOTS)
_GET_JAVA_LANG_CLASS = Accessor("GetJavaLangClass", [_CLASS_ROOT], assertions=[_CLASS_ROOT])
_GET_ACCESS_FLAGS = _forced(
    "GetAccessFlags", _forced("GetField32", _ACCESS_FLAGS), assertions=[_status(Holder.CLASS)]
)
_GET_COMPONENT_TYPE = _template("GetComponentType", _reference(Holder.CLASS, "component_type_"))
_IS_ARRAY_CLASS = _template("IsArrayClass", _GET_COMPONENT_TYPE)
_IS_PRIMITIVE = _template(
    "IsPrimitive", _forced("GetPrimitiveType", _integer(Holder.COMPONENT, "primitive_type_"))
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
    is_string_class = _forced("IsStringClass", _forced("GetField32", _ACCESS_FLAGS))
    is_loader_class = _forced("IsClassLoaderClass", _forced("GetField32", _ACCESS_FLAGS))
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


def _before(kind: Kind) -> Steps:
    return GET_CLASS, VISIT_CLASS, *_tests_without_flags(kind)


def _after(kind: Kind) -> Steps:
    yield from (GET_CLASS, VISIT_CLASS, GET_CLASS_FLAGS)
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


def _today(kind: Kind) -> Steps:
    """MarkCompact::ScanObject, which takes the object's size and then visits its references."""
    # References have become relaxed atomics, so no load of one is merged.
    class_pointer = _reference(Holder.OBJECT, "klass_", Access.RELAXED)
    get_class = _forced("GetClass", class_pointer)
    component = _reference(Holder.CLASS, "component_type_", Access.RELAXED)
    class_of_class = _reference(Holder.CLASS, "klass_", Access.RELAXED)
    is_variable_size = (class_of_class, component, GET_CLASS_FLAGS)
    is_object_array_class = (component, _IS_PRIMITIVE) if kind in _ARRAYS else (component,)
    is_instantiable = (_integer(Holder.CLASS, "primitive_type_"), *[_GET_ACCESS_FLAGS] * 2, component)

    yield from (get_class, GET_CLASS_FLAGS)
    if kind in _ARRAYS:
        yield from (_asserting(get_class, component), GET_LENGTH)
    elif kind is Kind.CLASS:
        yield from (_asserting(get_class, class_of_class), _integer(Holder.OBJECT, "class_size_"))
    elif kind is Kind.STRING:
        yield from (_asserting(get_class, GET_CLASS_FLAGS), _integer(Holder.OBJECT, "count_"))
    else:
        yield _template("GetObjectSize", _integer(Holder.CLASS, "object_size_"), assertions=is_variable_size)

    yield from (_forced("RefFieldsVisitor", class_pointer, Action.MARK_CLASS), get_class, GET_CLASS_FLAGS)
    if kind in WITHOUT_REFERENCES:
        walk = () if kind is Kind.STRING else _SUM_OF_REFERENCE_COUNTS
        yield _asserting(class_of_class, *is_object_array_class, GET_CLASS_FLAGS, *walk)
        return
    yield _asserting(GET_CLASS_FLAGS)
    if kind is Kind.OBJECT_ARRAY:
        yield _asserting(*is_object_array_class, get_class, component, get_class, *is_object_array_class)
        yield from (GET_LENGTH, VISIT_SLOTS)
        return
    yield from _FIELDS
    checks: dict[Kind, Steps] = {
        Kind.NORMAL: (*is_variable_size, class_of_class, GET_CLASS_FLAGS, GET_CLASS_FLAGS, component),
        Kind.CLASS: (class_of_class, get_class, class_of_class),
        **dict.fromkeys(REFERENCE_KINDS, (get_class, GET_CLASS_FLAGS)),
    }
    yield _asserting(*is_instantiable, *checks.get(kind, (GET_CLASS_FLAGS, get_class, GET_CLASS_FLAGS)))


def _cases(steps_of: Callable[[Kind], Steps]) -> tuple[Case, ...]:
    return tuple(Case((kind,), tuple(steps_of(kind))) for kind in KINDS.values())


BEFORE = Scanner("before", _cases(_before), _ACCESS_FLAGS)
AFTER = Scanner("after", _cases(_after), _CLASS_FLAGS)
TODAY = Scanner("today", _cases(_today), _CLASS_FLAGS).prefetching(False)
SHIPPED = {scanner.name: scanner for scanner in (BEFORE, AFTER, TODAY)}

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


def with_only(flag: str) -> Scanner:
    """The scanner if there were just this flag: every other object loads the word, then tests as before."""

    def steps_of(kind: Kind) -> Steps:
        if kind in KINDS_BY_FLAG[flag]:
            return _after(kind)
        return GET_CLASS, VISIT_CLASS, GET_CLASS_FLAGS, *_tests_without_flags(kind)

    return Scanner(flag, _cases(steps_of), _ACCESS_FLAGS)
