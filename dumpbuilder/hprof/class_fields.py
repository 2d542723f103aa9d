"""The values of java.lang.Class's own fields, which dumps list as `$class$` statics from Android 8.1."""

from dumpbuilder.layout import PRIMITIVES, WIDTHS, round_up
from dumpbuilder.objects import JavaClass, Value

_PUBLIC, _FINAL, _INTERFACE, _ABSTRACT = 0x1, 0x10, 0x200, 0x400
_NO_DEX_INDEX = 0xFFFF
_NO_FAST_PATH = 0xFFFFFFFF
_NATIVE_MEMORY = 0x71000000


def class_field_values(cls: JavaClass) -> dict[str, Value]:
    """For every layout at once: the caller picks the fields that its release has. The others are zero."""
    has_dex_entry = not (cls.primitive or cls.component)
    fixed_size = has_dex_entry and cls.kind not in ("string", "class")
    native = _NATIVE_MEMORY if has_dex_entry else 0
    return {
        "accessFlags": _access_flags(cls),
        "classFlags": cls.stored_flags,
        "classLoader": cls.loader,
        "classSize": cls.class_size,
        "componentType": cls.component,
        "copiedMethodsOffset": cls.virtual_methods,
        "dexCache": cls.dex_cache,
        "dexClassDefIndex": 0 if has_dex_entry else _NO_DEX_INDEX,
        "dexTypeIndex": 0 if has_dex_entry else _NO_DEX_INDEX,
        "fields": native if cls.fields or cls.statics.types else 0,
        "iFields": native if cls.fields else 0,
        "methods": native,
        # Object's one reference is the class pointer.
        "numReferenceInstanceFields": len(cls.own_reference_offsets) + (cls.name == "java.lang.Object"),
        "numReferenceStaticFields": list(cls.statics.types.values()).count("object"),
        "objectSize": cls.object_size if fixed_size else 0,
        "objectSizeAllocFastPath": (
            round_up(cls.object_size) if fixed_size and not cls.interface else _NO_FAST_PATH
        ),
        "primitiveType": _primitive_type(cls),
        "referenceInstanceOffsets": cls.reference_bitmap,
        "sFields": native if cls.statics.types else 0,
        "status": _initialized_status(cls),
        "superClass": cls.superclass,
        "shadow$_klass_": cls.cls,
        "shadow$_monitor_": cls.monitor,
    }


def _access_flags(cls: JavaClass) -> int:
    # The runtime calls array and primitive classes both abstract and final.
    abstract = not cls.instantiable or cls.component is not None
    return _PUBLIC | _FINAL * cls.final | _INTERFACE * cls.interface | _ABSTRACT * abstract


def _primitive_type(cls: JavaClass) -> int:
    if cls.value_type == "void":
        return len(PRIMITIVES) + 1
    number = PRIMITIVES.index(cls.name) + 1 if cls.primitive else 0
    return (WIDTHS[cls.value_type].bit_length() - 1) << 16 | number


def _initialized_status(cls: JavaClass) -> int:
    if cls.dialect.since("11"):
        return 15 << 28
    return 14 << 28 if cls.dialect.since("9") else 11
