"""The sub-records of one object or root."""

from functools import cache

from artdump_parsers.hprof.records import SubTag
from artdump_parsers.model.value_types import ValueType
from dumpbuilder.heap import Heap
from dumpbuilder.hprof import listing
from dumpbuilder.hprof.packing import pack
from dumpbuilder.hprof.raw import RawDump
from dumpbuilder.layout import OBJECT_ALIGNMENT, STRING_HEADER, WIDTHS
from dumpbuilder.objects import (
    HeapObject,
    Instance,
    JavaClass,
    ObjectArray,
    PrimitiveArray,
    Root,
    String,
    Value,
    id_of,
)

TYPE_CODES = {value_type.java_name: value_type for value_type in ValueType}

_NONE = 0xFFFFFFFF


def root_tag(kind: str) -> SubTag:
    return SubTag.UNREACHABLE if kind == "unreachable" else SubTag[f"ROOT_{kind.upper()}"]


class Encoder:
    def __init__(self, heap: Heap, raw: RawDump) -> None:
        self._heap = heap
        self._raw = raw
        self._records = raw.records
        self.empty_trace = 1 if heap.dialect.is_jvm else 0
        # Most statics and fields recur from class to class, and Construct is slow.
        self._static = cache(self._encode_static)
        self._field = cache(self._encode_field)
        self._list_length = cache(self._records.list_length.build)
        self._listed_fields = cache(listing.listed_fields)

    def root(self, root: Root) -> bytes:
        tag = root_tag(root.kind)
        is_jvm = self._heap.dialect.is_jvm
        known = {
            "id": id_of(root.target),
            "thread": root.thread,
            "frame": root.frame % (1 << 32) if root.frame is not None else 0 if is_jvm else _NONE,
            "trace": self.empty_trace if is_jvm else _NONE,
            "reference": 0,
        }
        return self._raw.sub(tag, **{m.name: known[m.name] for m in self._records.heads[tag].subcons})

    def object(self, item: HeapObject) -> bytes:
        """The object's record, along with the arrays that the writer invents for it."""
        match item:
            case JavaClass(primitive=True) if self._heap.dialect.is_jvm:
                mirror = Instance(item.cls)
                mirror.id = item.id
                return self._instance(mirror)
            case JavaClass():
                return self._class(item)
            case Instance():
                return self._instance(item)
            case ObjectArray():
                return self._object_array(item.id, item.cls, [id_of(element) for element in item.elements])
            case PrimitiveArray():
                return self._primitive_array(item.id, item.element_type, item.data)
        raise TypeError(f"cannot write {item!r}")

    def _class(self, cls: JavaClass) -> bytes:
        statics, overhead = listing.listed_statics(cls)
        fields = self._listed_fields(cls)
        length = self._list_length
        head = {
            "id": cls.id,
            "trace": self.empty_trace,
            "superclass": id_of(cls.superclass),
            "loader": id_of(cls.loader),
            "instance_size": listing.listed_instance_size(cls, self._heap.id_size),
        }
        parts = [
            self._primitive_array(listing.overhead_id(cls), "byte", bytes(overhead)) if overhead else b"",
            bytes([SubTag.CLASS_DUMP]),
            pack(self._records.heads[SubTag.CLASS_DUMP], head),
            length(0),  # No runtime lists its constant pool.
            length(len(statics)),
            *(self._static(*static) for static in statics),
            length(len(fields)),
            *(self._field(*field) for field in fields.items()),
        ]
        return b"".join(parts)

    def _instance(self, instance: Instance) -> bytes:
        invented: dict[str, Value] = {"shadow$_klass_": instance.cls, "shadow$_monitor_": instance.monitor}
        companion = b""
        if isinstance(instance, String) and self._heap.dialect.inline_strings:
            # An empty string ends where its characters would start, and the next object may start there.
            array_id = instance.id + (STRING_HEADER if instance.length else OBJECT_ALIGNMENT)
            invented["value"] = array_id
            if instance.compressed:
                companion = self._primitive_array(array_id, "byte", instance.text.encode("ascii"))
            else:
                companion = self._primitive_array(array_id, "char", instance.utf16)
        elif any(map(listing.lists_internal_objects, instance.cls.lineage())):
            array_id = invented[listing.INTERNAL_OBJECTS] = instance.id + OBJECT_ALIGNMENT // 2
            held = sorted({id_of(target) for target in instance.natively_held})
            companion = self._object_array(array_id, self._heap.classes["java.lang.Object[]"], held)
        values = []
        for declarer in instance.cls.lineage():
            for name, type_name in self._listed_fields(declarer).items():
                value = instance.slots[declarer][name] if name in declarer.fields else invented.get(name)
                values.append(self._records.values[TYPE_CODES[type_name]].build(_number(type_name, value)))
        head = {"id": instance.id, "trace": self.empty_trace, "class_id": instance.cls.id}
        return self._raw.sub(SubTag.INSTANCE_DUMP, **head, data=b"".join(values)) + companion

    def _object_array(self, id: int, cls: JavaClass, elements: list[int]) -> bytes:
        tag = SubTag.OBJECT_ARRAY_DUMP
        return self._raw.sub(tag, id=id, trace=self.empty_trace, class_id=cls.id, elements=elements)

    def _primitive_array(self, id: int, element_type: str, data: bytes) -> bytes:
        tag = SubTag.PRIMITIVE_ARRAY_DUMP
        return self._raw.sub(tag, id=id, trace=self.empty_trace, type=TYPE_CODES[element_type], data=data)

    def _encode_static(self, name: str, type_name: str, value: Value) -> bytes:
        # A static is a field's declaration followed by its value.
        encoded = self._records.values[TYPE_CODES[type_name]].build(_number(type_name, value))
        return self._field(name, type_name) + bytes(encoded)

    def _encode_field(self, name: str, type_name: str) -> bytes:
        return pack(self._records.field, {"name": self._raw.string(name), "type": TYPE_CODES[type_name]})


def _number(type_name: str, value: Value) -> int | float:
    """Signed types also take their bit pattern, such as 0x80000008 for an int."""
    if isinstance(value, float):
        return value
    number = id_of(value)
    if type_name in ("byte", "short", "int", "long") and number >> (bits := 8 * WIDTHS[type_name]) - 1 == 1:
        return number - (1 << bits)
    return number
