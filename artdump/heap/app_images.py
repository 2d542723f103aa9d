"""Finds the objects of app images, which a dump of Android 8 or later labels like any other of the app's."""

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import Indexes
from artdump_parsers.model.classes import DEX_CACHE
from artdump_parsers.model.placement import SMALLEST_PAGE, mapping_starts
from artdump_parsers.model.spaces import Space

# The dex caches, the class roots, and one that differs by release.
_IMAGE_ROOTS = 3
_LARGEST_IMAGE = 128 << 20


def app_image_objects(heap: HeapModel) -> Indexes:
    """An image's objects lie back to back behind its header, and one of them is its array of roots."""
    census, spaces = heap.census.objects, heap.objects.spaces
    if heap.origin.is_image:
        return rows_where(np.arange(len(Space)) == Space.APP, spaces)
    found = [np.empty(0, np.int32)]
    if census[:, Space.IMAGE].any() and census[heap.classes.named(DEX_CACHE), Space.APP].any():
        # One runtime reads both images, so their headers are equally long.
        header = int(heap.objects.ids[np.argmax(spaces == Space.IMAGE.value)]) % SMALLEST_PAGE
        found += [_image_around(heap, roots, header) for roots in _arrays_of_roots(heap).tolist() if header]
    return np.unique(np.concatenate(found))


def _arrays_of_roots(heap: HeapModel) -> Indexes:
    objects, (starts, targets) = heap.objects, heap.references
    is_wanted = heap.classes.named("java.lang.Object[]")
    arrays = rows_where(is_wanted, objects.classes)
    arrays = arrays[(objects.lengths[arrays] == _IMAGE_ROOTS) & (objects.spaces[arrays] == Space.APP.value)]
    arrays = arrays[starts[arrays + 1] > starts[arrays]]
    caches = targets[starts[arrays]]
    is_array = (caches >= 0) & is_wanted[objects.classes[np.maximum(caches, 0)]]
    arrays, caches = arrays[is_array], caches[is_array]
    is_filled = starts[caches + 1] > starts[caches]
    holds_caches = Values(heap).is_instance(targets[starts[caches[is_filled]]], DEX_CACHE)
    found: Indexes = arrays[is_filled][holds_caches]
    return found


def _image_around(heap: HeapModel, roots: int, header: int) -> Indexes:
    """Empty unless the mapping that holds this array begins as an image does."""
    all_ids = heap.objects.ids
    address = int(all_ids[roots])
    bounds = np.array([max(address - _LARGEST_IMAGE, 0), min(address + _LARGEST_IMAGE, 2**63)], np.uint64)
    first, end = np.searchsorted(all_ids, bounds).tolist()
    ids = all_ids[first:end].astype(np.int64)
    begins = mapping_starts(ids, heap.sizes.of_objects[first:end], header)
    place = np.searchsorted(begins, roots - first, side="right")
    begin, end = first + begins[place - 1 : place + 1]
    return np.arange(begin, end if all_ids[begin] % SMALLEST_PAGE == header else begin, dtype=np.int32)
