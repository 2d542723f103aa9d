"""Finds rows by the numbers under which a graph interns its types and names."""

import numpy as np

from artdump_parsers.compute.columns import Indexes, Longs
from artdump_parsers.model.id_index import index_ids, sort_ids


class Numbering:
    """Of rows that share a number, the first counts."""

    def __init__(self, numbers: Longs) -> None:
        self._order = sort_ids(numbers.view(np.uint64))
        self._index = index_ids(numbers.view(np.uint64)[self._order])
        # So that NULL and MISSING, as indexes from the end, stand for themselves.
        self._rows = np.append(self._order, [-2, -1]).astype(np.int32)

    def rows(self, numbers: Longs) -> Indexes:
        """NULL for 0, and MISSING for a number that no row has."""
        return self._rows[self._index.find_all(numbers.view(np.uint64))]
