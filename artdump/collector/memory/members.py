"""The native arrays of a class's fields and methods. Each has a length, and records that begin with roots."""

import numpy as np

from artdump.collector.memory.words import WORD, ClassOffsets
from artdump.collector.native_roots import Members
from artdump.collector.plans import Tails
from artdump_parsers.compute.columns import Bools, Counts, Longs, concatenated_ranges, starts_from_counts


def array_starts(members: Members, at: ClassOffsets) -> Longs:
    """Each class's fields, then each class's methods, as in an image; and the end."""
    sizes = np.concatenate([at.field_size * members.fields, at.method_size * members.methods])
    return starts_from_counts(sizes + WORD * (sizes > 0))


def write_members(
    memory: Counts,
    members: Members,
    at: ClassOffsets,
    tails: Tails,
    first: int,
    classes: Longs,
    is_marked: Bools,
) -> None:
    """`is_marked` says whose dex cache is. The class stands in for that, which is alive as long as it is."""
    dex_caches = classes * is_marked
    if tails.class_references > at.references:
        memory[(classes + at.native_arrays) // WORD + 2] = dex_caches
    fields, methods = (first + array_starts(members, at)[:-1]).reshape(2, -1)
    sorts = (
        (fields, members.fields, members.field_arrays, at.field_size, [classes]),
        (
            methods,
            members.methods,
            members.method_arrays,
            at.method_size,
            [classes, *[dex_caches] * (tails.method_roots - 1)],
        ),
    )
    for pointer, (addresses, counts, arrays, size, roots) in enumerate(sorts):
        memory[(classes + at.native_arrays) // WORD + pointer] = addresses * (counts > 0)
        # Where ART has two arrays, the one here says so in its lowest bit, and has its length loaded twice.
        memory[addresses[counts > 0] // WORD] = (2 * counts + arrays - 1)[counts > 0]
        records = np.repeat(addresses + WORD, counts) + size * concatenated_ranges(0 * counts, counts)
        for place, targets in enumerate(roots):
            memory[records // WORD + place] = np.repeat(targets, counts)
