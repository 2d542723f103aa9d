"""What the flags field costs: each class's size with it and without it, both rounded as the heap rounds."""

from typing import NamedTuple

import numpy as np

from artdump.flags.class_forms import form_chances, sizes_by_form
from artdump.flags.layout import Layout
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import Bools, Floats, Longs, round_up
from artdump_parsers.compute.structs import size_of
from artdump_parsers.vm.class_size import ClassGeometry
from artdump_parsers.vm.members import OBJECT_ALIGNMENT
from artdump_parsers.vm.mirror_class import CLASS_WITH_FLAGS, FLAGS_MEMBER

FLAGS_SIZE = size_of(CLASS_WITH_FLAGS, FLAGS_MEMBER)


class Price(NamedTuple):
    expected: float
    low: int
    high: int


class ClassCosts(NamedTuple):
    """Bytes, indexed by possible pointer size, then by class."""

    expected: Floats
    low: Longs
    high: Longs

    def total(self, selected: Bools) -> Price:
        # One pointer size holds for all classes, so the sums come before the extremes.
        expected, low, high = (column[:, selected].sum(axis=1) for column in self)
        return Price(float(expected.mean()), int(low.min()), int(high.max()))


def flags_field_costs(heap: HeapModel, layout: Layout) -> ClassCosts:
    """Under a layout that has no flags, the cost of adding them."""
    without = -FLAGS_SIZE if layout.release.flag_scheme else 0
    return costs_of_growing_class(heap, layout, without, without + FLAGS_SIZE)


def costs_of_growing_class(
    heap: HeapModel, layout: Layout, extra_before: int, extra_after: int
) -> ClassCosts:
    """The arguments are bytes added to the layout's sizeof(mirror::Class)."""
    rows = []
    for pointer_size in layout.pointer_sizes:
        before, after = (
            round_up(
                sizes_by_form(heap, ClassGeometry(layout.release, pointer_size, extra)), OBJECT_ALIGNMENT
            )
            for extra in (extra_before, extra_after)
        )
        costs = (after - before) * heap.classes.is_present
        chances = form_chances(heap, layout.stored_geometry(pointer_size))
        possible = chances > 0
        low = costs.min(axis=0, where=possible, initial=costs.max())
        high = costs.max(axis=0, where=possible, initial=costs.min())
        rows.append((np.clip((chances * costs).sum(axis=0), low, high), low, high))
    return ClassCosts(*(np.array(column) for column in zip(*rows, strict=True)))
