"""Names objects of a boot image as ART's `dirty-image-objects` does: by a path from a class."""

from collections.abc import Sequence

import numpy as np

from artdump.device.cells import Cells
from artdump_parsers.compute.columns import NULL, Longs, concatenated_ranges
from artdump_parsers.model.classes import CLASS_FIELD_PREFIX
from artdump_parsers.model.descriptors import descriptor_of
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import ValueType

_LONGEST_PATH = 32
_IS_CLASS = -2


def entries_of(first: Cells, class_names: Sequence[str], objects: Longs) -> list[str | None]:
    """None outside the image, and where no class leads to the object.

    ART wants each field's declared type, which no dump has. The class of the field's value stands in.
    """
    ways_in = _search(first)

    def entry(target: int) -> str | None:
        steps = []
        while (cell := ways_in[target]) >= 0:
            (holder,), (member,) = first.objects_of(np.array([cell])), first.members_of(np.array([cell]))
            name = (
                first.names[first.members.names[member]] if member >= 0 else str(cell - first.starts[holder])
            )
            steps.append(
                f".{name.removeprefix(CLASS_FIELD_PREFIX)}:{descriptor_of(class_names[first.classes[target]])}"
            )
            target = holder
        return (
            descriptor_of(class_names[first.described[target]]) + "".join(steps[::-1])
            if cell == _IS_CLASS
            else None
        )

    return list(map(entry, objects.tolist()))


def _search(first: Cells) -> Longs:
    """By object: the cell by which the shortest path from a class reaches it, within the image."""
    is_left = first.spaces == Space.IMAGE.value
    reached, ways_in = np.flatnonzero(is_left & (first.described >= 0)), np.full(len(is_left), NULL)
    ways_in[reached] = _IS_CLASS
    for _ in range(_LONGEST_PATH):
        is_left[reached] = False
        cells = concatenated_ranges(first.starts[reached], np.diff(first.starts)[reached])
        members = first.members_of(cells)
        is_element = first.element_types[first.classes[first.objects_of(cells)]] == ValueType.OBJECT.value
        cells = cells[np.append(first.members.is_reference, False)[members] | is_element]
        targets = np.minimum(np.searchsorted(first.addresses, first.values[cells]), len(is_left) - 1)
        is_new = (first.addresses[targets] == first.values[cells]) & is_left[targets]
        reached, places = np.unique(targets[is_new], return_index=True)
        ways_in[reached] = cells[is_new][places]
    return ways_in
