"""Reduces one dump to what a device's totals need. This is what runs in a worker."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.process import sdk_of
from artdump.batch.jobs import Source
from artdump.batch.reading import Dump
from artdump.collector.detection import own_releases
from artdump.device.cells import Cells, read_cells
from artdump.device.identity import Identity, identify
from artdump.device.replays import Replay, replay_process
from artdump.device.settings import Settings
from artdump.device.views import SharedSpace
from artdump.device.what_if import Objects, growth_by_class
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.what_if_tables import Growth, growth_of, what_if_notices
from artdump.heap.large_objects import has_own_pages
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Bytes, Floats, Ids, Longs
from artdump_parsers.model.classes import CLASS
from artdump_parsers.model.placement import LARGE_OBJECT
from artdump_parsers.model.snapshot import InputKind, Runtime
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, Noticed, is_complete
from artdump_parsers.vm.members import POINTER_SIZES
from artdump_parsers.vm.releases import release_named


@dataclass(frozen=True)
class Reduction(Noticed):
    identity: Identity
    kind: InputKind
    time: int | None
    releases: frozenset[str]
    """Those that it may be of."""
    sdk: int | None
    layout: str
    is_what_if: bool
    pointer_size: int | None
    own_pointer_size: int | None
    large_objects: Longs
    """The addresses of those that have pages of their own."""
    replays: list[Replay]
    """The first counts, unless its collector is assumed and other processes of its zygote show another."""
    notices: tuple[Notice, ...]
    class_names: list[str]
    kinds: Bytes
    class_spaces: Longs
    objects: Longs
    bytes: Longs
    """Both by class, then by space."""
    costs: Floats
    """Indexed by expected, low and high; then by possible pointer size; then by class."""
    shared: dict[Space, SharedSpace]
    cells: Cells | None
    why_no_cells: str | None
    growth: Growth | None
    """Under the what-if, if there is one. Its objects are the shared ones."""
    own_growth: pd.DataFrame | None
    app_class_ids: Longs
    app_class_sizes: Longs

    def without_shared_objects(self) -> "Reduction":
        return replace(self, shared={}, cells=None, growth=None)


def reduce_dump(dump: Dump, settings: Settings) -> Reduction:
    job, heap = dump.job, HeapModel(dump.snapshot)
    release = None if settings.android is None else release_named(settings.android)
    flagged = FlaggedHeap(heap, release, settings.pointer_size)
    replays = replay_process(job, flagged, settings)
    is_app_image = job.source is Source.APP_IMAGE
    notices = [
        *(each for each in gaps.input_notices(flagged) if not is_app_image or each.code != "unnamed_classes"),
        *what_if_notices(heap, settings.header_bytes),
    ]
    is_shared = heap.objects.spaces != Space.APP.value
    shared = np.flatnonzero(is_shared)
    marks, why_no_cells = _marks(heap, shared), _why_no_cells(heap, notices)
    growth, own_growth = growth_of(flagged, settings.class_bytes, settings.header_bytes), None
    if growth is not None:
        own = np.flatnonzero(~is_shared)
        objects = Objects(
            heap.objects.spaces[own],
            heap.objects.classes[own],
            heap.described_classes(own),
            growth.of_objects[own],
        )
        own_growth = growth_by_class(objects, np.ones_like(own), growth, flagged.kinds, heap.classes.names)
        growth = growth._replace(of_objects=growth.of_objects[shared])
    app_classes, costs = (
        heap.classes.objects[heap.class_spaces == Space.APP],
        np.array(flagged.costs, np.float64),
    )
    is_art = heap.origin.runtime is Runtime.ART
    return Reduction(
        identity=identify(job, heap),
        kind=heap.origin.kind,
        time=heap.origin.time,
        releases=frozenset(
            [each.name for each in own_releases(flagged)] if is_art else [heap.origin.runtime.value]
        ),
        sdk=sdk_of(heap),
        layout=flagged.layout.label,
        is_what_if=flagged.layout.is_what_if,
        pointer_size=flagged.layout.pointer_size,
        own_pointer_size=flagged.layout.own.pointer_size,
        large_objects=_large_objects(heap) if is_art and not heap.origin.is_image else np.empty(0, np.int64),
        replays=replays,
        notices=tuple(notices),
        class_names=heap.classes.names,
        kinds=flagged.kinds,
        class_spaces=heap.class_spaces,
        objects=heap.census.objects,
        bytes=heap.census.bytes,
        costs=np.repeat(costs, len(POINTER_SIZES) // costs.shape[1], axis=1),
        shared={
            space: _shared_space(heap, space, shared, marks)
            for space in (Space.IMAGE, Space.ZYGOTE)
            if heap.census.objects[:, space].any()
        },
        cells=read_cells(heap, shared, marks) if len(shared) and not why_no_cells else None,
        why_no_cells=why_no_cells,
        growth=growth,
        own_growth=own_growth,
        app_class_ids=heap.objects.ids[app_classes].astype(np.int64),
        app_class_sizes=heap.sizes.of_objects[app_classes],
    )


def _why_no_cells(heap: HeapModel, notices: list[Notice]) -> str | None:
    reasons = {
        "an image is no running process": heap.origin.is_image,
        "a heap graph has no values": not heap.origin.has_values,
        "its dump was stripped of values": heap.origin.stripped_by,
        "its dump is partial": not is_complete(notices),
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _large_objects(heap: HeapModel) -> Longs:
    rows = np.flatnonzero(heap.sizes.of_objects >= LARGE_OBJECT)
    return heap.objects.ids[rows[has_own_pages(heap, rows)]].astype(np.int64)


def _marks(heap: HeapModel, shared: Longs) -> Ids:
    name_hashes = np.array([crc32(name.encode()) for name in heap.classes.names], np.uint64)
    described = heap.described_classes(shared)
    of_instances = name_hashes[heap.objects.classes[shared]] + heap.objects.lengths[shared].astype(np.uint64)
    return np.where(described >= 0, ~name_hashes[described], of_instances)


def _shared_space(heap: HeapModel, space: Space, shared: Longs, marks: Ids) -> SharedSpace:
    classes, objects = heap.classes, heap.objects
    places = np.flatnonzero(objects.spaces[shared] == space.value)
    members, rows = shared[places], np.flatnonzero(heap.class_spaces == space)
    anchors = (
        classes.ids[classes.named(CLASS) & (heap.class_spaces != Space.APP)] if space is Space.IMAGE else []
    )
    anchor = int(anchors[0].astype(np.int64)) if len(anchors) else 0
    return SharedSpace(
        anchor=anchor,
        offsets=objects.ids[members].astype(np.int64) - anchor,
        classes=objects.classes[members],
        sizes=heap.sizes.of_objects[members],
        class_rows=rows,
        class_positions=np.searchsorted(members, classes.objects[rows]),
        marks=marks[places],
        places=places.astype(np.int32),
    )
