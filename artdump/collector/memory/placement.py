"""Gives each object an address."""

import numpy as np

from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.columns import Longs, round_up
from artdump_parsers.model.snapshot import Runtime
from artdump_parsers.model.spaces import Space
from artdump_parsers.vm.members import OBJECT_ALIGNMENT

GRANULE = 64 * 1024
"""Empty stretches shrink by multiples of this, so an object keeps its cache set while a way is no larger."""


def place(flagged: FlaggedHeap, sizes: Longs, written: Longs, first: int) -> tuple[Longs, int]:
    """The objects' addresses, and where they end. The images come first, then the zygote.

    ART's objects keep their distances, unless the `written` bytes of one need more room. Other runtimes'
    are packed in order of id, at their `sizes` under ART's layout.
    """
    heap, spaces = flagged.heap, flagged.heap.objects.spaces.copy()
    spaces[flagged.app_images] = Space.IMAGE
    addresses = np.empty(len(spaces), np.int64)
    for space in (Space.IMAGE, Space.ZYGOTE, Space.APP):
        rows = np.flatnonzero(spaces == space.value)
        if len(rows):
            first, distances, room = round_up(first, GRANULE), sizes[rows], written[rows]
            if heap.origin.runtime is Runtime.ART:
                ids = (heap.objects.ids[rows] % 2**62).astype(np.int64) & -OBJECT_ALIGNMENT
                first += int(ids[0]) % GRANULE
                distances[:-1] = np.diff(ids)
            steps = round_up(room + np.maximum(distances - room, 0) % GRANULE, OBJECT_ALIGNMENT)
            addresses[rows] = first + np.cumsum(steps) - steps
            first += int(steps.sum())
    return addresses, first
