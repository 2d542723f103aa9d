"""Marks a NaiveHeap as each of ART's collectors would, counting every load on the way."""

from collections import deque
from math import ceil, floor

from artdump_parsers.hprof.records import SubTag
from artdump_parsers.model.value_types import PRIMITIVE_CLASS_NAMES
from tests.reference.naive_heap import INTERNAL_OBJECTS, STRING_VALUE, WIDTHS, round_up

# What a scan loads to find an object's references, before and after class flags:
#   K  the object's class       G  the root for java.lang.Class   C  component type
#   A  access flags             P  the component's primitive type F  class flags
#   R  reference bitmap         L  array length
# ' marks the repeat of a plain load, * that of an atomic one.
WITH_FIELDS = ("K K' G C A A* R A*", "K K' F R")
SEQUENCES = {
    "normal": WITH_FIELDS,
    "no_references": ("K K' G C A A* R A*", "K K' F"),
    "string": ("K K' G C A C'", "K K' F"),
    "primitive_array": ("K K' G C C' C' P", "K K' F"),
    "object_array": ("K K' G C C' C' P L", "K K' F L"),
    "class": ("K K' G R", "K K' F R"),
    "class_loader": ("K K' G C A A* R", "K K' F R"),
    "dex_cache": WITH_FIELDS,
    "soft_reference": WITH_FIELDS,
    "weak_reference": WITH_FIELDS,
    "finalizer_reference": WITH_FIELDS,
    "phantom_reference": WITH_FIELDS,
}
PLAIN_WORDS = {"K", "G", "C"}

# How the later collectors take a size, with X for the word that tells a string: A or F.
#   M  the class's own class    S  a stored size or count
SIZES = {
    "string": "K C K M K X S S",
    "primitive_array": "K C K C P L",
    "object_array": "K C K C P L",
    "class": "K C K M S",
}
FIXED_SIZE = "K C K M K X K S"

COLUMNS = ("objects", "before", "after", "slots", "mark_bits", "tails", "native_roots")
STRENGTHS = ("soft", "weak", "finalizer", "phantom")  # in the order that ART tests for them
VARIABLE_SIZE = {"string", "primitive_array", "object_array", "class"}
CACHE_LENGTHS = (
    "numStrings",
    "numResolvedTypes",
    "numResolvedMethodTypes",
    "numResolvedCallSites",
    "numPreResolvedStrings",
)
HEAP_MEMBERS = {f"java.lang.reflect.Art{each}" for each in ("Method", "Field", "Method[]", "Field[]")}
ACC_INTERFACE = 0x200
ACC_ABSTRACT = 0x400


def mark(heap, collector, collection, clear_soft, **layout):
    """Run one collection. The result has `marked`, `order`, `loads` (all twelve kinds) and `cleared`."""
    marker = Marker(heap, collector, collection, **layout)
    marker.mark_roots()
    marker.mark_from_shared_spaces()
    marker.drain()
    marker.process_references(collector == "cms" if clear_soft is None else clear_soft)
    marker.count_native_roots()
    return marker


def dispatch(collector, kind):
    """Before and after."""
    if collector == "cms":
        return [len(merged(each)) for each in SEQUENCES[kind]]
    # Their references are atomic, so nothing merges.
    more = SIZES.get(kind, FIXED_SIZE)
    if collector == "cc":
        more += " K X X" if kind.endswith("_reference") else " K X"
    return [len(f"{each} {more}".split()) for each in SEQUENCES[kind]]


def merged(sequence):
    """The loads left once a compiler keeps each plain word in a register."""
    loads = []
    for load in sequence.split():
        word = load[0]
        if word not in PLAIN_WORDS or word not in loads:
            loads.append(word)
    return loads


