"""How many objects and bytes each class has in each space."""

import numpy as np

from artdump.core.cache import once
from artdump.heap.sizes import Sizes, object_sizes
from artdump_parsers.compute.columns import Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.model.spaces import Space


class Census:
    """`objects` and `bytes` are indexed by class, then by space."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @once
    def sizes(self) -> Sizes:
        return object_sizes(self._snapshot)

    @once
    def objects(self) -> Longs:
        return self._tallied(np.empty(0, np.int64))

    @once
    def bytes(self) -> Longs:
        return self._tallied(self.sizes.of_objects)

    def _tallied(self, amounts: Longs) -> Longs:
        objects = self._snapshot.objects
        totals = np.zeros((len(self._snapshot.classes), len(Space)), np.int64)
        _tally(objects.classes, objects.spaces, amounts, totals)
        return totals


def sum_by(groups: Indexes, amounts: Longs, count: int) -> Longs:
    """As `np.bincount`, without its copies of both columns. Group -1 lands in a spare last row."""
    totals = np.zeros((count + 1, 1), np.int64)
    _tally(groups, np.zeros(len(groups), np.uint8), amounts, totals)
    return totals[:count, 0]


@kernel
def _tally(rows: Indexes, columns: Bytes, amounts: Longs, totals: Longs) -> None:
    """Without amounts, each counts as one."""
    for each in range(len(rows)):
        totals[rows[each], columns[each]] += amounts[each] if len(amounts) else 1
