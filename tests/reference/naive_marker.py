"""Marks a NaiveHeap as ART's mark-sweep collector would, counting every load on the way."""

from collections import deque
from math import ceil

from artdump_parsers.hprof.records import SubTag
from artdump_parsers.model.value_types import PRIMITIVE_CLASS_NAMES
from tests.reference.naive_heap import WIDTHS, round_up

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

COLUMNS = ("objects", "before", "after", "slots", "mark_bits", "tails")
STRENGTHS = ("soft", "weak", "finalizer", "phantom")  # in the order that ART tests for them
VARIABLE_SIZE = {"string", "primitive_array", "object_array", "class"}
IMMUNE_SPACES = {"full": {"image"}, "partial": {"image", "zygote"}, "everything": set()}
FIFO_SIZE = 4
ACC_INTERFACE = 0x200
ACC_ABSTRACT = 0x400


def mark(
    heap,
    collection="full",
    clear_soft=False,
    class_reference_fields=8,
    bitmap_bits=32,
    overflow_bitmap=False,
):
    """Run one collection. The result has `marked`, `order`, `loads` (all twelve kinds) and `cleared`."""
    marker = Marker(heap, collection, class_reference_fields, bitmap_bits, overflow_bitmap)
    marker.mark_roots()
    marker.mark_from_shared_spaces()
    marker.drain()
    marker.process_references(clear_soft)
    return marker


def merged(sequence):
    """The loads left once a compiler keeps each plain word in a register."""
    loads = []
    for load in sequence.split():
        word = load[0]
        if word not in PLAIN_WORDS or word not in loads:
            loads.append(word)
    return loads


class Marker:
    def __init__(self, heap, collection, class_reference_fields, bitmap_bits, overflow_bitmap):
        self.heap = heap
        self.collection = collection
        self.class_reference_fields = class_reference_fields
        self.bitmap_bits = bitmap_bits
        self.overflow_bitmap = overflow_bitmap
        self.immune = {obj.id for obj in heap.objects.values() if obj.space in IMMUNE_SPACES[collection]}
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

    def mark_from_shared_spaces(self):
        for object_id, obj in sorted(self.heap.objects.items()):
            if self.collection == "everything" and obj.space == "image":
                self.push(object_id)
            elif object_id in self.immune:
                self.scan(obj, counts=dict.fromkeys(COLUMNS, 0))  # counted nowhere

    def drain(self):
        fifo = deque()
        while self.stack or fifo:
            while self.stack and len(fifo) < FIFO_SIZE:
                fifo.append(self.stack.pop())
            obj = self.heap.objects[fifo.popleft()]
            self.order.append(obj.id)
            self.scan(obj, self.loads[obj.cls.kind])

    def scan(self, obj, counts):
        kind = obj.cls.kind
        # A String that points to its characters has to be scanned like any object.
        before, after = WITH_FIELDS if kind == "string" and obj.references else SEQUENCES[kind]
        counts["objects"] += 1
        counts["before"] += len(merged(before))
        counts["after"] += len(merged(after))
        counts["slots"] += self.slots(obj)
        counts["tails"] += len(self.tail(obj))
        for target in [obj.cls.id, *obj.references]:
            counts["mark_bits"] += self.has_mark_bit(target)
            self.push(target)
        if kind.endswith("_reference"):
            self.visit_referent(obj, kind.removesuffix("_reference"), counts)

    def visit_referent(self, obj, strength, counts):
        loads = ["referent"]
        counts["mark_bits"] += self.has_mark_bit(obj.referent)
        if self.is_unmarked(obj.referent):
            loads += [f"is it {tested}?" for tested in STRENGTHS[: STRENGTHS.index(strength) + 1]]
            loads += ["pendingNext"]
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
        loads = ["native root"] * obj.internal_count
        if obj.cls.kind == "class":
            loads += ["status", "static count"]
            if self.reference_statics(obj):
                loads += ["runtime", "class linker", "pointer size"]
                loads += ["primitive type", "access flags", "access flags"]
                if is_instantiable(self.heap.classes[obj.id]):
                    loads += ["vtable length"]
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
            if ancestor.reference_fields and ancestor.name != "java.lang.Object":
                loads += ["superclass's object size"]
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
