"""One way of seeing a heap's objects, edges and sizes, and what is held under it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump.core.cache import once
from artdump.flags.kinds import Kind
from artdump.heap.model import HeapModel
from artdump.retention.dominators import DominatorTree, find_dominators
from artdump.retention.graph import NO_SLOT, Graph
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Bytes, Indexes, Integers, Longs
from artdump_parsers.model.snapshot import Objects, RootKind, Roots

_LEVELS = {
    Kind.SOFT_REFERENCE: Level.SOFT,
    Kind.FINALIZER_REFERENCE: Level.FINALIZER,
    Kind.WEAK_REFERENCE: Level.WEAK,
    Kind.PHANTOM_REFERENCE: Level.PHANTOM,
}

ROOTS_BY_PREFERENCE = (
    RootKind.STICKY_CLASS,
    RootKind.THREAD_OBJECT,
    RootKind.JAVA_FRAME,
    RootKind.JNI_LOCAL,
    RootKind.JNI_GLOBAL,
)
"""Where paths are equally short, the root that tells a reader most wins. The other kinds follow."""

STACK_ROOTS = (RootKind.JAVA_FRAME, RootKind.JNI_LOCAL, RootKind.NATIVE_STACK)
TRANSIENT_ROOTS = (*STACK_ROOTS, RootKind.JNI_MONITOR, RootKind.MONITOR_USED)


class NativeSizes(NamedTuple):
    """The few objects with which native memory is registered, rising, and its bytes."""

    objects: Indexes
    sizes: Longs

    def of(self, objects: Integers) -> Longs:
        if not len(self.objects):
            return np.zeros(len(objects), np.int64)
        rows = np.minimum(np.searchsorted(self.objects, objects), len(self.objects) - 1)
        return np.where(self.objects[rows] == objects, self.sizes[rows], 0)


@dataclass(frozen=True)
class View:
    heap: HeapModel
    objects: Objects
    graph: Graph
    native: NativeSizes
    roots: Roots
    """Each is of an object in the heap."""
    immortal_as: Bytes | None = None
    """By object: 0, or if it lives whether or not anything holds it, the root that it is if nothing does."""
    own_sizes: Longs | None = None

    @property
    def sizes(self) -> Longs:
        return self.heap.sizes.of_objects if self.own_sizes is None else self.own_sizes

    @property
    def immortal(self) -> Bools:
        return np.zeros(len(self.objects), np.bool_) if self.immortal_as is None else self.immortal_as > 0

    def roots_of(self, objects: Integers) -> Roots:
        """For each, its most telling record, or one that says why it lives without any."""
        records, roots = self.root_records(objects), self.roots
        kinds = np.zeros(len(objects), np.uint8) if self.immortal_as is None else self.immortal_as[objects]
        kinds[kinds == 0] = RootKind.VM_INTERNAL
        kinds[records >= 0] = roots.kinds[records[records >= 0]]
        threads, frames = (np.append(each, UNKNOWN)[records] for each in (roots.threads, roots.frames))
        return Roots(objects.astype(np.int32), kinds, threads, frames)

    def root_records(self, objects: Integers) -> Longs:
        """Each root's most telling record; NULL for an immortal object that nothing holds."""
        roots, records = self._first_records
        rows = np.searchsorted(roots[:-1], objects)
        return np.where(roots[rows] == objects, records[rows], NULL)

    @once
    def _first_records(self) -> tuple[Longs, Longs]:
        """The roots' objects, rising, and their records. Both end in NULL."""
        roots, records = np.unique(self.roots.objects, return_index=True)
        return np.append(roots, NULL), np.append(records, NULL)

    def search(
        self,
        keeps_paths: bool,
        adopts_garbage: bool = False,
        tiers: Integers | Bools | None = None,
        without: Integers | None = None,
    ) -> Search:
        """Searches from the roots, but not through the objects `without`.

        `tiers` is by root: a later one is started from when the earlier have led as far as they can.
        """
        search = Search(self.graph, keeps_paths)
        with progress.stage("Searching"):
            if without is not None:
                search.levels[without] = Level.STRONG
            for tier in [] if tiers is None else np.unique(tiers):
                search.start_from(self.roots.objects[tiers == tier])
            search.start_from(self.roots.objects)
            if self.immortal_as is not None:
                search.adopt(self.immortal)
            search.finish(adopts_garbage)
        return search


