"""The parts of Android's class library that fill most heaps, with their real field names."""

from collections.abc import Sequence

from dumpbuilder.core_classes import typed
from dumpbuilder.heap import Heap
from dumpbuilder.objects import Instance, Value

HASH_MAP = "java.util.HashMap"
HASH_NODE = "java.util.HashMap$Node"
ARRAY_LIST = "java.util.ArrayList"
LINKED_LIST = "java.util.LinkedList"
LINKED_NODE = "java.util.LinkedList$Node"
INTEGER = "java.lang.Integer"
THREAD = "java.lang.Thread"
CLEANER = "sun.misc.Cleaner"
REGISTRY = "libcore.util.NativeAllocationRegistry"
CLEANER_THUNK = "libcore.util.NativeAllocationRegistry$CleanerThunk"
FINALIZER_REFERENCE = "java.lang.ref.FinalizerReference"


class Library:
    """Defines the classes in the heap's boot space, and makes well-formed instances of them."""

    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._threads = 0
        self._define_collections()
        self._define_runtime()

    def array_list(self, elements: Sequence[Value | str], *, space: str = "app") -> Instance:
        spare = [None] * max(10 - len(elements), 0)
        data = self._heap.object_array("java.lang.Object", [*elements, *spare], space=space)
        return self._heap.new(ARRAY_LIST, elementData=data, size=len(elements), space=space)

    def hash_map(self, entries: Sequence[tuple[Value | str, Value | str]], *, space: str = "app") -> Instance:
        capacity = 16
        while len(entries) > 0.75 * capacity:
            capacity *= 2
        table = self._heap.object_array(HASH_NODE, capacity, space=space)
        for position, (key, value) in enumerate(entries):
            code = _java_hash(key if isinstance(key, str) else f"key {position}")
            code ^= code >> 16
            bucket = code % capacity
            table[bucket] = self._heap.new(
                HASH_NODE, hash=code, key=key, value=value, next=table[bucket], space=space
            )
        return self._heap.new(
            HASH_MAP,
            table=table,
            size=len(entries),
            threshold=capacity * 3 // 4,
            loadFactor=0.75,
            space=space,
        )

    def thread(self, name: str, *, holding: Sequence[Instance] = (), daemon: bool = False) -> Instance:
        """A running thread, with `holding` in its stack frames."""
        self._threads += 1
        thread = self._heap.new(THREAD, name=name, daemon=daemon, priority=5, tid=self._threads)
        self._heap.root(thread, "thread_object", thread=self._threads)
        for local in holding:
            self._heap.root(local, "java_frame", thread=self._threads)
        return thread

    def register_native(self, owner: Instance, size: int, pointer: int = 0) -> Instance:
        """Registers native memory as NativeAllocationRegistry does, and returns the Cleaner."""
        thunk = self._heap.new(CLEANER_THUNK, nativePtr=pointer, space=owner.space)
        thunk["this$0"] = self._heap.new(REGISTRY, size=size, space=owner.space)
        return self._push(self._heap.new(CLEANER, referent=owner, thunk=thunk, space=owner.space), "first")

    def register_finalizer(self, owner: Instance) -> Instance:
        return self._push(self._heap.new(FINALIZER_REFERENCE, referent=owner, space=owner.space), "head")

    def _push(self, reference: Instance, static: str) -> Instance:
        statics = reference.cls.statics
        reference["next"] = former = statics[static]
        if isinstance(former, Instance):
            former["prev"] = reference
        statics[static] = reference
        return reference

    def _define_collections(self) -> None:
        heap, space = self._heap, self._heap.boot_space
        views = typed(object="keySet values")
        maps = heap.define("java.util.AbstractMap", views, abstract=True, virtual_methods=22, space=space)
        fields = typed(object="entrySet table", float="loadFactor", int="modCount size threshold")
        heap.define(HASH_MAP, fields, extends=maps, virtual_methods=14, space=space)
        fields = typed(int="hash", object="key next value")
        heap.array_class(heap.define(HASH_NODE, fields, virtual_methods=3, space=space))
        counter = typed(int="modCount")
        lists = heap.define("java.util.AbstractList", counter, abstract=True, virtual_methods=30, space=space)
        fields = typed(object="elementData", int="size")
        heap.define(ARRAY_LIST, fields, extends=lists, virtual_methods=4, space=space)
        fields = typed(object="first last", int="size")
        heap.define(LINKED_LIST, fields, extends=lists, virtual_methods=24, space=space)
        heap.define(LINKED_NODE, typed(object="item next prev"), space=space)

    def _define_runtime(self) -> None:
        heap, space = self._heap, self._heap.boot_space
        heap.array_class("java.lang.String")
        number = heap.define("java.lang.Number", abstract=True, virtual_methods=6, space=space)
        heap.define(INTEGER, typed(int="value"), extends=number, final=True, virtual_methods=2, space=space)
        fields = typed(
            object="contextClassLoader group lock name target threadLocals",
            long="nativePeer stackSize tid",
            int="priority",
            boolean="daemon started",
        )
        heap.define(THREAD, fields, virtual_methods=35, space=space)
        phantom = "java.lang.ref.PhantomReference"
        heap.define(CLEANER, typed(object="next prev thunk"), {"first": None}, extends=phantom, space=space)
        heap.define(REGISTRY, typed(object="classLoader", long="freeFunction size"), space=space)
        heap.define(CLEANER_THUNK, typed(long="nativePtr", object="this$0"), virtual_methods=2, space=space)


def _java_hash(text: str) -> int:
    code = 0
    for character in text:
        code = (31 * code + ord(character)) % (1 << 32)
    return code
