"""Folds a column over each class and its superclasses, in time that depth barely affects."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from artdump_parsers.compute.columns import Bools, Indexes, Longs

Column = TypeVar("Column", bound=NDArray[Any])


def in_cycles(superclasses: Indexes) -> Bools:
    """The classes that are their own ancestors. Only a damaged file has any."""
    ancestors = superclasses
    for _ in range(len(superclasses).bit_length()):
        ancestors = _doubled(ancestors)
        if (ancestors < 0).all():
            break
    cyclic = np.zeros(len(superclasses), np.bool_)
    cyclic[ancestors[ancestors >= 0]] = True
    return cyclic


def greatest_depth(superclasses: Indexes) -> int:
    """The most superclasses that any class has. There must be no cycle."""
    return int(Hierarchy(superclasses).sum((superclasses >= 0).astype(np.int64)).max(initial=0))


def _doubled(ancestors: Indexes) -> Indexes:
    return np.where(ancestors >= 0, ancestors[np.maximum(ancestors, 0)], ancestors)


class Hierarchy:
    """Built from each class's superclass index, negative for none. There must be no cycle."""

    def __init__(self, superclasses: Indexes) -> None:
        self._superclasses = superclasses
        # Step k pairs each class with its ancestor 2**k levels up.
        self._steps: list[tuple[Longs, Indexes]] = []
        ancestors = superclasses
        while len(below := np.flatnonzero(ancestors >= 0)):
            self._steps.append((below, ancestors[below]))
            ancestors = _doubled(ancestors)

    def any(self, own: Bools) -> Bools:
        return self._fold(np.logical_or, own)

    def sum(self, own: Longs) -> Longs:
        return self._fold(np.add, own)

    def max(self, own: Longs) -> Longs:
        return self._fold(np.maximum, own)

    def of_superclass(self, values: Longs, default: int) -> Longs:
        return np.where(self._superclasses >= 0, values[np.maximum(self._superclasses, 0)], default)

    def _fold(self, combine: np.ufunc, own: Column) -> Column:
        folded: Column = own.copy()
        for below, above in self._steps:
            folded[below] = combine(folded[below], folded[above])
        return folded
