"""What classes and dex caches hold outside the heap: fields, methods and cached entries."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump.collector.collection import Collection
from artdump.collector.marker import Mark
from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Indexes, Longs
from artdump_parsers.model.classes import ART_METHOD, DEX_CACHE, Role
from artdump_parsers.model.spaces import Space


class Guess(IntEnum):
    EXPECTED = 0
    FEWEST = 1
    MOST = 2


# For a class, by `Guess`. In the boot images of Android 7 to 16, these are the mean, and the 5th and 95th
# percentiles of the means of their dex files of at least 100 classes.
METHODS = (11.3, 5.3, 14.2)
COPIED_METHODS = (0.60, 0.05, 1.24)
PRIMITIVE_FIELDS = (3.5, 0.7, 6.0)

# An image spells one of them in another way than a dump does.
_CACHE_LENGTHS = (
    "numStrings",
    "numResolvedTypes",
    "numResolvedMethodTypes",
    "numResolvedCallSites",
    "numPreResolvedStrings",
    "numPreresolvedStrings",
)


class Members(NamedTuple):
    """By class; 0 unless its class object is scanned. Each array that exists has its length loaded."""

    fields: Longs
    field_arrays: Longs
    methods: Longs
    method_arrays: Longs


def class_members(heap: HeapModel, collection: Collection, guess: Guess = Guess.EXPECTED) -> Members:
    classes, stored = heap.classes, heap.classes.stored
    # In Android 5 they are objects, which are scanned like any other.
    has_members = is_from_dex(heap, collection) & ~heap.census.objects[classes.named(ART_METHOD)].any()

    def spread(by_guess: tuple[float, ...], among: Bools) -> Longs:
        """Whole numbers with the guess's mean."""
        running = np.floor(np.cumsum(among & has_members) * by_guess[guess] + 0.5).astype(np.int64)
        return np.diff(running, prepend=0)

    instance = classes.fields.count(classes.fields.roles != Role.INVENTED.value)
    instance += spread(PRIMITIVE_FIELDS, np.full(len(classes), classes.graph is not None))
    static = classes.statics.count(classes.statics.roles == Role.DECLARED.value)
    is_stored, is_declared = stored.methods != UNKNOWN, stored.declared_methods != UNKNOWN
    methods = np.select(
        [is_stored, is_declared],
        [stored.methods, stored.declared_methods + spread(COPIED_METHODS, is_declared)],
        spread(METHODS, ~is_declared),
    )
    direct = np.where(stored.direct_methods == UNKNOWN, 1, stored.direct_methods)
    is_split = collection.plan.tails.splits_methods & (direct > 0) & (methods > direct)
    columns = instance + static, np.sign(instance) + np.sign(static), methods, np.sign(methods) + is_split
    return Members(*(each * has_members for each in columns))


def is_scanned(heap: HeapModel, collection: Collection) -> Bools:
    """By class: whether its class object is."""
    scanned: Bools = heap.classes.is_present & (collection.marks[heap.classes.objects] == Mark.MARKED.value)
    return scanned


def is_from_dex(heap: HeapModel, collection: Collection) -> Bools:
    """By class: whether its class object is scanned, and has a dex cache."""
    return is_scanned(heap, collection) & ~heap.classes.is_array & ~heap.classes.is_primitive


def has_marked_dex_cache(heap: HeapModel, collection: Collection) -> Bools:
    """As `is_from_dex()`, without the boot classes if an immune image has their dex caches."""
    is_immune = Space.IMAGE in collection.plan.immune_spaces(collection.extent)
    is_in_image = (heap.classes.loaders == NULL) & is_immune & heap.census.objects[:, Space.IMAGE].any()
    marked: Bools = is_from_dex(heap, collection) & ~is_in_image
    return marked


def unlisted_entries(heap: HeapModel, collection: Collection) -> tuple[Indexes, Longs]:
    """The dex caches that are scanned, and how many entries each loads beside the objects that it lists.

    From Android 14 a dex cache does not store its arrays' lengths, so a dump shows none.
    """
    values = Values(heap)
    caches = values.instances_of(DEX_CACHE)
    caches = caches[
        (collection.marks[caches] == Mark.MARKED.value) & collection.plan.tails.loads_empty_entries
    ]
    entries = sum(values.numbers(caches, DEX_CACHE, name).values for name in _CACHE_LENGTHS)
    starts = heap.references.starts
    listed = starts[caches + 1] - starts[caches] - heap.classes.slot_counts[heap.objects.classes[caches]]
    return caches, np.maximum(entries - listed, 0)
