"""Reduces one dump to what a device's totals need. This is what runs in a worker."""

from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

import numpy as np

from artdump.android import gaps
from artdump.android.process import process_name
from artdump.batch.jobs import Source
from artdump.batch.reading import Dump
from artdump.collector.applied import apply_scanners
from artdump.collector.choices import Request
from artdump.collector.collection import collect
from artdump.collector.loads import Loads, count_loads
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.tables import collector_columns
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.columns import Bytes, Floats, Ids, Indexes, Longs
from artdump_parsers.model.classes import CLASS
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, Noticed
from artdump_parsers.vm.members import POINTER_SIZES
from artdump_parsers.vm.releases import release_named


class Settings(NamedTuple):
    android: str | None = None
    pointer_size: int | None = None
    request: Request = Request()
    scanner: Scanner | str = "after"


@dataclass(frozen=True)
class SharedSpace:
    """A process's view of its zygote or image, object by object, so that views can be united."""

    anchor: int
    """The address from which `offsets` count. An image moves as a whole from boot to boot."""
    offsets: Longs
    classes: Indexes
    sizes: Longs
    class_rows: Longs
    """The classes whose class objects are here."""
    class_positions: Longs
    """Where in `offsets` those are."""
    marks: Ids
    """For each object, a hash: of a class object's name, or else of its class's name and its length."""


@dataclass(frozen=True)
class Reduction(Noticed):
    name: str | None
    pid: int | None
    build: str | None
    layout: str
    is_what_if: bool
    pointer_size: int | None
    own_pointer_size: int | None
    replay: dict[str, str]
    """The columns of `processes` that say what was replayed."""
    notices: tuple[Notice, ...]
    class_names: list[str]
    kinds: Bytes
    class_spaces: Longs
    objects: Longs
    bytes: Longs
    """Both by class, then by space."""
    costs: Floats
    """Indexed by expected, low and high; then by possible pointer size; then by class."""
    loads: Loads
    shared: dict[Space, SharedSpace]
    app_class_ids: Longs
    app_class_sizes: Longs


def reduce_dump(dump: Dump, settings: Settings) -> Reduction:
    job, heap = dump.job, HeapModel(dump.snapshot)
    release = None if settings.android is None else release_named(settings.android)
    flagged = FlaggedHeap(heap, release, settings.pointer_size)
    request = settings.request._replace(extent=None) if heap.origin.is_image else settings.request
    collection = collect(flagged, request)
    baseline, scanner = apply_scanners(flagged, collection, settings.scanner)
    app_classes = heap.classes.objects[heap.class_spaces == Space.APP]
    shared = [space for space in (Space.IMAGE, Space.ZYGOTE) if heap.census.objects[:, space].any()]
    costs = np.array(flagged.costs, np.float64)
    is_app_image = job.source is Source.APP_IMAGE
    notices = [
        each for each in gaps.input_notices(flagged) if not is_app_image or each.code != "unnamed_classes"
    ]
    origin, saved = heap.origin, job.saved
    return Reduction(
        name=saved.process if saved else origin.process or process_name(Values(heap)),
        pid=saved.pid if saved else origin.pid,
        build=saved.build if saved else origin.build,
        layout=flagged.layout.label,
        is_what_if=flagged.layout.is_what_if,
        pointer_size=flagged.layout.pointer_size,
        own_pointer_size=flagged.layout.own.pointer_size,
        replay={
            "collection": collection.extent.value,
            **collector_columns(collection),
            "baseline_scanner": baseline.scanner.name,
            "scanner": scanner.scanner.name,
        },
        notices=(*notices, *scanner.notices),
        class_names=heap.classes.names,
        kinds=flagged.kinds,
        class_spaces=heap.class_spaces,
        objects=heap.census.objects,
        bytes=heap.census.bytes,
        costs=np.repeat(costs, len(POINTER_SIZES) // costs.shape[1], axis=1),
        loads=count_loads(flagged, collection, [baseline, scanner]),
        shared={space: _shared_space(heap, space) for space in shared},
        app_class_ids=heap.objects.ids[app_classes].astype(np.int64),
        app_class_sizes=heap.sizes.of_objects[app_classes],
    )


def _shared_space(heap: HeapModel, space: Space) -> SharedSpace:
    classes, objects = heap.classes, heap.objects
    members = np.flatnonzero(objects.spaces == space.value)
    rows = np.flatnonzero(heap.class_spaces == space)
    anchors = (
        classes.ids[classes.named(CLASS) & (heap.class_spaces != Space.APP)] if space is Space.IMAGE else []
    )
    anchor = int(anchors[0].astype(np.int64)) if len(anchors) else 0
    positions = np.searchsorted(members, classes.objects[rows])
    name_hashes = np.array([crc32(name.encode()) for name in classes.names], np.uint64)
    marks = name_hashes[objects.classes[members]] + objects.lengths[members].astype(np.uint64)
    marks[positions] = ~name_hashes[rows]
    return SharedSpace(
        anchor=anchor,
        offsets=objects.ids[members].astype(np.int64) - anchor,
        classes=objects.classes[members],
        sizes=heap.sizes.of_objects[members],
        class_rows=rows,
        class_positions=positions,
        marks=marks,
    )
