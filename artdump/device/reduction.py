"""Reduces one dump to what a device's totals need. This is what runs in a worker."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from zlib import crc32

import numpy as np

from artdump.android import gaps
from artdump.android.process import process_name
from artdump.batch.failures import Failure, Fault
from artdump.batch.inputs import Job, Source
from artdump.batch.mappings import MappingFile
from artdump.collector.choices import Extent
from artdump.collector.collection import collect, default_extent
from artdump.collector.loads import dispatch_loads, unchanged_loads
from artdump.collector.marker import Tally
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.heap.model import HeapModel
from artdump.heap.renaming import with_fitting_mapping
from artdump.heap.values import Values
from artdump_parsers.compute.columns import Bytes, Floats, Ids, Indexes, Longs
from artdump_parsers.compute.memory_shortage import is_lack_of_memory
from artdump_parsers.errors import InputError
from artdump_parsers.formats import read_image_files, read_snapshot
from artdump_parsers.limits import LimitError, Limits, applied
from artdump_parsers.model.classes import CLASS
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, Noticed
from artdump_parsers.vm.members import POINTER_SIZES
from artdump_parsers.vm.releases import release_named

LOAD_COLUMNS = ("objects", "before", "after", "slots", "mark_bits", "tails")


class Settings(NamedTuple):
    android: str | None = None
    pointer_size: int | None = None
    extent: Extent | None = None
    clear_soft: bool = False
    dex: tuple[str, ...] = ()
    mappings: tuple[MappingFile, ...] = ()
    limits: Limits | None = None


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
    mapping: str | None
    pid: int | None
    build: str | None
    layout: str
    is_what_if: bool
    pointer_size: int | None
    own_pointer_size: int | None
    collection: str
    notices: tuple[Notice, ...]
    class_names: list[str]
    kinds: Bytes
    class_spaces: Longs
    objects: Longs
    bytes: Longs
    """Both by class, then by space."""
    costs: Floats
    """Indexed by expected, low and high; then by possible pointer size; then by class."""
    loads: Longs
    """Indexed by kind, then as LOAD_COLUMNS."""
    shared: dict[Space, SharedSpace]
    app_class_ids: Longs
    app_class_sizes: Longs
    left_out: tuple[Failure, ...] = ()
    """Boot files that proved unreadable, and were taken as absent."""


def reduce_job(job: Job, settings: Settings) -> Reduction | Failure:
    try:
        with applied(settings.limits):
            return _reduce(job, settings)
    except InputError as error:
        others = tuple(path for path in job.boot if path != error.path)
        if 0 < len(others) < len(job.boot) and not isinstance(error, LimitError):
            outcome = reduce_job(job._replace(boot=others), settings)
            if isinstance(outcome, Reduction):
                return replace(outcome, left_out=(Failure.of(error.path, error), *outcome.left_out))
        cause = Failure.of(job.label, error)
        return cause if error.path == job.path else Failure.of(error.path, error).within(job.label)
    except Exception as error:
        if not is_lack_of_memory(error):
            raise
        return Failure(
            job.label, "there is not enough memory for it", "Use fewer workers", Fault.OUT_OF_MEMORY
        )


def _read(job: Job, settings: Settings) -> Snapshot:
    if not job.boot:
        return read_snapshot(job.path)
    app_image = job.path if job.source is Source.APP_IMAGE else None
    return read_image_files(job.path, job.boot, app_image, settings.dex)


def _reduce(job: Job, settings: Settings) -> Reduction:
    snapshot, mapping = with_fitting_mapping(
        _read(job, settings), [each.read() for each in settings.mappings]
    )
    heap = HeapModel(snapshot)
    release = None if settings.android is None else release_named(settings.android)
    flagged = FlaggedHeap(heap, release, settings.pointer_size)
    extent = default_extent(heap) if heap.origin.is_image else settings.extent or default_extent(heap)
    app_classes = heap.classes.objects[heap.class_spaces == Space.APP]
    shared = [space for space in (Space.IMAGE, Space.ZYGOTE) if heap.census.objects[:, space].any()]
    costs = np.array(flagged.costs, np.float64)
    is_app_image = job.source is Source.APP_IMAGE
    notices = [
        each for each in gaps.input_notices(flagged) if not is_app_image or each.code != "unnamed_classes"
    ]
    origin, saved = heap.origin, job.saved
    return Reduction(
        mapping=mapping,
        name=saved.process if saved else origin.process or process_name(Values(heap)),
        pid=saved.pid if saved else origin.pid,
        build=saved.build if saved else origin.build,
        layout=flagged.layout.label,
        is_what_if=flagged.layout.is_what_if,
        pointer_size=flagged.layout.pointer_size,
        own_pointer_size=flagged.layout.own.pointer_size,
        collection=extent.value,
        notices=tuple(notices),
        class_names=heap.classes.names,
        kinds=flagged.kinds,
        class_spaces=heap.class_spaces,
        objects=heap.census.objects,
        bytes=heap.census.bytes,
        costs=np.repeat(costs, len(POINTER_SIZES) // costs.shape[1], axis=1),
        loads=_loads(flagged, extent, settings.clear_soft),
        shared={space: _shared_space(heap, space) for space in shared},
        app_class_ids=heap.objects.ids[app_classes].astype(np.int64),
        app_class_sizes=heap.sizes.of_objects[app_classes],
    )


def _loads(flagged: FlaggedHeap, extent: Extent, clear_soft: bool) -> Longs:
    collection = collect(flagged, extent, clear_soft)
    scanned = collection.tallies[:, Tally.SCANNED]
    per_class = np.array(
        [scanned, *(scanned * dispatch_loads(flagged)), *unchanged_loads(flagged, collection)]
    )
    by_kind = np.zeros((len(Kind), len(LOAD_COLUMNS)), np.int64)
    np.add.at(by_kind, flagged.kinds, per_class.T)
    return by_kind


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
