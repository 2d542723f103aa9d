"""The class linker's rule for a class's flags, one class at a time."""

from dumpbuilder.layout import WIDTHS
from dumpbuilder.objects import JavaClass

_EXACT_KINDS = {"java.lang.Class": "class", "java.lang.String": "string", "java.lang.DexCache": "dex_cache"}

_INHERITED_KINDS = {
    "java.lang.ClassLoader": "class_loader",
    "java.lang.ref.SoftReference": "soft_reference",
    "java.lang.ref.WeakReference": "weak_reference",
    "java.lang.ref.FinalizerReference": "finalizer_reference",
    "java.lang.ref.FinalReference": "finalizer_reference",
    "java.lang.ref.PhantomReference": "phantom_reference",
}

_SCHEME_A = {
    "normal": 0,
    "no_references": 0x1,
    "primitive_array": 0x1,
    "string": 0x5,
    "object_array": 0x8,
    "class": 0x10,
    "class_loader": 0x20,
    "dex_cache": 0x40,
    "soft_reference": 0x80,
    "weak_reference": 0x100,
    "finalizer_reference": 0x200,
    "phantom_reference": 0x400,
}
_SCHEME_2015 = _SCHEME_A | {
    "dex_cache": 0,
    "soft_reference": 0x40,
    "weak_reference": 0x80,
    "finalizer_reference": 0x100,
    "phantom_reference": 0x200,
}
_SCHEME_B = _SCHEME_A | {"primitive_array": 0x1001}
_SCHEME_C = _SCHEME_A | {"no_references": 0x2, "string": 0x6, "primitive_array": 0x1002}
_SCHEMES = {"2015": _SCHEME_2015, "A": _SCHEME_A, "B": _SCHEME_B, "C": _SCHEME_C}

_NORMAL_IN_C = 0x1
_RECORD = 0x800
_HAS_STATIC_REFERENCES = 0x2000
_HAS_EMBEDDED_VTABLE = 0x4000
_ELEMENT_SHIFT_POSITION = 30


def kind_of(cls: JavaClass) -> str:
    """How the collector treats the class's instances."""
    if cls.primitive:
        return "normal"  # Never linked, so no rule ever runs on it.
    if cls.component:
        return "primitive_array" if cls.component.primitive else "object_array"
    if cls.loader is None and (kind := _EXACT_KINDS.get(cls.name) or _INHERITED_KINDS.get(cls.name)):
        return kind
    inherited = cls.superclass.kind if cls.superclass else "no_references"
    if inherited in _INHERITED_KINDS.values():
        return inherited
    plain = inherited == "no_references" and "object" not in cls.fields.values()
    return "no_references" if plain else "normal"


def flags_of(cls: JavaClass) -> int:
    scheme = cls.dialect.flag_scheme
    flags = _SCHEMES[scheme][cls.kind]
    if cls.dialect.since("14") and cls.final and cls.superclass and cls.superclass.name == "java.lang.Record":
        flags |= _RECORD
    if scheme == "C" and cls.instantiable:
        flags = (flags or _NORMAL_IN_C) | _HAS_EMBEDDED_VTABLE
    if scheme == "C" and "object" in cls.statics.types.values():
        flags |= _HAS_STATIC_REFERENCES
    if scheme in ("B", "C") and cls.component:
        flags |= (WIDTHS[cls.component.value_type].bit_length() - 1) << _ELEMENT_SHIFT_POSITION
    return flags