class Marker:
    def __init__(self, heap, collector, collection, class_reference_fields, bitmap_bits, overflow_bitmap):
        self.heap = heap
        self.collector = collector
        self.collection = collection
        self.class_reference_fields = class_reference_fields
        self.bitmap_bits = bitmap_bits
        self.overflow_bitmap = overflow_bitmap
        spaces = {"image"} if (collector, collection) == ("cms", "full") else {"image", "zygote"}
        spaces = set() if collection == "everything" else spaces
        self.immune = {obj.id for obj in heap.objects.values() if obj.space in spaces}
        self.has_immune_image = any(heap.objects[each].space == "image" for each in self.immune)
        self.has_heap_methods = any(
            obj.cls.name == "java.lang.reflect.ArtMethod" for obj in heap.objects.values()
        )
        self.used_queues = set()
        self.scanned_classes = []
        self.stack = []
        self.queues = {strength: [] for strength in STRENGTHS}
        self.marked = set()
        self.order = []
        self.loads = {kind: dict.fromkeys(COLUMNS, 0) for kind in SEQUENCES}
        self.cleared = dict.fromkeys(STRENGTHS, 0)

    def has_mark_bit(self, target):
        return target != 0 and target in self.heap.objects and target not in self.immune

    def is_unmarked(self, target):
        return self.has_mark_bit(target) and target not in self.marked

    def push(self, target):
        if self.is_unmarked(target):
            self.marked.add(target)
            self.stack.append(target)

    def mark_roots(self):
        for tag, target, _, _ in self.heap.roots:
            if target not in self.heap.objects:
                continue
            shared = self.heap.objects[target].space != "app"
            if not (tag == SubTag.ROOT_VM_INTERNAL and shared and self.heap.roots_shared_objects):
                self.push(target)
        if self.heap.omits_class_fields:
            by_id = [obj for _, obj in sorted(self.heap.objects.items())]
            for obj in [each for each in by_id if each.cls.name in HEAP_MEMBERS] + list(
                filter(self.is_interface_table, by_id)
            ):
                self.push(obj.id)

    def is_interface_table(self, obj):
        names = [
            self.heap.objects[each].cls.name if each in self.heap.objects else each for each in obj.references
        ]
        arrays = {0, "java.lang.reflect.ArtMethod[]", "int[]", "long[]"}
        is_paired = obj.cls.name == "java.lang.Object[]" and len(names) % 2 == 0
        return is_paired and set(names[::2]) == {"java.lang.Class"} and set(names[1::2]) <= arrays

    def mark_from_shared_spaces(self):
        for object_id, obj in sorted(self.heap.objects.items()):
            if self.collection == "everything" and obj.space == "image":
                self.push(object_id)
            elif object_id in self.immune:
                self.scan(obj, counts=dict.fromkeys(COLUMNS, 0))  # counted nowhere

    def drain(self):
        fifo = deque()
        while self.stack or fifo:
            while self.stack and len(fifo) < (4 if self.collector == "cms" else 1):
                fifo.append(self.stack.pop())
            obj = self.heap.objects[fifo.popleft()]
            self.order.append(obj.id)
            self.scan(obj, self.loads[obj.cls.kind])
            self.scanned_classes += [self.heap.classes[obj.id]] if obj.id in self.heap.classes else []

    def scan(self, obj, counts):
        kind = obj.cls.kind
        # A String that points to its characters has to be scanned like any object.
        before, after = dispatch(self.collector, "normal" if kind == "string" and obj.references else kind)
        counts["objects"] += 1
        counts["before"] += before
        counts["after"] += after
        counts["slots"] += self.slots(obj)
        counts["tails"] += len(self.tail(obj))
        counts["native_roots"] += obj.internal_count
        if kind == "dex_cache" and self.collector != "cms":
            entries = sum(obj.numbers.get(name, 0) for name in CACHE_LENGTHS)
            counts["native_roots"] += max(entries - obj.internal_count, 0)
        counts["mark_bits"] += self.collector == "cc"
        for target in [obj.cls.id, *obj.references]:
            counts["mark_bits"] += self.has_mark_bit(target)
            self.push(target)
        if kind.endswith("_reference"):
            self.visit_referent(obj, kind.removesuffix("_reference"), counts)

    def visit_referent(self, obj, strength, counts):
        looks = 2 if self.collector == "cc" else 1
        loads = ["referent"] * (looks + (self.collector == "cms" and obj.referent in self.heap.objects))
        counts["mark_bits"] += looks * self.has_mark_bit(obj.referent)
        if self.is_unmarked(obj.referent):
            loads += [f"is it {tested}?" for tested in STRENGTHS[: STRENGTHS.index(strength) + 1]]
            loads += ["pendingNext"] + ["the head's pendingNext"] * (strength in self.used_queues)
            self.used_queues |= set() if obj.id in self.immune else {strength}
            self.queues[strength].append(obj)
        counts["tails"] += len(loads)

    def slots(self, obj):
        if obj.cls.kind == "class":
            return self.class_reference_fields + len(self.reference_statics(obj))
        return len(obj.references) - obj.internal_count

    def reference_statics(self, class_object):
        # A JVM writes the class objects of primitive types as instances, which have no statics.
        cls = self.heap.classes.get(class_object.id)
        return cls.reference_statics() if cls else []

    def tail(self, obj):
        """The other loads that class flags leave unchanged, apart from those for a referent."""
        loads = ["lock word"] * 4 if self.collector == "cc" else []
        if obj.cls.kind == "dex_cache":
            loads += ["array or length"] * {"cms": 0, "cc": 9, "cmc": 14}[self.collector]
        if obj.cls.kind == "class":
            loads += ["status", "static count"] + ["native array"] * 4
            loads += ["dex cache's strings"] * (9 - self.class_reference_fields) * (self.collector == "cms")
            if self.reference_statics(obj):
                cls = self.heap.classes[obj.id]
                loads += ["primitive type", "is it an interface?"]
                if not (cls.static("$class$accessFlags") or 0) & ACC_INTERFACE:
                    loads += ["is it abstract?"]
                loads += ["vtable length"] if is_instantiable(cls) else ["is it abstract?", "component type"]
        if obj.cls.kind == "class_loader":
            loads += ["class table"]
        if obj.cls.kind not in VARIABLE_SIZE:
            loads += self.overflow(obj.cls)
        return loads

    def overflow(self, cls):
        bits = self.bitmap_length(cls)
        if bits <= self.bitmap_bits:
            return []
        if self.overflow_bitmap:
            return ["class size"] + ["bitmap word"] * ceil(bits / 32)
        loads = ["class pointer"]
        for ancestor in cls.chain():
            loads += ["reference count", "superclass"]
            if ancestor.super is None:
                loads += ["superclass"]
            elif ancestor.reference_fields:
                loads += ["superclass", "superclass's object size"]
        return loads

    def bitmap_length(self, cls):
        """The 4-byte words between the header and the end of the last reference field."""
        for ancestor in cls.chain():
            if ancestor.reference_fields:
                end = round_up(self.object_size(ancestor.super), 4) + 4 * len(ancestor.reference_fields)
                return (end - 8) // 4
        return 0

    def object_size(self, cls):
        if cls is None:
            return 8
        if self.heap.android:
            return cls.instance_size
        own = sum(WIDTHS[value_type] for _, value_type in cls.fields)
        return self.object_size(cls.super) + round_up(own, 4)

    def process_references(self, clear_soft):
        while self.queues["soft"] and not clear_soft:
            for reference in self.take("soft"):
                self.push(reference.referent)
            self.drain()
        self.clear("soft")
        self.clear("weak")
        while self.queues["finalizer"]:
            for reference in self.take("finalizer"):
                if self.is_unmarked(reference.referent):
                    self.cleared["finalizer"] += 1
                    self.push(reference.referent)
            self.drain()
        # A soft reference that only a revived object holds keeps nothing, whatever `clear_soft` says.
        self.clear("soft")
        self.clear("weak")
        self.clear("phantom")

    def count_native_roots(self):
        """Afterwards and in order of id, since the estimate's fractions are carried from class to class."""
        counts, is_2015, estimated = self.loads["class"], self.collector == "cms", 0
        for cls in sorted(self.scanned_classes, key=lambda cls: cls.id):
            to_dex_cache = 9 - self.class_reference_fields if is_2015 else 0
            if cls.name.endswith("[]") or cls.name in PRIMITIVE_CLASS_NAMES:
                continue
            if not self.has_heap_methods:
                declared, direct = (
                    cls.static(f"$class${each}MethodsOffset") for each in ("copied", "virtual")
                )
                mean, estimated = 11.3 if declared is None else 0.6, estimated + 1
                methods = (
                    (declared or 0) + floor(estimated * mean + 0.5) - floor((estimated - 1) * mean + 0.5)
                )
                direct = min(1 if direct is None else direct, methods)
                invented = INTERNAL_OBJECTS | ({STRING_VALUE} if self.heap.inline_strings else set())
                fields = [
                    sum((cls.name, name) not in invented for name, _ in cls.fields),
                    sum(
                        not name.startswith(("$class", "$staticOverhead", "<")) for name, _, _ in cls.statics
                    ),
                ]
                arrays = [*fields, *([direct, methods - direct] if is_2015 else [methods])]
                per_method = {"cms": 3, "cc": 3, "cmc": 2}[self.collector]
                counts["native_roots"] += sum(map(bool, arrays)) + sum(fields) + per_method * methods
                counts["mark_bits"] += sum(fields) + methods
                counts["tails"] += 0 if is_2015 else methods
                to_dex_cache += 2 * methods * is_2015
            if cls.loader or not self.has_immune_image:
                counts["mark_bits"] += to_dex_cache

    def take(self, strength):
        queue, self.queues[strength] = self.queues[strength], []
        return queue

    def clear(self, strength):
        for reference in self.take(strength):
            self.cleared[strength] += self.is_unmarked(reference.referent)


def is_instantiable(cls):
    if cls.name in PRIMITIVE_CLASS_NAMES:
        return False
    access_flags = cls.static("$class$accessFlags")
    if access_flags is None or cls.name.endswith("[]"):
        return True
    return not access_flags & (ACC_INTERFACE | ACC_ABSTRACT)
