"""Object sizes in a JVM's dump, which states none: HotSpot's layout modes, and which one the ids show."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Longs, round_up, sum_rows
from artdump_parsers.model.classes import Classes
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.model.value_types import width_table

_LEAST_ALIGNMENT, _MOST_ALIGNMENT = 8, 256
_STACK_CHUNK = "jdk.internal.vm.StackChunk"
# Its continuation aside, what the JVM adds to a stack chunk: a program counter, a size and two flags.
_INJECTED_BYTES = 14
_WORD = 8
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
    alignment: int = _LEAST_ALIGNMENT

    @property
    def description(self) -> str:
        aligned = f", aligned to {self.alignment} bytes" * (self.alignment > _LEAST_ALIGNMENT)
        return f"HotSpot, {self.header}-byte headers and {self.reference}-byte references{aligned}"

    def fixed_and_element_bytes(self, classes: Classes) -> tuple[Longs, Longs]:
        widths = width_table(self.reference)
        own = sum_rows(classes.fields.starts, widths[classes.fields.types])
        if self.pads_each_class:
            own = round_up(own, self.reference)
        elements = widths[classes.element_types]
        of_arrays = round_up(self.array_header, np.maximum(elements, 1))
        return np.where(classes.is_array, of_arrays, self.header + classes.hierarchy.sum(own)), elements

    def add_stacks(self, snapshot: Snapshot, sizes: Longs) -> None:
        """A virtual thread's frames follow its chunk's fields, with a bit for each possible reference."""
        classes = snapshot.classes
        for field in classes.declared_fields(_STACK_CHUNK, "size").tolist():
            chunks = np.flatnonzero(snapshot.objects.classes == classes.fields.owners[field])
            stacks = _WORD * snapshot.contents.field_bits(chunks, field).astype(np.int32).clip(0).astype(
                np.int64
            )
            bitmaps = round_up(stacks // self.reference, 8 * _WORD) // 8
            sizes[chunks] = (
                round_up(sizes[chunks] + self.reference + _INJECTED_BYTES, self.alignment) + stacks + bitmaps
            )


# By id size, the most usual first.
_MODES = {
    4: [HotSpotMode(8, 4, 12)],
    8: [
        HotSpotMode(12, 4, 16),  # compressed references
        HotSpotMode(16, 8, 24),  # none compressed
        HotSpotMode(12, 8, 16),  # only class pointers compressed
        HotSpotMode(16, 4, 24),  # only references compressed
        HotSpotMode(16, 4, 20),  # from JDK 22, elements fill the gap after the length
        HotSpotMode(16, 8, 20),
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
        return int((round_up(fixed[classes] + element[classes] * lengths, mode.alignment) == gaps).sum())

    usual = _MODES[snapshot.origin.id_size]
    alignment = int(np.gcd.reduce(gaps, initial=_MOST_ALIGNMENT))
    aligned = [mode._replace(alignment=max(alignment, _LEAST_ALIGNMENT)) for mode in usual]
    scores = {
        mode: fits(mode) for mode in aligned + [mode._replace(pads_each_class=True) for mode in aligned]
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= max(_FEWEST_FITS, _LOWEST_FIT_SHARE * len(rows)) else usual[0]
