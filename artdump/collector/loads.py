"""Turns what a collection scanned into the loads that ART would make, under each of two scanners."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from artdump.collector import native_roots
from artdump.collector.applied import AppliedScanner
from artdump.collector.collection import Collection
from artdump.collector.marker import Tally
from artdump.collector.native_roots import Guess
from artdump.collector.plans import Tails
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump.flags.tables import sum_by_kind
from artdump.heap.shapes import is_abstract_class
from artdump_parsers.compute.columns import Longs
from artdump_parsers.model.classes import Role
from artdump_parsers.vm.class_size import bitmap_overflows, overflow_bitmap_words

UNCHANGED_COLUMNS = ("slots", "mark_bits", "tails", "native_roots")
LOAD_COLUMNS = ("objects", "before", "after", *UNCHANGED_COLUMNS)

# Its status, the count of its static references, and four pointers to its native arrays.
_OF_EVERY_CLASS = 6
# The primitive type and the access flags twice; then the vtable's length, or the component type.
_FINDING_THE_STATICS = 4
# The runtime, its class linker, and the value.
_FINDING_THE_POINTER_SIZE = 3
_CLASS_TABLE_POINTER = 1
# A load and a compare-and-swap, to set the gray bit and again to clear it.
_LOCK_WORDS = 4


class _Unchanged(NamedTuple):
    """Per class, over its scanned instances: the loads that are the same under every scanner."""

    slots: Longs
    mark_bits: Longs
    tails: Longs
    native_roots: Longs
    bookkeeping: int


class LoadTotals(NamedTuple):
    """All the loads of a collection, under the baseline and under the scanner."""

    before: int
    after: int
    bookkeeping_before: int
    bookkeeping_after: int
    perhaps_fewer: int
    perhaps_more: int
    """How far both totals may be off, since the input does not show all that classes hold natively."""

    @classmethod
    def sum_of(cls, totals: Iterable["LoadTotals"]) -> "LoadTotals":
        return cls(*np.array([[0] * len(cls._fields), *totals]).sum(axis=0).tolist())

    @property
    def shares(self) -> dict[str, float | None]:
        saved, before = self.before - self.after, self.before
        with_bookkeeping = saved + self.bookkeeping_before - self.bookkeeping_after
        if not before:
            return dict.fromkeys(SHARE_COLUMNS)
        ends = sorted(saved / whole for whole in (before - self.perhaps_fewer, before + self.perhaps_more))
        shares = saved / before, *ends, with_bookkeeping / (before + self.bookkeeping_before)
        return dict(zip(SHARE_COLUMNS, shares, strict=True))


SHARE_COLUMNS = ("saving", "saving_low", "saving_high", "saving_with_bookkeeping")


class Loads(NamedTuple):
    by_kind: Longs
    """Indexed by kind, then as LOAD_COLUMNS."""
    totals: LoadTotals


def count_loads(flagged: FlaggedHeap, collection: Collection, applied: Sequence[AppliedScanner]) -> Loads:
    """`applied` is the baseline, and then the scanner."""
    scanned, of_objects = collection.scanned, _of_objects(flagged, collection)
    of_classes = [_of_class_objects(flagged, collection, guess) for guess in Guess]
    usual = of_classes[Guess.EXPECTED]
    dispatch = [scanned * each.dispatch_loads() for each in applied]
    per_class = np.array([scanned, *dispatch, *(np.array(of_objects[:-1]) + usual[:-1])])
    by_kind = sum_by_kind(flagged.kinds, per_class.T)
    _objects, before, after, *unchanged = by_kind.sum(axis=0).tolist()
    expected, fewest, most = (int(np.sum(each[:-1])) for each in of_classes)
    bookkeeping = of_objects.bookkeeping + usual.bookkeeping
    totals = (
        *(each + sum(unchanged) for each in (before, after)),
        *(bookkeeping + _bookkeeping_of(each, collection) for each in applied),
        *(max(each, 0) for each in (expected - fewest, most - expected)),
    )
    return Loads(by_kind, LoadTotals(*totals))


def _bookkeeping_of(applied: AppliedScanner, collection: Collection) -> int:
    """The part that depends on the scanner. Marking the roots is not counted."""
    costs, scanned = collection.plan.bookkeeping, collection.scanned
    pushed_by_scans = scanned - collection.tallies[:, Tally.SEEDS]
    of_stack = (costs.pop * scanned + costs.push * pushed_by_scans) @ applied.is_pushed
    # Position-independent code loads a global's address first.
    return int(of_stack + scanned @ (applied.global_loads() - costs.immune_test * ~applied.marks_class))


def _of_objects(flagged: FlaggedHeap, collection: Collection) -> _Unchanged:
    """All but what depends on which class a class object stands for."""
    heap, kinds, plan = flagged.heap, flagged.kinds, collection.plan
    classes, scanned, tally = heap.classes, collection.scanned, collection.tallies.T
    listed, is_reference = tally[Tally.LISTED_SLOTS], np.isin(kinds, REFERENCE_KINDS)

    has_referent = is_reference & (heap.shapes.referent_slots >= 0)
    fields = np.where(kinds == Kind.CLASS, _own_references(flagged), classes.slot_counts - has_referent)
    slots = np.where(classes.is_array, listed, scanned * fields)
    entries = np.where(np.isin(kinds, (Kind.CLASS_LOADER, Kind.DEX_CACHE)), listed - slots, 0)
    caches, unlisted = native_roots.unlisted_entries(heap, collection)
    np.add.at(entries, heap.objects.classes[caches], unlisted)

    is_gray = plan.tails.uses_gray_bit
    by_kind = np.zeros(len(Kind), np.int64)
    by_kind[[Kind.CLASS, Kind.CLASS_LOADER]] = (
        _OF_EVERY_CLASS + _more_references(flagged, plan.tails),
        _CLASS_TABLE_POINTER,
    )
    by_kind[Kind.DEX_CACHE], by_kind[list(REFERENCE_KINDS)] = plan.tails.dex_cache_words, 1 + is_gray
    tails = scanned * (by_kind[kinds] + _overflow_loads(flagged) + _LOCK_WORDS * is_gray)
    tails += tally[Tally.SET_REFERENTS] * plan.tails.reloads_set_referent
    for tests_to_find_it, kind in enumerate(REFERENCE_KINDS, start=1):
        # Then its `pendingNext`, and that of the queue's head unless it is the first.
        delayed = tally[Tally.DELAYED] * (kinds == kind)
        tails += delayed * (tests_to_find_it + 2)
        tails[np.flatnonzero(delayed)[:1]] -= 1

    tests, costs = tally[Tally.MARK_TESTS], plan.bookkeeping
    bookkeeping = costs.mark_test * tests + costs.immune_test * tally[Tally.IMMUNE_TESTS]
    bookkeeping += scanned * (costs.per_object + _FINDING_THE_POINTER_SIZE * (kinds == Kind.CLASS))
    mark_bits = tests + is_gray * (scanned + tally[Tally.TESTED_REFERENTS])
    return _Unchanged(slots, mark_bits, tails, entries, int(bookkeeping.sum()))


def _of_class_objects(flagged: FlaggedHeap, collection: Collection, guess: Guess) -> _Unchanged:
    """A class's statics, fields and methods are loaded when its class object is scanned."""
    heap, tails, costs = flagged.heap, collection.plan.tails, collection.plan.bookkeeping
    classes, is_scanned = heap.classes, native_roots.is_scanned(heap, collection)
    statics = classes.statics.count(classes.statics.is_slot & (classes.statics.roles != Role.HEADER.value))
    fields, field_arrays, methods, method_arrays = native_roots.class_members(heap, collection, guess)

    more_references = _more_references(flagged, tails)
    words = (statics > 0) * (_FINDING_THE_STATICS + is_abstract_class(classes))
    words += methods * tails.tests_proxy
    roots = fields + methods * tails.method_roots
    native = roots + methods * tails.method_reloads + field_arrays + method_arrays
    to_dex_cache = native_roots.is_from_dex(heap, collection) * (more_references + roots - fields - methods)
    is_tested = native_roots.has_marked_dex_cache(heap, collection)
    tests = fields + methods + to_dex_cache * is_tested
    bookkeeping = costs.mark_test * tests + costs.immune_test * to_dex_cache * ~is_tested
    bookkeeping += costs.native_root * roots

    columns = np.zeros((len(classes), len(UNCHANGED_COLUMNS)), np.int64)
    class_class = heap.objects.classes[classes.objects[is_scanned]]
    by_class_object = np.array([statics, tests, words, native])[:, is_scanned]
    for row in np.unique(class_class).tolist():
        columns[row] = by_class_object[:, class_class == row].sum(axis=1)
    return _Unchanged._make([*columns.T, int(bookkeeping.sum())])


def _own_references(flagged: FlaggedHeap) -> int:
    return len(flagged.layout.release.reference_members("mirror::Class"))


def _more_references(flagged: FlaggedHeap, tails: Tails) -> int:
    """That a class object has in the collector's own time."""
    return max(tails.class_references - _own_references(flagged), 0)


def _overflow_loads(flagged: FlaggedHeap) -> Longs:
    """Per instance: what it takes to find the reference fields where one bitmap word cannot list them."""
    classes, release = flagged.heap.classes, flagged.layout.release
    extents = flagged.heap.shapes.reference_extents
    if release.overflow_bitmap:
        # The class size, then each word of the longer bitmap.
        loads = 1 + overflow_bitmap_words(release, extents)
    else:
        # The class pointer again. Each class has its count and its superclass loaded. One with references
        # has its superclass loaded once more, with that one's object size; Object's is the class pointer.
        loads = 2 + classes.hierarchy.sum(2 + 2 * (classes.own_slot_counts > 0).astype(np.int64))
    is_fixed_size = ~classes.is_array & ~np.isin(flagged.kinds, (Kind.CLASS, Kind.STRING))
    return np.where(is_fixed_size & bitmap_overflows(release, extents), loads, 0)
