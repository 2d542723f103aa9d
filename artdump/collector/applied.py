"""Applies a scanner to a heap's classes."""

import sys
from contextlib import redirect_stdout

import numpy as np

from artdump.collector.choices import Build
from artdump.collector.collection import Collection
from artdump.collector.marker import Mark
from artdump.collector.plans import compared_scanners
from artdump.collector.scanning.accessors import Action, Holder, Word, flattened
from artdump.collector.scanning.builds import Convention, merged
from artdump.collector.scanning.files import one_line
from artdump.collector.scanning.offsets import check_members
from artdump.collector.scanning.scanner import ClassFacts, Scanner, Where
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump_parsers.compute.columns import Bools, Bytes, Longs
from artdump_parsers.errors import UsageError
from artdump_parsers.model.spaces import SPACE_NAMES
from artdump_parsers.notices import Notice, warning


def scanned_as(flagged: FlaggedHeap) -> Bytes:
    """Per class, the kind whose steps its instances take."""
    # A String that points to its characters, as in Dalvik, ART 5 and JVMs, must be scanned like any object.
    has_array = (flagged.kinds == Kind.STRING) & (flagged.heap.classes.slot_counts > 0)
    return np.where(has_array | (flagged.kinds == Kind.UNKNOWN), np.uint8(Kind.NORMAL), flagged.kinds)


class AppliedScanner:
    """A scanner, and which of its cases each class falls under in one collection."""

    def __init__(
        self, flagged: FlaggedHeap, collection: Collection, scanner: Scanner, build: Build = Build.RELEASE
    ) -> None:
        self.scanner, self.build, self._flagged = scanner, build, flagged
        self.kinds = kinds = scanned_as(flagged)
        classes, is_scanned = flagged.heap.classes, collection.scanned > 0
        self._is_immune = classes.is_present & (collection.marks[classes.objects] == Mark.IMMUNE.value)
        self.cases = np.zeros(len(kinds), np.int64)
        kinds_by_where: dict[Where, set[Kind]] = {}
        matching = set()
        for number, case in enumerate(scanner._cases):
            rows = np.flatnonzero(np.isin(kinds, case.kinds))
            chosen = np.ones(len(rows), np.bool_)
            for where in case.conditions:
                meets = self._chosen(where, rows)
                kinds_by_where.setdefault(where, set()).update(case.kinds)
                matching |= {where} if is_scanned[rows[meets]].any() else set()
                chosen &= meets
            self.cases[rows[chosen]] = number
        self.notices = [
            self._unmatched(kinds) for each, kinds in kinds_by_where.items() if each not in matching
        ]
        if (home := scanner._collector) is not (replayed := collection.plan.collector):
            cause = f"a scanner is {home.title}'s, but the rest of the replay is {replayed.title}'s"
            advice = f"give --collector {home.value}, or start from the scanner {replayed.value}"
            self.notices.append(warning("collectors_differ", cause, advice))
        self.is_pushed: Bools = np.array([case.is_pushed for case in scanner._cases])[self.cases]
        visits = np.array([Action.MARK_CLASS in flattened(case.steps) for case in scanner._cases])
        self.marks_class: Bools = visits[self.cases] | ~self.is_pushed
        if (is_lost := is_scanned & classes.is_present & ~self.marks_class & ~self._is_immune).any():
            raise UsageError(
                f"the scanner {scanner.name!r} does not mark the class {classes.names[np.argmax(is_lost)]},"
                " which is not immune here; let its `where` ask for `cls.is_immune`."
            )

    @property
    def is_changed(self) -> Bools:
        """Per class: whether it falls under a case that the scanner's parent lacks."""
        return self.cases >= len((self.scanner._parent or self.scanner)._cases)

    def dispatch_loads(self, convention: Convention = merged) -> Longs:
        """Per class, for one instance; 0 where the kind is unknown."""
        holders = self._holders(convention)
        walked = [each.count(Holder.ANCESTORS) for each in holders]
        loads = (np.array(list(map(len, holders)), np.int64) - walked)[self.cases]
        if any(walked):
            depths = self._flagged.heap.classes.hierarchy.sum(np.ones_like(loads))
            loads += np.array(walked)[self.cases] * depths
        return np.where(self._flagged.kinds == Kind.UNKNOWN, 0, loads)

    def global_loads(self) -> Longs:
        """Per class: those of its dispatch loads that are of the runtime's variables."""
        loads: Longs = np.array([each.count(Holder.GLOBAL) for each in self._holders(merged)])[self.cases]
        return loads

    def _holders(self, convention: Convention) -> list[list[Holder]]:
        """By case, for each load."""
        on_mark, cases = self.scanner._lowered(self.build, convention)
        return [[step.holder for step in (*on_mark, *steps) if isinstance(step, Word)] for steps in cases]

    def _chosen(self, where: Where, rows: Longs) -> Bools:
        heap = self._flagged.heap
        chosen = np.zeros(len(rows), np.bool_)
        for position in np.flatnonzero(heap.census.objects[rows].any(axis=1)).tolist():
            row = rows[position]
            facts = ClassFacts(
                name=heap.classes.names[row],
                kind=Kind(self.kinds[row]).name.lower(),
                reference_fields=int(heap.classes.slot_counts[row]),
                references_end=int(heap.shapes.reference_extents[row]),
                space=SPACE_NAMES[heap.class_spaces[row]] if heap.classes.is_present[row] else None,
                is_immune=bool(self._is_immune[row]),
                size=int(heap.shapes.instance_sizes[row]),
                bitmap=int(heap.shapes.reference_bitmaps[row]),
            )
            try:
                # What the user's function prints must not end up in the JSON.
                with redirect_stdout(sys.stderr):
                    chosen[position] = bool(where(facts))
            except (Exception, SystemExit) as error:
                problem = f"the `where` of the scanner {self.scanner.name!r} failed on {facts.name}"
                raise UsageError(f"{problem}: {one_line(error)}") from error
        return chosen

    def _unmatched(self, kinds: set[Kind]) -> Notice:
        labels = ", ".join(str(kind.label) for kind in sorted(kinds))
        cause = f"a `where` of the scanner {self.scanner.name!r} matches no class with marked instances"
        return warning("where_matches_nothing", f"{cause} ({labels}), so no object takes its steps")


def apply_scanners(
    flagged: FlaggedHeap,
    collection: Collection,
    scanner: Scanner | str = "after",
    baseline: Scanner | str | None = None,
    build: Build = Build.RELEASE,
) -> list[AppliedScanner]:
    """The baseline, and then the scanner."""
    scanners = compared_scanners(collection.plan, scanner, baseline)
    for each in scanners:
        if each._parent is not None:
            check_members(each, flagged.layout.release)
    return [AppliedScanner(flagged, collection, each, build) for each in scanners]