def graph_of(heap: HeapModel, kinds: Bytes) -> Graph:
    levels = np.array([_LEVELS.get(kind, Level.STRONG) for kind in Kind], np.uint8)[kinds]
    slots = heap.shapes.referent_slots
    referent_slots = np.where((levels != Level.STRONG) & (slots >= 0), slots, np.int32(NO_SLOT))
    no_cuts = np.zeros(len(levels), np.bool_), np.zeros(len(heap.references.targets) // 8 + 1, np.uint8)
    return Graph(
        *heap.references, heap.objects.classes, heap.classes.objects, referent_slots, levels, *no_cuts
    )


def real_view(heap: HeapModel, graph: Graph, native: NativeSizes, immortal_as: Bytes | None) -> View:
    """The objects, references, sizes and roots that the runtime has."""
    roots = heap.real_roots
    if heap.origin.is_image:
        # In a running process, the class tables hold these.
        classes = heap.classes.objects[heap.classes.is_present]
        unknown = np.full(len(classes), UNKNOWN, np.int64)
        tabled = Roots(classes, np.full(len(classes), RootKind.STICKY_CLASS, np.uint8), unknown, unknown)
        roots = Roots(*map(np.concatenate, zip(vars(tabled).values(), vars(roots).values(), strict=True)))
    ranks = np.full(len(RootKind), len(ROOTS_BY_PREFERENCE))
    ranks[list(ROOTS_BY_PREFERENCE)] = range(len(ROOTS_BY_PREFERENCE))
    roots = roots.take(np.argsort(ranks[roots.kinds], kind="stable"))
    return View(heap, heap.objects, graph, native, roots, immortal_as)


class Retention:
    """Reachability and dominators, where references at least as strong as `weakest` hold."""

    def __init__(self, view: View, weakest: Level) -> None:
        self.view, self.weakest = view, weakest

    @once
    def paths(self) -> Search:
        return self.view.search(keeps_paths=True, adopts_garbage=self.weakest is Level.UNREACHABLE)

    @once
    def _reached(self) -> tuple[Bytes, Indexes]:
        # Only the levels are kept, since a search's queue is as long as the heap.
        adopts_garbage = self.weakest is Level.UNREACHABLE
        search: Search = (
            self.paths if once.has_begun(self, "paths") else self.view.search(False, adopts_garbage)
        )
        return search.levels, search.adopted

    @once
    def levels(self) -> Bytes:
        return self._reached[0]

    @property
    def roots(self) -> Indexes:
        return np.concatenate([self.view.roots.objects, self._adopted()])

    def _adopted(self) -> Indexes:
        adopts = self.view.immortal_as is not None or self.weakest is Level.UNREACHABLE
        return self._reached[1] if adopts else np.empty(0, np.int32)

    @once
    def tree(self) -> DominatorTree:
        return self.new_tree()

    def new_tree(self) -> DominatorTree:
        """For a caller that needs it only for a while."""
        return find_dominators(self.view.graph, self.view.roots.objects, self._adopted, self.weakest)

    @once
    def retained(self) -> Integers:
        """Java bytes, by position in the tree."""
        return self.tree.retained(self.view.sizes)

    @once
    def weights(self) -> Integers:
        """Java and native bytes together, by position in the tree."""
        return (
            self.tree.retained(self.view.sizes, *self.view.native)
            if len(self.view.native.objects)
            else self.retained
        )

    def held_by_class(self) -> tuple[Longs, Longs]:
        """Instances and their bytes, without what is not held."""
        view, census = self.view, self.view.heap.census
        loose = np.flatnonzero(self.levels > self.weakest.value)
        classes, count = view.objects.classes[loose], len(census.objects)
        loose_bytes = np.bincount(classes, view.sizes[loose], count).astype(np.int64)
        return census.objects.sum(axis=1) - np.bincount(classes, minlength=count), census.bytes.sum(
            axis=1
        ) - loose_bytes

    def retained_by(self, objects: Integers) -> tuple[Longs, Longs]:
        """Java bytes and native bytes; 0 for an object that is not held."""
        return self.retained_at(self.tree.positions[objects])

    def retained_at(self, positions: Integers) -> tuple[Longs, Longs]:
        java, both = (
            each[positions].astype(np.int64) * (positions >= 0) for each in (self.retained, self.weights)
        )
        return java, both - java
