"""Which references each release lists for an object, and which kind it states for a class."""

from artdump_parsers.model.classes import StatedKind
from dumpbuilder.hprof.class_fields import class_field_values
from dumpbuilder.objects import HeapObject, Instance, JavaClass, ObjectArray, Value

_REFERENCE = "java.lang.ref.Reference"
_RECORD = 0x800
_STATIC_INFO = 0x6000
_WORDS = {
    0x8: StatedKind.OBJECT_ARRAY,
    0x10: StatedKind.CLASS,
    0x20: StatedKind.CLASS_LOADER,
    0x40: StatedKind.DEX_CACHE,
    0x80: StatedKind.SOFT_REFERENCE,
    0x100: StatedKind.WEAK_REFERENCE,
    0x200: StatedKind.FINALIZER_REFERENCE,
    0x400: StatedKind.PHANTOM_REFERENCE,
}


def stated_kind(cls: JavaClass) -> StatedKind:
    """ART compares the whole word, so one with bits that it does not expect has no kind."""
    normal, plain = (0x1, 0x2) if cls.dialect.flag_scheme == "C" else (0x0, 0x1)
    words = _WORDS | {
        normal: StatedKind.NORMAL,
        plain: StatedKind.NO_REFERENCES,
        plain | 0x4: StatedKind.STRING,
    }
    if cls.dialect.since("15"):
        words |= {_RECORD: StatedKind.NORMAL, _RECORD | plain: StatedKind.NO_REFERENCES}
    return words.get(cls.stored_flags & ~_STATIC_INFO, StatedKind.UNKNOWN)


def own_references(cls: JavaClass) -> list[str]:
    return sorted(name for name, kind in cls.fields.items() if kind == "object")


def field_name(declarer: JavaClass, name: str) -> str:
    return f"java.lang.Object {declarer.name}.{name}"


def names_references(cls: JavaClass) -> bool:
    """Whether instances name their references, rather than leave that to their type."""
    dialect = cls.dialect
    if not dialect.since("12") or cls.flags & _RECORD:
        return True
    if cls.kind == "object_array":
        return dialect.flag_scheme != "A"
    if cls.kind.endswith("_reference"):
        return not dialect.since("13" if cls.kind == "phantom_reference" else "15")
    return cls.kind != "normal"


def listed_references(item: HeapObject) -> list[tuple[str, Value]]:
    """Each with its name. Named ones come in memory order, as the collector visits them."""
    cls = item.cls
    listed: list[tuple[str, Value]] = []
    if not cls.dialect.since("12"):
        listed.append(("java.lang.Class java.lang.Object.shadow$_klass_", cls))
    if isinstance(item, ObjectArray):
        listed += [("", element) for element in item.elements]
    elif isinstance(item, JavaClass):
        values = class_field_values(item)
        listed += [(field_name(cls, name), values.get(name)) for name in own_references(cls)]
        statics = sorted(name for name, kind in item.statics.types.items() if kind == "object")
        listed += [(field_name(item, name), item.statics[name]) for name in statics]
    elif isinstance(item, Instance):
        is_named = names_references(cls)
        listed += [
            (field_name(declarer, name), item.slots[declarer][name])
            for declarer in list(cls.lineage())[:: -1 if is_named else 1]
            for name in own_references(declarer)
            if not (is_named and (declarer.name, name) == (_REFERENCE, "referent"))
        ]
    return listed
