"""The objects that no collection of an input's own runtime frees, whether or not anything holds them."""

import numpy as np

from artdump.collector.detection import spares_zygote
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute.columns import Bytes
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.model.spaces import Space


def immortal_as(flagged: FlaggedHeap) -> Bytes | None:
    """By object: the kind of root that it is taken for, or 0. None if there are no such objects."""
    heap = flagged.heap
    if heap.origin.is_image:
        return np.full(len(heap.objects), RootKind.VM_INTERNAL, np.uint8)
    by_space = np.zeros(len(Space), np.uint8)
    by_space[Space.IMAGE] = RootKind.VM_INTERNAL
    by_space[Space.ZYGOTE] = RootKind.ZYGOTE if spares_zygote(flagged) else 0
    if not heap.census.objects[:, by_space > 0].any() and not len(flagged.held_by_omitted_fields):
        return None
    kinds: Bytes = by_space[heap.objects.spaces]
    kinds[flagged.app_images] = RootKind.APP_IMAGE
    kinds[flagged.held_by_omitted_fields] = RootKind.VM_INTERNAL
    return kinds
