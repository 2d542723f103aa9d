"""Puts a heap's records in order."""

import random
from collections.abc import Collection, Iterator
from typing import Literal, TypedDict

from artdump_parsers.hprof.records import ANDROID_VERSION, SubTag, Tag
from dumpbuilder.heap import Heap
from dumpbuilder.hprof import segments
from dumpbuilder.hprof.encoder import Encoder, root_tag
from dumpbuilder.hprof.listing import listed_name
from dumpbuilder.hprof.raw import RawDump
from dumpbuilder.hprof.segments import Item
from dumpbuilder.objects import HeapObject, Instance, JavaClass, Root, id_of

_MILLISECONDS = 1_700_000_000_000

_WRITTEN_ONCE = {
    SubTag.ROOT_UNKNOWN,
    SubTag.ROOT_STICKY_CLASS,
    SubTag.ROOT_MONITOR_USED,
    SubTag.ROOT_INTERNED_STRING,
    SubTag.ROOT_DEBUGGER,
    SubTag.ROOT_VM_INTERNAL,
}


class Options(TypedDict, total=False):
    order: Literal["created", "instances_first", "address"]
    """Of the objects. The default is "created"; ART's own is close to "address"."""
    shuffle: int
    """A seed: mixes objects and roots, and the records that name strings and classes."""
    segments: bool
    """False writes one HEAP_DUMP, which on HotSpot makes it version 1.0.1."""
    empty_segments: int
    """How many follow the first segment. The default is 1 from Android 7, where they are common."""
    version: str
    omit: Collection[HeapObject]
    """Objects to leave out. References to them dangle, and a class keeps its LOAD_CLASS record."""


def start_file(heap: Heap, options: Options) -> RawDump:
    hotspot_version = "1.0.2" if options.get("segments", True) else "1.0.1"
    version = options.get("version", hotspot_version if heap.dialect.is_jvm else ANDROID_VERSION)
    return RawDump(heap.id_size, version, _MILLISECONDS)


def add_snapshot(raw: RawDump, heap: Heap, options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown options {sorted(unknown)}")
    first = len(raw.parts)
    encoder = Encoder(heap, raw)
    for cls in heap.objects:
        if isinstance(cls, JavaClass) and not (heap.dialect.is_jvm and cls.primitive):
            raw.load_class(cls.id, listed_name(cls), encoder.empty_trace)
    limits = segments.HOTSPOT_LIMITS if heap.dialect.is_jvm else segments.ANDROID_LIMITS
    segmented = options.get("segments", True)
    items = _items(heap, encoder, _entries(heap, options))
    bodies = list(segments.segment_bodies(raw, items, limits if segmented else segments.NO_LIMITS))

    names = raw.parts[first:]
    if "shuffle" in options:
        random.Random(options["shuffle"]).shuffle(names)
    raw.parts[first:] = sorted(names, key=lambda record: record[0] != Tag.STRING)
    raw.record(Tag.STACK_TRACE, serial=encoder.empty_trace)
    if not segmented:
        raw.heap_dump(*bodies)
        return
    bodies[1:1] = [b""] * options.get("empty_segments", int(heap.dialect.since("7.0")))
    for body in bodies:
        raw.segment(body)
    raw.end()


def _entries(heap: Heap, options: Options) -> list[Root | HeapObject]:
    omitted = set(options.get("omit", ()))
    objects = [item for item in heap.objects if item not in omitted]
    match options.get("order", "created"):
        case "instances_first":
            objects.sort(key=lambda item: isinstance(item, JavaClass))
        case "address":
            objects.sort(key=id_of)
        case order if order != "created":
            raise ValueError(f"unknown order {order!r}")
    entries: list[Root | HeapObject] = (
        [*objects, *heap.roots] if heap.dialect.is_jvm else [*heap.roots, *objects]
    )
    if "shuffle" in options:
        random.Random(options["shuffle"]).shuffle(entries)
    return entries


def _items(heap: Heap, encoder: Encoder, entries: list[Root | HeapObject]) -> Iterator[Item]:
    written: set[tuple[str, int]] = set()

    def root_item(root: Root) -> Item:
        key = (root.kind, id_of(root.target))
        repeated = key in written and heap.dialect.since("7.0") and root_tag(root.kind) in _WRITTEN_ONCE
        written.add(key)
        return Item(b"" if repeated else encoder.root(root))

    for entry in entries:
        if isinstance(entry, Root):
            yield root_item(entry)
        else:
            yield from map(root_item, invented_roots(entry))
            yield Item(encoder.object(entry), None if heap.dialect.is_jvm else entry.space)


def invented_roots(item: HeapObject) -> list[Root]:
    """The roots that ART's writer adds on reaching an object, although the collector has no such roots."""
    if item.cls.dialect.since("8.1"):
        return [Root(item, "vm_internal")] if item.space != "app" else []
    held = item.natively_held if isinstance(item, Instance) else []
    return [
        Root(target, "sticky_class" if isinstance(target, JavaClass) else "vm_internal") for target in held
    ]
