"""A snapshot, and what every analysis derives from it. Each part is computed when first used."""

from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np

from artdump.heap.shapes import ClassShapes, class_shapes
from artdump.heap.sizes import Sizes, object_sizes
from artdump_parsers.blocks import for_each_block
from artdump_parsers.columns import MISSING, NULL, Indexes, Integers, Longs
from artdump_parsers.snapshot import References, RootKind, Roots, Snapshot, Space


class Census(NamedTuple):
    """Indexed by class, then by space."""

    objects: Longs
    bytes: Longs


class HeapModel:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.origin = snapshot.origin
        self.classes = snapshot.classes
        self.objects = snapshot.objects

    @cached_property
    def sizes(self) -> Sizes:
        return object_sizes(self.snapshot)

    @cached_property
    def references(self) -> References:
        return self.snapshot.contents.references()

    @cached_property
    def real_roots(self) -> Roots:
        """Without those that lead nowhere, and those that the dumper gives to every shared object."""
        roots = self.snapshot.roots
        is_real = roots.objects >= 0
        if self.origin.roots_every_shared_object:
            is_real &= (roots.kinds != RootKind.VM_INTERNAL) | (
                self.objects.spaces[np.maximum(roots.objects, 0)] == Space.APP
            )
        return roots.take(np.flatnonzero(is_real))

    @cached_property
    def shapes(self) -> ClassShapes:
        return class_shapes(self.snapshot)

    @cached_property
    def census(self) -> Census:
        cells = len(self.classes) * len(Space)
        counts, totals = np.zeros(cells, np.int64), np.zeros(cells, np.int64)
        sizes, adding = self.sizes.of_objects, Lock()

        def tally(first: int, end: int) -> None:
            keys = self.objects.classes[first:end] * np.intp(len(Space)) + self.objects.spaces[first:end]
            # A block's sums stay far below 2**53, so floats hold them exactly.
            block = np.bincount(keys, minlength=cells), np.bincount(keys, sizes[first:end], cells)
            with adding:
                counts[:] += block[0]
                totals[:] += block[1].astype(np.int64)

        for_each_block("Counting", len(self.objects), tally)
        return Census(counts.reshape(-1, len(Space)), totals.reshape(-1, len(Space)))

    def described_classes(self, objects: Integers) -> Indexes:
        """The class whose class object each of these is; NULL for any other object."""
        class_objects = self.classes.objects[self.classes.is_present]
        if not len(class_objects):
            return np.full(len(objects), NULL, np.int32)
        rows = np.minimum(np.searchsorted(class_objects, objects), len(class_objects) - 1)
        return np.where(class_objects[rows] == objects, rows, NULL).astype(np.int32)

    @cached_property
    def class_spaces(self) -> Longs:
        """The space of each class's class object; MISSING for a placeholder."""
        spaces = self.objects.spaces[self.classes.objects].astype(np.int64)
        return np.where(self.classes.is_present, spaces, MISSING)
