"""Turns what a collection scanned into the loads that ART would make, before and after the class flags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from artdump.collector.choices import Build
from artdump.collector.collection import Collection
from artdump.collector.marker import Mark, Tally
from artdump.collector.scanning.counts import AppliedScanner
from artdump.collector.scanning.shipped import AFTER, BEFORE
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.flags.tables import sum_by_kind
from artdump.heap.shapes import instantiable_by_access_flags
from artdump_parsers.compute.columns import Longs
from artdump_parsers.model.classes import Role
from artdump_parsers.vm.class_size import bitmap_overflows, overflow_bitmap_words

LOAD_COLUMNS = ("objects", "before", "after", "slots", "mark_bits", "tails")

_STATUS_AND_STATIC_COUNT = 2
# Three to reach the pointer size, then the primitive type, and the access flags twice.
_FINDING_THE_STATICS = 6
_CLASS_TABLE_POINTER = 1
_REFERENT = 1
_PENDING_NEXT = 1


class UnchangedLoads(NamedTuple):
    """Per class, over its scanned instances: the loads that are the same with and without the flags."""

    slots: Longs
    mark_bits: Longs
    tails: Longs


class LoadTotals(NamedTuple):
    """All the loads of a collection, without the flags and with them."""

    before: int
    after: int

    @classmethod
    def of(cls, sums: Sequence[int]) -> "LoadTotals":
        """`sums` are over all kinds, in the order of LOAD_COLUMNS."""
        _objects, before, after, *unchanged = map(int, sums)
        return cls(before + sum(unchanged), after + sum(unchanged))

    @property
    def saving(self) -> float | None:
        return 1 - self.after / self.before if self.before else None


def loads_by_kind(flagged: FlaggedHeap, collection: Collection, dispatch: Longs | None = None) -> Longs:
    """Indexed by kind, then as LOAD_COLUMNS. `dispatch` stands in for `dispatch_loads()`."""
    dispatch = dispatch_loads(flagged) if dispatch is None else dispatch
    scanned = collection.tallies[:, Tally.SCANNED]
    per_class = np.array([scanned, *(scanned * dispatch), *unchanged_loads(flagged, collection)])
    return sum_by_kind(flagged.kinds, per_class.T)


def dispatch_loads(flagged: FlaggedHeap) -> Longs:
    """Per instance: indexed by before and after, then by class."""
    return np.array(
        [AppliedScanner(flagged, each, Build.RELEASE).dispatch_loads() for each in (BEFORE, AFTER)]
    )


def unchanged_loads(flagged: FlaggedHeap, collection: Collection) -> UnchangedLoads:
    heap, kinds = flagged.heap, flagged.kinds
    classes = heap.classes
    scanned, listed, mark_tests, delayed = (collection.tallies[:, tally] for tally in Tally)

    has_referent = np.isin(kinds, REFERENCE_KINDS) & (heap.shapes.referent_slots >= 0)
    own_fields = len(flagged.layout.release.reference_members("mirror::Class"))
    fields = np.where(kinds == Kind.CLASS, own_fields, classes.slot_counts - has_referent)
    slots = np.where(classes.is_array, listed, scanned * fields)

    holds_natively = np.isin(kinds, (Kind.CLASS_LOADER, Kind.DEX_CACHE))
    tails = np.where(holds_natively, listed - slots, 0)
    tails += scanned * (kinds == Kind.CLASS_LOADER) * _CLASS_TABLE_POINTER
    tails += scanned * (kinds == Kind.CLASS) * _STATUS_AND_STATIC_COUNT
    for tests_to_find_it, kind in enumerate(REFERENCE_KINDS, start=1):
        tails += (kinds == kind) * (scanned * _REFERENT + delayed * (tests_to_find_it + _PENDING_NEXT))
    tails += scanned * _overflow_loads(flagged)

    # A class's statics are loaded when its class object, an instance of java.lang.Class, is scanned.
    rows = np.flatnonzero(classes.is_present & (collection.marks[classes.objects] == Mark.MARKED))
    statics = classes.statics.count(classes.statics.is_slot & (classes.statics.roles != Role.HEADER.value))[
        rows
    ]
    loads_vtable_length = instantiable_by_access_flags(classes)[0][rows]
    class_class = heap.objects.classes[classes.objects[rows]]
    np.add.at(slots, class_class, statics)
    np.add.at(tails, class_class, (statics > 0) * (_FINDING_THE_STATICS + loads_vtable_length))
    return UnchangedLoads(slots, mark_tests, tails)


def _overflow_loads(flagged: FlaggedHeap) -> Longs:
    """Per instance: what it takes to find the reference fields where one bitmap word cannot list them."""
    classes, release = flagged.heap.classes, flagged.layout.release
    extents = flagged.heap.shapes.reference_extents
    if release.overflow_bitmap:
        # The class size, then each word of the longer bitmap.
        loads = 1 + overflow_bitmap_words(release, extents)
    else:
        # The class pointer again. Then for each class its count and superclass, and that one's object size.
        loads = 1 + classes.hierarchy.sum(2 + (classes.own_slot_counts > 0).astype(np.int64))
    is_fixed_size = ~classes.is_array & ~np.isin(flagged.kinds, (Kind.CLASS, Kind.STRING))
    return np.where(is_fixed_size & bitmap_overflows(release, extents), loads, 0)
