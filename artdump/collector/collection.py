"""One collection: its roots, its immune spaces, and reference processing in ART's order."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from artdump.collector.choices import Extent, Request
from artdump.collector.detection import detect_collector
from artdump.collector.marker import Graph, Mark, Progress, Tally, Workspace, mark_from
from artdump.collector.plans import PLANS, Plan
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import NULL, Bytes, Indexes, Longs
from artdump_parsers.model.spaces import Space


@dataclass(frozen=True)
class Collection:
    plan: Plan
    collector_source: str
    """As `Detected.source`."""
    extent: Extent
    clear_soft: bool
    marks: Bytes
    tallies: Longs
    """Indexed by class, then by `Tally`."""
    processed: Counter[Kind]
    """References cleared, by kind; for finalizer references, referents revived for finalization."""
    order: Indexes
    """The objects in the order of their scans, if it was asked for."""

    @property
    def scanned(self) -> Longs:
        """By class."""
        return self.tallies[:, Tally.SCANNED]


def collect(flagged: FlaggedHeap, request: Request, keep_order: bool = False) -> Collection:
    heap, kinds = flagged.heap, flagged.kinds
    collector, source = (request.collector, "requested") if request.collector else detect_collector(flagged)
    plan = PLANS[collector]
    extent = request.extent or (Extent.EVERYTHING if heap.origin.is_image else Extent.FULL)
    clear_soft = plan.clears_soft if request.clear_soft is None else request.clear_soft
    is_reference = np.isin(kinds, REFERENCE_KINDS)
    referent_slots = np.where(is_reference, heap.shapes.referent_slots, np.int32(NULL))
    graph = Graph(heap.references, heap.objects.classes, heap.classes.objects, kinds, referent_slots)

    marks = np.zeros(len(heap.objects), np.uint8)
    for space in plan.immune_spaces(extent):
        marks[heap.objects.spaces == space.value] = Mark.IMMUNE
    if extent is not Extent.EVERYTHING:
        marks[flagged.app_images] = Mark.IMMUNE
    work = Workspace(
        marks=marks,
        tallies=np.zeros((len(kinds), len(Tally)), np.int64),
        stack=np.empty(len(marks), np.int32),
        prefetch_queue=np.empty(max(plan.after._queue_length, 1), np.int32),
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
        traced = Progress(*mark_from(graph, work, root_objects(flagged, extent), immune, kept, Progress()))
        # Weak references are cleared before finalizers revive anything.
        clear_white(work.delayed[: traced.delayed], Kind.SOFT_REFERENCE, Kind.WEAK_REFERENCE)
        nothing = np.empty(0, np.int32)
        revived = Progress(*mark_from(graph, work, nothing, nothing, Kind.FINALIZER_REFERENCE.value, traced))
        processed[Kind.FINALIZER_REFERENCE] = revived.forwarded
        clear_white(work.delayed[traced.delayed : revived.delayed], Kind.SOFT_REFERENCE, Kind.WEAK_REFERENCE)
        clear_white(work.delayed[: revived.delayed], Kind.PHANTOM_REFERENCE)
    return Collection(
        plan, source, extent, clear_soft, marks, work.tallies, processed, work.order[: revived.scanned]
    )


def root_objects(flagged: FlaggedHeap, extent: Extent) -> Indexes:
    heap = flagged.heap
    if heap.origin.is_image:
        return np.arange(len(heap.objects), dtype=np.int32)
    roots = [heap.real_roots.objects, flagged.held_by_omitted_fields]
    if extent is Extent.EVERYTHING:
        # Nothing in an image ever dies, even when it is scanned like the rest.
        roots += rows_where(np.arange(len(Space)) == Space.IMAGE, heap.objects.spaces), flagged.app_images
    return np.concatenate(roots)
