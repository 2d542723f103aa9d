"""A dump as one Python object per heap object."""

from functools import cached_property
from io import BytesIO

from artdump_parsers.hprof.records import ANDROID_VERSION, SubTag, records_for
from artdump_parsers.model.value_types import (
    PRIMITIVE_BY_NAME,
    PRIMITIVE_CLASS_NAMES,
    PRIMITIVE_WIDTHS,
    ValueType,
)

KIND_OF_CLASS = {
    "java.lang.Class": "class",
    "java.lang.String": "string",
    "java.lang.DexCache": "dex_cache",
}
KIND_OF_FAMILY = {
    "java.lang.ClassLoader": "class_loader",
    "java.lang.ref.SoftReference": "soft_reference",
    "java.lang.ref.WeakReference": "weak_reference",
    "java.lang.ref.FinalizerReference": "finalizer_reference",
    "java.lang.ref.FinalReference": "finalizer_reference",
    "java.lang.ref.PhantomReference": "phantom_reference",
}

# A field is known by its declaring class and its name, since a subclass may reuse the name.
CLASS_POINTER = ("java.lang.Object", "shadow$_klass_")
REFERENT = ("java.lang.ref.Reference", "referent")
STRING_VALUE = ("java.lang.String", "value")
INTERNAL_OBJECTS = {
    ("java.lang.ClassLoader", "runtimeInternalObjects"),
    ("java.lang.DexCache", "runtimeInternalObjects"),
}
OVERHEAD_STATICS = ("$staticOverhead", "$classOverhead")
PSEUDO_PREFIX = "$class$"

PRIMITIVE_ARRAYS = (SubTag.PRIMITIVE_ARRAY_DUMP, SubTag.PRIMITIVE_ARRAY_NODATA)
WIDTHS = PRIMITIVE_WIDTHS | {ValueType.OBJECT: 4}  # in ART's heap, whatever the id size


def round_up(number, multiple):
    return (number + multiple - 1) // multiple * multiple


class NaiveClass:
    """`id` is 0 for a class that has instances but no class object in the dump."""

    def __init__(self, class_id, name):
        self.id = class_id
        self.name = name
        self.kind = None  # of its instances
        self.super = None
        self.loader = 0
        self.instance_size = 0
        self.fields = []  # its own, as (name, type)
        self.reference_fields = []  # the names of those that hold a reference in the VM
        self.statics = []  # (name, type, value), the pseudo ones included

    def chain(self):
        """This class, then its superclasses."""
        return [self] + (self.super.chain() if self.super else [])

    def static(self, wanted):
        return next((value for name, _, value in self.statics if name == wanted), None)

    def reference_statics(self):
        return [
            value
            for name, value_type, value in self.statics
            if value_type == ValueType.OBJECT
            and name not in OVERHEAD_STATICS
            and not name.startswith(PSEUDO_PREFIX)
        ]


class NaiveObject:
    def __init__(self, record, cls):
        self.id = record.id
        self.cls = cls
        self.space = record.space
        self.size = None
        self.is_measured = False
        self.references = []
        self.internal_count = 0  # how many at the end of `references` are held natively
        self.referent = 0
        self.chained = []  # what the collector's own lists lead on to
        self.numbers = {}  # its primitive fields


