"""A snapshot, and what every analysis derives from it. Each part is computed when first used."""

import numpy as np

from artdump.core.cache import once
from artdump.heap.census import Census
from artdump.heap.shapes import ClassShapes, class_shapes
from artdump.heap.sizes import Sizes
from artdump_parsers.compute.columns import MISSING, NULL, Indexes, Integers, Longs
from artdump_parsers.model.snapshot import References, RootKind, Roots, Snapshot
from artdump_parsers.model.spaces import Space


class HeapModel:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.origin = snapshot.origin
        self.classes = snapshot.classes
        self.objects = snapshot.objects
        self.census = Census(snapshot)

    @property
    def sizes(self) -> Sizes:
        return self.census.sizes

    @once
    def references(self) -> References:
        return self.snapshot.contents.references()

    @once
    def real_roots(self) -> Roots:
        """Without those that lead nowhere, and those that the dumper gives to every shared object."""
        roots = self.snapshot.roots
        is_real = roots.objects >= 0
        if self.origin.roots_every_shared_object:
            is_real &= (roots.kinds != RootKind.VM_INTERNAL.value) | (
                self.objects.spaces[np.maximum(roots.objects, 0)] == Space.APP.value
            )
        return roots.take(np.flatnonzero(is_real))

    @once
    def shapes(self) -> ClassShapes:
        return class_shapes(self.snapshot)

    def described_classes(self, objects: Integers) -> Indexes:
        """The class whose class object each of these is; NULL for any other object."""
        class_objects = self.classes.objects[self.classes.is_present]
        if not len(class_objects):
            return np.full(len(objects), NULL, np.int32)
        rows = np.minimum(np.searchsorted(class_objects, objects), len(class_objects) - 1)
        return np.where(class_objects[rows] == objects, rows, NULL).astype(np.int32)

    @once
    def class_spaces(self) -> Longs:
        """The space of each class's class object; MISSING for a placeholder."""
        spaces = self.objects.spaces[self.classes.objects].astype(np.int64)
        return np.where(self.classes.is_present, spaces, MISSING)
