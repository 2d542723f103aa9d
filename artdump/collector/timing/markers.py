"""Compiles the marking loop around one scanner."""

from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np

from artdump.collector.applied import AppliedScanner
from artdump.collector.memory import instructions, scans, visits
from artdump.collector.memory.arena import Arena, Regions
from artdump.collector.memory.marking import run, start
from artdump.collector.memory.visits import Machine
from artdump.collector.memory.words import (
    BITMAP_IN_FLAGS,
    CLASS_POINTER,
    TAG_SHIFT,
    UNTAGGED,
    WORD,
    ClassOffsets,
    offset_of,
)
from artdump.collector.plans import Tails
from artdump.collector.scanning.accessors import Holder, Word
from artdump.collector.timing.branches import Facts, source_of
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.compute.kernels.fingerprint import Function, helpers_of
from artdump_parsers.notices import Notice, warning

Loop = Callable[[Bytes, Regions, Longs, Longs | None], None]
_KEPT_LOOPS = 16


class Marker:
    def __init__(self, flagged: FlaggedHeap, arena: Arena, applied: AppliedScanner) -> None:
        self.name, self._arena, scanner = applied.scanner.name, arena, applied.scanner
        release, cells = flagged.layout.release, arena.memory.view(np.uint32)
        groups = list(zip(arena.cases_of(applied).tolist(), map(Kind, arena.kinds.tolist()), strict=True))
        bitmaps = cells[(arena.class_addresses + arena.offsets.reference_instance_offsets) // WORD]
        of_classes = arena.class_addresses[arena.kinds == Kind.CLASS].tolist()
        facts = Facts(
            release,
            has_one_class_class=[cells[(each + CLASS_POINTER) // WORD] == each for each in of_classes]
            == [True],
            has_long_bitmap=frozenset(groups[row] for row in np.flatnonzero(bitmaps > BITMAP_IN_FLAGS)),
        )
        self._source = source_of(scanner, scanner._lowered(applied.build), facts)
        self.loop = _compiled(self._source.text, arena.offsets, arena.tails, scanner._queue_length)

        tags = np.array([self._source.tags[group] for group in groups], np.uint32) << TAG_SHIFT
        self._tags = []
        for place in self._source.tagged:
            is_own = place[0] is Holder.OBJECT
            addresses = (arena.addresses if is_own else arena.class_addresses) + offset_of(
                Word(*place), release
            )
            self._tags.append((addresses // WORD, tags[flagged.heap.objects.classes] if is_own else tags))

    @property
    def notices(self) -> list[Notice]:
        words = ", ".join(sorted(str(Word(*place)) for place in self._source.unlisted))
        cause = (
            f"the steps of {self.name!r} are not enough for real code, so the timed code also loads {words}"
        )
        return [warning("unlisted_loads", cause)] if words else []

    def prepare(self) -> Longs:
        """Returns the position from which to run the loop. Another marker may have left its own tags."""
        cells = self._arena.memory.view(np.uint32)
        for places, tags in self._tags:
            cells[places] = cells[places] & UNTAGGED | tags
        self._arena.clear_marks()
        return start(self._arena.regions)


@lru_cache(_KEPT_LOOPS)
def _compiled(source: str, offsets: ClassOffsets, tails: Tails, queue_length: int) -> Loop:
    """The offsets are compiled in, as ART's are. As arguments they would take registers, or extra loads."""

    def mark_timed(memory: Bytes, regions: Regions, position: Longs, trace: Longs | None) -> None:
        run(Machine(memory, regions, offsets, tails, queue_length), position, None, trace, 2**62)

    written = vars(instructions) | vars(scans) | vars(visits)
    exec(source, written)
    own = {each: helper(written[each.__name__]) for each in (scans.scan, visits.when_marked)}
    return kernel(_calling(mark_timed, own))


def _calling(function: Function, replacements: dict[Function, Function]) -> Function:
    """A copy that calls the replacements, however deep the call. Numba binds a call by its global name."""
    copies: dict[Any, Any] = {}
    for each in (function, *replacements.values()):
        for original in (each, *helpers_of(each)):
            copy = FunctionType(original.__code__, dict(original.__globals__), closure=original.__closure__)
            copies.setdefault(original, helper(copy))
    called = copies | {old: copies[new] for old, new in replacements.items()}
    for copy in copies.values():
        names = copy.__globals__
        names |= {
            name: called.get(value, value) for name, value in names.items() if isinstance(value, FunctionType)
        }
    copied: Function = copies[function]
    return copied
