"""Where each class's instances keep their references, and in which order a scan visits those."""

from typing import NamedTuple

import numpy as np

from artdump.collector.applied import scanned_as
from artdump.collector.memory.words import BITS_PER_WORD, HEADER, REFERENT, WORD
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.compute.columns import (
    NULL,
    Bools,
    Bytes,
    Indexes,
    Longs,
    round_up,
    row_of_each_item,
    starts_from_counts,
    sum_rows,
)
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import Runtime
from artdump_parsers.model.value_types import width_table
from artdump_parsers.vm.class_size import bitmap_overflows


class InstancePlan(NamedTuple):
    """By class. Only a class with instances has offsets."""

    kinds: Bytes
    sizes: Longs
    overflows: Bools
    long_bitmap_words: Longs
    referent_slots: Indexes
    starts: Longs
    offsets: Longs
    """Of the fields that a scan visits, in its order; the referent is not among them."""


def plan_instances(flagged: FlaggedHeap) -> InstancePlan:
    heap, release = flagged.heap, flagged.layout.release
    classes, own = heap.classes, heap.classes.own_slot_counts
    kinds = scanned_as(flagged)
    kinds[heap.objects.classes[classes.objects[classes.is_present]]] = Kind.CLASS
    has_fields = heap.census.objects.any(axis=1) & ~classes.is_array & (kinds != Kind.CLASS)

    sizes = _instance_sizes(flagged)
    firsts = classes.hierarchy.of_superclass(sizes, HEADER)
    extents = classes.hierarchy.max(np.where(own > 0, firsts + WORD * own, HEADER))
    overflows = has_fields & bitmap_overflows(release, extents)
    bitmap_words = (overflows & release.overflow_bitmap) * -((HEADER - extents) // (WORD * BITS_PER_WORD))

    starts = starts_from_counts(classes.slot_counts * has_fields)
    offsets = np.empty(starts[-1], np.int64)
    _list_offsets(classes.superclasses, own, firsts, overflows & (bitmap_words == 0), starts, offsets)

    is_reference = np.isin(kinds, REFERENCE_KINDS)
    may_refer = is_reference & (heap.shapes.referent_slots >= 0)
    is_referent = may_refer[row_of_each_item(starts)] & (offsets == REFERENT)
    has_referent = sum_rows(starts, is_referent) > 0
    # Only in a damaged dump does a reference have no field where the marker looks for its referent.
    kinds[is_reference & ~has_referent] = Kind.NORMAL
    referent_slots = np.where(has_referent, heap.shapes.referent_slots, np.int32(NULL))
    starts = starts_from_counts(np.diff(starts) - has_referent)
    return InstancePlan(kinds, sizes, overflows, bitmap_words, referent_slots, starts, offsets[~is_referent])


def _instance_sizes(flagged: FlaggedHeap) -> Longs:
    """Under ART's layout, in whole words. Whatever the input states, no two fields overlap."""
    classes = flagged.heap.classes
    if flagged.heap.origin.runtime is Runtime.JVM:
        added = round_up(sum_rows(classes.fields.starts, width_table(WORD)[classes.fields.types]), WORD)
    else:
        stated = round_up(np.maximum(classes.instance_sizes, HEADER), WORD)
        added = stated - classes.hierarchy.of_superclass(stated, HEADER)
    return HEADER + classes.hierarchy.sum(np.maximum(added, WORD * classes.own_slot_counts))


@kernel
def _list_offsets(
    superclasses: Indexes, own: Longs, firsts: Longs, is_walked: Bools, starts: Longs, offsets: Longs
) -> None:
    for cls in range(len(own)):
        ancestor, listed = np.int64(cls), 0
        while listed < starts[cls + 1] - starts[cls]:
            # A walk up the superclasses meets the subclass's fields first; a bitmap has them last.
            first = starts[cls] + listed if is_walked[cls] else starts[cls + 1] - listed - own[ancestor]
            for field in range(own[ancestor]):
                offsets[first + field] = firsts[ancestor] + WORD * field
            listed += own[ancestor]
            ancestor = superclasses[ancestor]
