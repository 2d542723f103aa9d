"""Applies a scanner to a heap's classes."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout

import numpy as np

from artdump.collector.choices import Build
from artdump.collector.scanning.accessors import Action, Holder, Steps, Word
from artdump.collector.scanning.builds import merged
from artdump.collector.scanning.files import one_line
from artdump.collector.scanning.scanner import ClassFacts, Scanner, Where
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump_parsers.compute.columns import Bools, Bytes, Longs
from artdump_parsers.errors import UsageError

Convention = Callable[[Steps, Build], list[Word | Action]]


def scanned_as(flagged: FlaggedHeap) -> Bytes:
    """Per class, the kind whose steps its instances take."""
    # A String that points to its characters, as in Dalvik, ART 5 and JVMs, must be scanned like any object.
    has_array = (flagged.kinds == Kind.STRING) & (flagged.heap.classes.slot_counts > 0)
    return np.where(has_array | (flagged.kinds == Kind.UNKNOWN), np.uint8(Kind.NORMAL), flagged.kinds)


class AppliedScanner:
    """A scanner, and which of its cases each class of one heap falls under."""

    def __init__(self, flagged: FlaggedHeap, scanner: Scanner, build: Build) -> None:
        self.scanner, self.build, self._flagged = scanner, build, flagged
        self.kinds = kinds = scanned_as(flagged)
        self.cases = np.zeros(len(kinds), np.int64)
        for number, case in enumerate(scanner._cases):
            rows = np.flatnonzero(np.isin(kinds, case.kinds))
            if case.where is not None:
                rows = rows[flagged.heap.census.objects[rows].any(axis=1)]
                # What the user's function prints must not end up in the JSON.
                with redirect_stdout(sys.stderr):
                    rows = rows[self._chosen(case.where, rows, kinds)]
            self.cases[rows] = number
        self.is_pushed: Bools = np.array([case.is_pushed for case in scanner._cases])[self.cases]

    def dispatch_loads(self, convention: Convention = merged) -> Longs:
        """Per class, for one instance; 0 where the kind is unknown."""
        on_mark = convention(self.scanner._on_mark, self.build)
        once, walked = [], []
        for case in self.scanner._cases:
            steps = (*on_mark, *convention(case.steps, self.build))
            holders = [step.holder for step in steps if isinstance(step, Word)]
            walked.append(holders.count(Holder.ANCESTORS))
            once.append(len(holders) - walked[-1])
        loads = np.array(once, np.int64)[self.cases]
        if any(walked):
            depths = self._flagged.heap.classes.hierarchy.sum(np.ones_like(loads))
            loads += np.array(walked)[self.cases] * depths
        return np.where(self._flagged.kinds == Kind.UNKNOWN, 0, loads)

    def _chosen(self, where: Where, rows: Longs, kinds: Bytes) -> Bools:
        heap = self._flagged.heap
        chosen = np.zeros(len(rows), np.bool_)
        for position, row in enumerate(rows.tolist()):
            facts = ClassFacts(
                heap.classes.names[row],
                Kind(kinds[row]).name.lower(),
                int(heap.classes.slot_counts[row]),
                int(heap.shapes.reference_extents[row]),
            )
            try:
                chosen[position] = bool(where(facts))
            except (Exception, SystemExit) as error:
                problem = f"the `where` of the scanner {self.scanner.name!r} failed on {facts.name}"
                raise UsageError(f"{problem}: {one_line(error)}") from error
        return chosen
