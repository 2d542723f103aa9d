"""What a marker is handed before it scans anything: the roots, and the references out of immune objects."""

from enum import IntEnum

import numpy as np

from artdump.collector.collection import Collection, root_objects
from artdump.collector.marker import Mark
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.compute.columns import NULL, Longs, concatenated_ranges, starts_from_counts


class Hold(IntEnum):
    """How a pending object is held. It fits in the low bits of an address."""

    ROOT = 0
    SOFT = 1
    WEAK = 2
    FINALIZER = 3
    PHANTOM = 4


def starting_points(flagged: FlaggedHeap, collection: Collection, addresses: Longs) -> Longs:
    """Addresses with their `Hold`, in the order in which the counting replay meets them."""
    heap, (starts, targets) = flagged.heap, flagged.heap.references
    is_immune = collection.marks == Mark.IMMUNE.value
    immune = np.flatnonzero(is_immune)
    owners, counts = heap.objects.classes[immune], np.diff(starts)[immune].astype(np.int64)
    held, firsts = targets[concatenated_ranges(starts[immune], counts)], starts_from_counts(counts)[:-1]

    slots = heap.shapes.referent_slots[owners]
    refers = np.isin(flagged.kinds, REFERENCE_KINDS)[owners] & (slots >= 0) & (slots < counts)
    referents = held[(firsts + slots)[refers]]
    held[(firsts + slots)[refers]] = NULL
    holds = flagged.kinds[owners[refers]] - Kind.SOFT_REFERENCE.value + Hold.SOFT.value
    is_pending = (referents >= 0) & ~is_immune[np.maximum(referents, 0)]

    held = np.insert(held, firsts, heap.classes.objects[owners])
    roots = np.concatenate([root_objects(flagged, collection.extent), held[held >= 0]])
    roots = roots[~is_immune[roots]]
    roots = roots[np.sort(np.unique(roots, return_index=True)[1])]
    return np.concatenate([addresses[roots], addresses[referents[is_pending]] | holds[is_pending]])
