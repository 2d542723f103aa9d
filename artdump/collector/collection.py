"""One collection: its roots, its immune spaces, and reference processing in ART's order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from artdump.collector.choices import Extent
from artdump.collector.marker import PREFETCH_QUEUE_LENGTH, Graph, Mark, Progress, Tally, Workspace, mark_from
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.heap.model import HeapModel
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import NULL, Bytes, Indexes, Longs
from artdump_parsers.model.spaces import Space

_IMMUNE_SPACES = {
    Extent.FULL: [Space.IMAGE],
    Extent.PARTIAL: [Space.IMAGE, Space.ZYGOTE],
    Extent.EVERYTHING: [],
}


@dataclass(frozen=True)
class Collection:
    extent: Extent
    clear_soft: bool
    marks: Bytes
    tallies: Longs
    """Indexed by class, then by `Tally`."""
    processed: Counter[Kind]
    """References cleared, by kind; for finalizer references, referents revived for finalization."""
    order: Indexes
    """The objects in the order of their scans, if it was asked for."""


def default_extent(heap: HeapModel) -> Extent:
    return Extent.EVERYTHING if heap.origin.is_image else Extent.FULL


def collect(flagged: FlaggedHeap, extent: Extent, clear_soft: bool, keep_order: bool = False) -> Collection:
    heap, kinds = flagged.heap, flagged.kinds
    is_reference = np.isin(kinds, REFERENCE_KINDS)
    referent_slots = np.where(is_reference, heap.shapes.referent_slots, np.int32(NULL))
    graph = Graph(heap.references, heap.objects.classes, heap.classes.objects, kinds, referent_slots)

    marks = np.zeros(len(heap.objects), np.uint8)
    # An app image is as immune as the boot image, although it counts as the app's.
    is_all_immune = heap.origin.is_image and extent is not Extent.EVERYTHING
    for space in Space if is_all_immune else _IMMUNE_SPACES[extent]:
        marks[heap.objects.spaces == space.value] = Mark.IMMUNE
    work = Workspace(
        marks=marks,
        tallies=np.zeros((len(kinds), len(Tally)), np.int64),
        stack=np.empty(len(marks), np.int32),
        prefetch_queue=np.empty(PREFETCH_QUEUE_LENGTH, np.int32),
        delayed=np.empty(heap.census.objects[is_reference].sum(), np.int32),
        order=np.empty(len(marks) if keep_order else 0, np.int32),
    )
    processed: Counter[Kind] = Counter()

    def clear_white(references: Indexes, *cleared_kinds: Kind) -> None:
        owners = graph.class_of[references]
        referents = graph.references.targets[graph.references.starts[references] + referent_slots[owners]]
        for kind in cleared_kinds:
            processed[kind] += int(((kinds[owners] == kind) & (marks[referents] == Mark.WHITE)).sum())

    with progress.stage("Marking"):
        # With no card table to say which immune objects point outwards, all of them are visited.
        immune = np.flatnonzero(marks).astype(np.int32)
        kept = NULL if clear_soft else Kind.SOFT_REFERENCE.value
        traced = Progress(*mark_from(graph, work, root_objects(heap, extent), immune, kept, Progress()))
        # Weak references are cleared before finalizers revive anything.
        clear_white(work.delayed[: traced.delayed], Kind.SOFT_REFERENCE, Kind.WEAK_REFERENCE)
        nothing = np.empty(0, np.int32)
        revived = Progress(*mark_from(graph, work, nothing, nothing, Kind.FINALIZER_REFERENCE.value, traced))
        processed[Kind.FINALIZER_REFERENCE] = revived.forwarded
        clear_white(work.delayed[traced.delayed : revived.delayed], Kind.SOFT_REFERENCE, Kind.WEAK_REFERENCE)
        clear_white(work.delayed[: revived.delayed], Kind.PHANTOM_REFERENCE)
    return Collection(extent, clear_soft, marks, work.tallies, processed, work.order[: revived.scanned])


def root_objects(heap: HeapModel, extent: Extent) -> Indexes:
    if heap.origin.is_image:
        return np.arange(len(heap.objects), dtype=np.int32)
    objects, spaces = heap.real_roots.objects, heap.objects.spaces
    if extent is Extent.EVERYTHING:
        # Nothing in an image ever dies, even when it is scanned like the rest.
        objects = np.concatenate([objects, np.flatnonzero(spaces == Space.IMAGE.value).astype(np.int32)])
    return objects
