"""What a dump lists for a class: its name, size, fields and statics, with all that the writer makes up."""

from typing import NamedTuple

from dumpbuilder import layout
from dumpbuilder.hprof.class_fields import class_field_values
from dumpbuilder.objects import JavaClass, Value

INTERNAL_OBJECTS = "runtimeInternalObjects"
SHADOW_FIELDS = {"shadow$_klass_": "object", "shadow$_monitor_": "int"}

_DESCRIPTORS = dict(zip(layout.PRIMITIVES, "ZBCSIJFD", strict=True))
_ART_STATIC_OVERHEAD = 8
_SMALL_OVERHEADS = {0: (), 1: ("byte",), 2: ("short",), 3: ("short", "byte"), 4: ("int",)}


class Static(NamedTuple):
    name: str
    type: str
    value: Value


def listed_name(cls: JavaClass) -> str:
    if not cls.dialect.is_jvm:
        return cls.name
    return _descriptor(cls) if cls.component else cls.name.replace(".", "/")


def listed_fields(cls: JavaClass) -> dict[str, str]:
    """The class's own instance fields, in the order of the dump."""
    dialect = cls.dialect
    if dialect.is_jvm:
        return cls.fields
    if not dialect.since("5.1"):
        return {name: cls.fields[name] for name in sorted(cls.fields, key=cls.placement.offsets.__getitem__)}
    fields = dict(sorted(cls.fields.items()))
    if cls.name == "java.lang.Object" and dialect.since("6"):
        fields |= SHADOW_FIELDS
    if cls.kind == "string" and dialect.inline_strings:
        fields["value"] = "object"
    if lists_internal_objects(cls):
        fields[INTERNAL_OBJECTS] = "object"
    return fields


def lists_internal_objects(cls: JavaClass) -> bool:
    holders = ("java.lang.ClassLoader", "java.lang.DexCache")
    return cls.dialect.since("8.1") and cls.name in holders and cls.loader is None


def listed_instance_size(cls: JavaClass, id_size: int) -> int:
    dialect = cls.dialect
    if dialect.is_jvm:
        types = [type_name for declarer in cls.lineage() for type_name in declarer.fields.values()]
        return sum(id_size if type_name == "object" else layout.WIDTHS[type_name] for type_name in types)
    if cls.component:
        # ART commit c295d71a56.
        return layout.array_header(dialect, cls.component.value_type) if dialect.since("15-qpr2") else 0
    if cls.kind == "class":
        return 0 if dialect.since("8.1") else layout.class_struct_size(dialect)
    return 0 if cls.primitive else cls.object_size


def overhead_id(cls: JavaClass) -> int:
    return cls.id | 1


def listed_statics(cls: JavaClass) -> tuple[list[Static], int]:
    """The statics, and the length of the overhead array that the first one holds; 0 if there is none."""
    dialect = cls.dialect
    types = cls.statics.types
    real = [
        Static(name, types[name], cls.statics[name]) for name in (types if dialect.is_jvm else sorted(types))
    ]
    if dialect.is_jvm:
        return real, 0
    if dialect.since("8.1"):
        overhead, length = _overhead_without_statics(cls)
        return overhead + _class_statics(cls) + real, length
    if dialect.since("2015-before"):
        name, length = "$classOverhead", cls.class_size - layout.class_struct_size(dialect)
    else:
        each = layout.DALVIK_STATIC_FIELD if dialect.is_dalvik else _ART_STATIC_OVERHEAD
        name, length = "$staticOverhead", each * len(real)
    return ([Static(name, "object", overhead_id(cls)), *real] if length else real), length


def _overhead_without_statics(cls: JavaClass) -> tuple[list[Static], int]:
    static_bytes = sum(layout.WIDTHS[type_name] for type_name in cls.statics.types.values())
    overhead = cls.class_size - layout.class_struct_size(cls.dialect) - static_bytes
    if overhead in _SMALL_OVERHEADS:
        named = zip(("$classOverhead", "$classOverhead2"), _SMALL_OVERHEADS[overhead], strict=False)
        return [Static(name, type_name, 0) for name, type_name in named], 0
    # The reference to the array stands for four of the bytes.
    return [Static("$classOverhead", "object", overhead_id(cls))], overhead - layout.WIDTHS["object"]


def _class_statics(cls: JavaClass) -> list[Static]:
    values = class_field_values(cls)
    fields = [*sorted(cls.cls.fields.items()), *SHADOW_FIELDS.items()]
    return [Static(f"$class${name}", type_name, values.get(name, 0)) for name, type_name in fields]


def _descriptor(cls: JavaClass) -> str:
    if cls.component:
        return f"[{_descriptor(cls.component)}"
    return _DESCRIPTORS[cls.name] if cls.primitive else f"L{cls.name.replace('.', '/')};"