class NaiveHeap:
    def __init__(self, plain):
        self.plain = plain
        self.roots = plain.roots
        self.classes = self._read_classes()
        self._absent_classes = {}

        fields = {(cls.name, name) for cls in self.classes.values() for name, _ in cls.fields}
        statics = {name for cls in self.classes.values() for name, _, _ in cls.statics}
        has_pseudo_statics = any(name.startswith(PSEUDO_PREFIX) for name in statics)
        self.inline_strings = CLASS_POINTER in fields
        # The writer that added these also began to list every zygote and image object as a root.
        self.roots_shared_objects = has_pseudo_statics or bool(fields & INTERNAL_OBJECTS)
        # hprof-conv rewrites the version, so the content counts too.
        self.android = (
            plain.version == ANDROID_VERSION
            or self.inline_strings
            or self.roots_shared_objects
            or any(name in statics for name in OVERHEAD_STATICS)
        )

        is_art = any(cls.name == "java.lang.DexCache" for cls in self.classes.values())
        self.omits_class_fields = is_art and not has_pseudo_statics

        self._invented_fields = INTERNAL_OBJECTS | ({STRING_VALUE} if self.inline_strings else set())
        for cls in self.classes.values():
            cls.reference_fields = [
                name
                for name, value_type in cls.fields
                if value_type == ValueType.OBJECT
                and (cls.name, name) != CLASS_POINTER
                and (cls.name, name) not in self._invented_fields
            ]
        for cls in self.classes.values():
            cls.kind = kind_of(cls)

        self._first_named = {cls.name: cls for cls in reversed(self.classes.values())}
        self.invented = set()
        everything = [self._read_object(record) for record in plain.records.values()]
        self.objects = {obj.id: obj for obj in everything if obj.id not in self.invented}
        for obj in self.objects.values():
            obj.size = round_up(obj.size, 8) if self.android and not obj.is_measured else None

    @cached_property
    def _has_class_overhead(self):
        return any(name == "$classOverhead" for each in self.classes.values() for name, _, _ in each.statics)

    def _read_classes(self):
        strings = self.plain.strings
        dumps = [record for record in self.plain.records.values() if record.tag == SubTag.CLASS_DUMP]
        classes = {record.id: NaiveClass(record.id, self.plain.class_names[record.id]) for record in dumps}
        for record in dumps:
            cls = classes[record.id]
            cls.super = classes.get(record.superclass)
            cls.loader = record.loader
            cls.instance_size = record.instance_size
            cls.fields = [(strings[field.name], field.type) for field in record.fields]
            cls.statics = [(strings[static.name], static.type, static.value) for static in record.statics]
        return classes

    def _class_named(self, name):
        return self._first_named.get(name) or self._absent_class(name)

    def _absent_class(self, name):
        if name not in self._absent_classes:
            cls = self._absent_classes[name] = NaiveClass(0, name)
            cls.kind = kind_of(cls)
        return self._absent_classes[name]

    def _claim(self, array_id):
        """Note an array as invented, and return its record unless the dump lacks it."""
        record = self.plain.records.get(array_id)
        if record is None or record.tag not in (SubTag.OBJECT_ARRAY_DUMP, *PRIMITIVE_ARRAYS):
            return None
        self.invented.add(array_id)
        return record

    def _read_object(self, record):
        if record.tag == SubTag.CLASS_DUMP:
            return self._read_class_object(record)
        if record.tag == SubTag.INSTANCE_DUMP:
            return self._read_instance(record)
        if record.tag == SubTag.OBJECT_ARRAY_DUMP:
            return self._read_object_array(record)
        return self._read_primitive_array(record)

    def _read_primitive_array(self, record):
        obj = NaiveObject(record, self._class_named(ValueType(record.type).java_name + "[]"))
        width = WIDTHS[record.type]
        obj.size = (16 if width == 8 else 12) + width * record.count
        return obj

    def _read_object_array(self, record):
        cls = self.classes.get(record.class_id)
        if cls is None:
            cls = self._absent_class(self.plain.class_names.get(record.class_id, "java.lang.Object[]"))
        obj = NaiveObject(record, cls)
        obj.references = list(record.elements)
        obj.size = 12 + 4 * record.count
        return obj

    def _read_instance(self, record):
        obj = NaiveObject(record, self.classes[record.class_id])
        obj.size = obj.cls.instance_size
        parsers = records_for(self.plain.id_size).values
        data = BytesIO(record.data)
        internal = []
        for cls in obj.cls.chain():
            own = []
            for name, value_type in cls.fields:
                value = parsers[value_type].parse_stream(data)
                field = (cls.name, name)
                if value_type != ValueType.OBJECT or field == CLASS_POINTER:
                    obj.numbers[name] = value
                    continue
                if field == REFERENT and obj.cls.kind.endswith("_reference"):
                    obj.referent = value
                elif field in INTERNAL_OBJECTS:
                    array = self._claim(value)
                    internal = list(array.elements) if array else []
                elif field == STRING_VALUE and self.inline_strings:
                    array = self._claim(value)
                    obj.size = 16 + (array.count * WIDTHS[array.type] if array else 0)
                else:
                    own.append(value)
                    if cls.name == "java.lang.ref.Reference" and name in ("discovered", "pendingNext"):
                        obj.chained.append(value)
            # The data starts with the subclass, the visit with the superclass.
            obj.references = own + obj.references
        obj.references += internal
        obj.internal_count = len(internal)
        return obj

    def _read_class_object(self, record):
        obj = NaiveObject(record, self._class_named("java.lang.Class"))
        cls = self.classes[record.id]
        overhead = 0
        for name, value_type, value in cls.statics:
            if name in OVERHEAD_STATICS and value_type == ValueType.OBJECT:
                array = self._claim(value)
                overhead += array.count if array else 0
        stored_size = cls.static("$class$classSize")
        obj.size = obj.cls.instance_size + overhead if stored_size is None else stored_size
        # Only addresses show how large ART 5 and 6 made it.
        obj.is_measured = stored_size is None and not self._has_class_overhead

        pseudo = [static for static in cls.statics if static[0].startswith(PSEUDO_PREFIX)]
        if pseudo:
            obj.references = [
                value
                for name, value_type, value in pseudo
                if value_type == ValueType.OBJECT and name != "$class$shadow$_klass_"
            ]
        elif self.android:
            obj.references = [record.loader, record.superclass]
        else:
            obj.references = [record.loader, record.protection_domain, record.signers, record.superclass]
        obj.references += cls.reference_statics()
        return obj


def kind_of(cls):
    if cls.name in KIND_OF_CLASS:
        return KIND_OF_CLASS[cls.name]
    if cls.name.endswith("[]"):
        return "primitive_array" if cls.name.removesuffix("[]") in PRIMITIVE_BY_NAME else "object_array"
    for ancestor in cls.chain():
        if ancestor.name in KIND_OF_FAMILY:
            return KIND_OF_FAMILY[ancestor.name]
    if cls.name in PRIMITIVE_CLASS_NAMES or any(ancestor.reference_fields for ancestor in cls.chain()):
        return "normal"
    return "no_references"
