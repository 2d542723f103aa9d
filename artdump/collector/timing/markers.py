"""The two markers that are timed."""

from collections.abc import Callable
from functools import cache

from artdump.collector.memory.arena import Regions
from artdump.collector.memory.marking import run
from artdump.collector.memory.visits import Machine
from artdump.collector.memory.words import ClassOffsets
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.scanning.shipped import AFTER, BEFORE
from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import kernel

Marker = Callable[[Bytes, Regions, Longs], None]
TIMEABLE = (BEFORE, AFTER)


@cache
def compiled_marker(scanner: Scanner, offsets: ClassOffsets) -> Marker:
    """The offsets are compiled in, as ART's are. As arguments they would take registers, or extra loads."""

    def mark_before(memory: Bytes, regions: Regions, position: Longs) -> None:
        run(Machine(memory, regions, offsets), position, True, None, None, None, 0)

    def mark_after(memory: Bytes, regions: Regions, position: Longs) -> None:
        run(Machine(memory, regions, offsets), position, None, True, None, None, 0)

    return kernel({BEFORE: mark_before, AFTER: mark_after}[scanner])
