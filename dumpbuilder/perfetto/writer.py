"""A heap's records, in ART's order: roots, objects with each class's types ahead of it, then names."""

from collections.abc import Hashable, Iterator
from itertools import groupby

from artdump_parsers.perfetto.schema import (
    BYTES_PER_ID,
    CLASS_OBJECT_PREFIX,
    CLASS_OBJECT_SUFFIX,
    HeapGraph,
    HeapGraphRoot,
    HeapType,
    InternedString,
)
from artdump_parsers.perfetto.schema import HeapGraphObject as Object
from artdump_parsers.perfetto.schema import HeapGraphType as Type
from artdump_parsers.vm.releases import RELEASES
from dumpbuilder.dialect import Dialect
from dumpbuilder.heap import ROOT_KINDS, Heap
from dumpbuilder.library import REGISTRY
from dumpbuilder.objects import HeapObject, Instance, JavaClass, String, Value, id_of
from dumpbuilder.perfetto import listing
from dumpbuilder.perfetto.packets import PACKET_BYTES, packets_of_graph
from dumpbuilder.perfetto.wire import blob, message, number, packed

TRACE_DIALECTS = [name for name in RELEASES if Dialect(name).since("11")]
"""Android 14 is as first released; its later updates write as 15 does."""

HEAP_TYPES = {"app": HeapType.APP, "zygote": HeapType.ZYGOTE, "image": HeapType.BOOT_IMAGE}
_BOOT_LOCATION = "/system/framework/framework.jar"
_APP_LOCATION = "/data/app/~~Zm9v==/com.example-YmFy==/base.apk"


def to_trace(heap: Heap) -> bytes:
    return b"".join(graph_packets(heap))


def graph_packets(
    heap: Heap, pid: int = 1000, timestamp: int = 1, packet_bytes: int = PACKET_BYTES
) -> list[bytes]:
    writer = GraphWriter(heap)
    return packets_of_graph(
        [*writer.roots(), *writer.objects(), *writer.names()], pid, timestamp, packet_bytes
    )


class _Interned(dict[Hashable, int]):
    def __missing__(self, item: Hashable) -> int:
        self[item] = len(self)
        return self[item]


class GraphWriter:
    def __init__(self, heap: Heap) -> None:
        if heap.dialect.name not in TRACE_DIALECTS:
            raise ValueError(f"choose a release from {', '.join(TRACE_DIALECTS)}")
        self._heap, self._since = heap, heap.dialect.since
        self._types, self._fields, self._locations = _Interned({0: 0}), _Interned({"": 0}), _Interned({"": 0})

    def type_id(self, cls: JavaClass, of_class_object: bool = False) -> int:
        return self._types[cls.id | of_class_object] if self._since("12") else cls.id | of_class_object

    def roots(self) -> Iterator[bytes]:
        roots = [root for root in self._heap.roots if root.target and root.kind != "unreachable"]
        # ART sorts them by type. The heap's order is kept, since marking order decides a few of the loads.
        typed = [(ROOT_KINDS.index(root.kind), self._id(root.target)) for root in roots]
        for root_type, of_type in groupby(typed, lambda root: root[0]):
            ids = packed(HeapGraphRoot.OBJECT_IDS, (root[1] for root in of_type))
            yield message(HeapGraph.ROOTS, number(HeapGraphRoot.ROOT_TYPE, root_type), ids)

    def objects(self) -> Iterator[bytes]:
        previous: HeapObject | None = None
        # The app's space has the lowest addresses, yet is walked last.
        for item in sorted(self._heap.objects, key=lambda each: (each.space == "app", each.id)):
            if isinstance(item, JavaClass):
                yield from self._class_types(item)
            parts = [*self._head(item, previous), *self._references(item), *self._extras(item)]
            yield message(HeapGraph.OBJECTS, *parts)
            previous = item

    def names(self) -> Iterator[bytes]:
        for table, names in (
            (HeapGraph.LOCATION_NAMES, self._locations),
            (HeapGraph.FIELD_NAMES, self._fields),
        ):
            for text in sorted(map(str, names)):
                yield message(table, number(InternedString.IID, names[text]), blob(InternedString.STR, text))

    def _id(self, target: Value) -> int:
        return id_of(target) // (BYTES_PER_ID if self._since("12") else 1)

    def _class_types(self, cls: JavaClass) -> Iterator[bytes]:
        place = "generated class" if cls.component else _APP_LOCATION if cls.loader else _BOOT_LOCATION
        location = number(Type.LOCATION_ID, self._locations[place])
        parts = [number(Type.ID, self.type_id(cls)), blob(Type.CLASS_NAME, cls.name), location]
        if self._since("12"):
            fields = [self._fields[listing.field_name(cls, name)] for name in listing.own_references(cls)]
            parts += [
                number(Type.OBJECT_SIZE, _fixed_size(cls)),
                number(Type.KIND, listing.stated_kind(cls)),
                number(Type.CLASSLOADER_ID, self._id(cls.loader)),
                number(Type.SUPERCLASS_ID, self.type_id(cls.superclass)) if cls.superclass else b"",
                packed(Type.REFERENCE_FIELD_ID, fields),
            ]
        yield message(HeapGraph.TYPES, *parts)
        name = blob(Type.CLASS_NAME, CLASS_OBJECT_PREFIX + cls.name + CLASS_OBJECT_SUFFIX)
        yield message(HeapGraph.TYPES, number(Type.ID, self.type_id(cls, True)), name, location)

    def _head(self, item: HeapObject, previous: HeapObject | None) -> Iterator[bytes]:
        if self._since("12") and previous and previous.id < item.id:
            yield number(Object.ID_DELTA, self._id(item) - self._id(previous))
        else:
            yield number(Object.ID, self._id(item))
        is_class = isinstance(item, JavaClass)
        yield number(
            Object.TYPE_ID, self.type_id(item if isinstance(item, JavaClass) else item.cls, is_class)
        )
        size = item.size if isinstance(item, String) else item.unrounded_size
        if size != _fixed_size(item.cls) or not self._since("12"):
            yield number(Object.SELF_SIZE, size)
        if self._since("16") and (previous is None or previous.space != item.space):
            yield number(Object.HEAP_TYPE_DELTA, HEAP_TYPES[item.space])

    def _references(self, item: HeapObject) -> Iterator[bytes]:
        listed = listing.listed_references(item)
        if listing.names_references(item.cls):
            yield packed(Object.REFERENCE_FIELD_ID, [self._fields[name] for name, _ in listed])
        ids = [self._id(target) for _, target in listed]
        targets = [each for each in ids if each]
        base = min(targets) - 1 if len(targets) > 1 and self._since("12") else 0
        if base:
            yield number(Object.REFERENCE_FIELD_ID_BASE, base)
        yield packed(Object.REFERENCE_OBJECT_ID, [each and each - base for each in ids])

    def _extras(self, item: HeapObject) -> Iterator[bytes]:
        if isinstance(item, Instance) and item.natively_held and self._since("16-qpr2"):
            yield packed(Object.RUNTIME_INTERNAL_OBJECT_ID, sorted(map(self._id, item.natively_held)))
        if isinstance(item, Instance) and item.cls.name == REGISTRY and self._since("13"):
            yield number(Object.NATIVE_ALLOCATION_REGISTRY_SIZE_FIELD, id_of(item["size"]))


def _fixed_size(cls: JavaClass) -> int:
    return 0 if cls.primitive or cls.component or cls.kind in ("string", "class") else cls.object_size
