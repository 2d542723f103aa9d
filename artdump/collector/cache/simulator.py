"""Two set-associative LRU caches, which start empty. The second sees only the misses of the first."""

from enum import IntEnum

import numpy as np

from artdump.collector.cache.geometry import Caches
from artdump.collector.memory.visits import USE_BITS, Use
from artdump_parsers.compute.columns import Bools, Longs
from artdump_parsers.compute.kernels import helper, kernel

_EMPTY = -1


class Outcome(IntEnum):
    ACCESSES = 0
    NEW_LINES = 1
    L1_MISSES = 2
    L2_MISSES = 3


class Simulator:
    def __init__(self, caches: Caches, memory_bytes: int) -> None:
        line = caches.line_bytes
        self.counts = np.zeros((len(Use), len(Outcome)), np.int64)
        self._line_shift = line.bit_length() - 1
        self._l1, self._l2 = (
            np.full((size // line // ways, ways), _EMPTY, np.int64)
            for size, ways in ((caches.l1_bytes, caches.l1_ways), (caches.l2_bytes, caches.l2_ways))
        )
        self._is_touched = np.zeros(memory_bytes // line + 1, np.bool_)

    def feed(self, trace: Longs) -> None:
        _simulate(trace, self._line_shift, self._l1, self._l2, self._is_touched, self.counts)


@helper
def _misses(sets: Longs, line: int) -> bool:
    """Moves the line to the front of its set."""
    count = len(sets)
    index = line & count - 1 if count & count - 1 == 0 else line % count
    moved = line
    for way in range(sets.shape[1]):
        moved, sets[index, way] = sets[index, way], moved
        if moved == line:
            return False
    return True


@kernel
def _simulate(trace: Longs, line_shift: int, l1: Longs, l2: Longs, is_touched: Bools, counts: Longs) -> None:
    for access in trace:
        line, use = access >> USE_BITS + line_shift, access & (1 << USE_BITS) - 1
        counts[use, Outcome.ACCESSES.value] += 1
        if _misses(l1, line):
            counts[use, Outcome.L1_MISSES.value] += 1
            if _misses(l2, line):
                counts[use, Outcome.L2_MISSES.value] += 1
                counts[use, Outcome.NEW_LINES.value] += not is_touched[line]
                is_touched[line] = True
