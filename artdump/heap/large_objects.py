"""Tells the objects of ART's large-object space, which a dump labels like any other."""

from typing import Any

import numpy as np

from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Bools
from artdump_parsers.model.classes import STRING
from artdump_parsers.model.placement import looks_large
from artdump_parsers.model.spaces import Space


def has_own_pages(heap: HeapModel, objects: Any) -> Bools:
    classes, of_class = heap.classes, heap.objects.classes[objects]
    is_leaf = (classes.is_array & ~classes.is_object_array | classes.named(STRING))[of_class]
    is_large = looks_large(heap.objects.ids[objects].astype(np.int64), heap.sizes.of_objects[objects])
    found: Bools = is_large & is_leaf & (heap.objects.spaces[objects] != Space.IMAGE.value)
    return found
