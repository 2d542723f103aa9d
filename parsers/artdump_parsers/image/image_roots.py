"""The array through which the runtime enters each image file."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from artdump_parsers.compute.columns import NULL, Counts, Indexes
from artdump_parsers.image.damage import mismatched
from artdump_parsers.image.memory import Memory


class _Root(IntEnum):
    DEX_CACHES = 0
    CLASS_ROOTS = 1


@dataclass(frozen=True)
class ImageRoots:
    arrays: Indexes
    """Those that are present: up to Android 12, the first file of a group holds them all."""
    dex_caches: Indexes
    class_roots: Counts
    """The addresses of the classes that the runtime knows by number; none if their array is absent."""


def read_image_roots(memory: Memory) -> ImageRoots:
    addresses = np.array([file.header.fields.image_roots for file in memory.files])
    arrays = memory.find(addresses)
    for file, array, is_expected in zip(memory.files, arrays, memory.is_in_a_file(addresses), strict=True):
        if is_expected and array < 0:
            raise mismatched(file.path, "there is no object where its header has its roots")
    arrays = arrays[arrays >= 0]
    roots = [memory.find(memory.elements(array)[: len(_Root)]) for array in arrays.tolist()]
    memory.require(np.array([len(each) == len(_Root) for each in roots]), arrays, "is no array of roots")
    caches = [memory.find(memory.elements(each[_Root.DEX_CACHES])) for each in roots]
    dex_caches = np.concatenate([arrays[:0], *caches])
    class_roots = memory.elements(roots[0][_Root.CLASS_ROOTS] if roots else NULL)
    return ImageRoots(arrays, dex_caches[dex_caches >= 0], class_roots)
