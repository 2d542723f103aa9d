"""Object sizes in a JVM's dump, which states none: HotSpot's layout modes, and which one the ids show."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Longs, round_up, sum_rows
from artdump_parsers.model.classes import Classes
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.model.value_types import width_table

_ALIGNMENT = 8
_SAMPLE_LENGTH = 20_000
# Fewer neighbours than this, or a worse fit, and the ids are probably no addresses.
_FEWEST_FITS = 100
_LOWEST_FIT_SHARE = 0.5


class HotSpotMode(NamedTuple):
    header: int
    reference: int
    array_header: int
    pads_each_class: bool = False
    """Before JDK 15, a class's fields start on a reference boundary and never fill a superclass's gaps."""

    @property
    def description(self) -> str:
        return f"HotSpot, {self.header}-byte headers and {self.reference}-byte references"

    def fixed_and_element_bytes(self, classes: Classes) -> tuple[Longs, Longs]:
        widths = width_table(self.reference)
        own = sum_rows(classes.fields.starts, widths[classes.fields.types])
        if self.pads_each_class:
            own = round_up(own, self.reference)
        elements = widths[classes.element_types]
        of_arrays = round_up(self.array_header, np.maximum(elements, 1))
        return np.where(classes.is_array, of_arrays, self.header + classes.hierarchy.sum(own)), elements


# By id size, the most usual first.
_MODES = {
    4: [HotSpotMode(8, 4, 12)],
    8: [
        HotSpotMode(12, 4, 16),  # compressed references
        HotSpotMode(16, 8, 24),  # none compressed
        HotSpotMode(12, 8, 16),  # only class pointers compressed
        HotSpotMode(8, 4, 12),  # compact headers
        HotSpotMode(8, 8, 12),
    ],
}


def probe_hotspot_mode(snapshot: Snapshot) -> HotSpotMode:
    """Ids are addresses and most objects touch the next, so the right mode predicts the gaps between ids."""
    objects = snapshot.objects
    rows = np.arange(0, len(objects) - 1, len(objects) // _SAMPLE_LENGTH + 1)
    gaps = (objects.ids[rows + 1] - objects.ids[rows]).astype(np.int64)
    classes, lengths = objects.classes[rows], objects.lengths[rows]

    def fits(mode: HotSpotMode) -> int:
        fixed, element = mode.fixed_and_element_bytes(snapshot.classes)
        return int((round_up(fixed[classes] + element[classes] * lengths, _ALIGNMENT) == gaps).sum())

    usual = _MODES[snapshot.origin.id_size]
    scores = {mode: fits(mode) for mode in usual + [mode._replace(pads_each_class=True) for mode in usual]}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= max(_FEWEST_FITS, _LOWEST_FIT_SHARE * len(rows)) else usual[0]
