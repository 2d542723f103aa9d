"""Compares two scanners on one collection: the tables of `artdump replay`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from artdump.collector import comparisons
from artdump.collector.applied import AppliedScanner, apply_scanners
from artdump.collector.cache.geometry import Caches, caches_named
from artdump.collector.cache.tables import cache_table
from artdump.collector.choices import Build
from artdump.collector.collection import Collection
from artdump.collector.loads import count_loads
from artdump.collector.marker import Mark
from artdump.collector.memory.arena import Arena, TooLargeError, lay_out
from artdump.collector.scanning.files import ScannerSource, find_scanner
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.suggestions import suggestion_tables, try_ideas
from artdump.collector.tables import SHARE_TYPES, collector_columns, loads_table
from artdump.collector.timing.intervals import FEWEST_SAMPLES
from artdump.collector.timing.markers import Marker
from artdump.collector.timing.rounds import MOST_ROUNDS, time_markers
from artdump.collector.timing.tables import timing_tables
from artdump.core.frames import typed_table
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, warning

_TOO_LARGE = warning(
    "heap_too_large",
    "the heap does not fit in the 4 GiB that ART's references reach, so no cache was simulated",
)


@dataclass(frozen=True)
class Experiment:
    scanner: Scanner | str
    baseline: Scanner | str | None
    build: Build
    caches: Sequence[Caches]
    is_timed: bool
    rounds: int | None
    suggests: bool


def plan_experiment(
    scanner: ScannerSource,
    baseline: ScannerSource | None,
    build: str,
    caches: str | Iterable[str] | None,
    time: bool,
    rounds: int | None,
    suggest: bool,
) -> Experiment:
    """From the arguments of `Heap.replay()`, which it checks."""
    tried, base = find_scanner(scanner), None if baseline is None else find_scanner(baseline)
    if time and Build(build) is not Build.RELEASE:
        raise UsageError(
            "a scanner can be timed only in a release build, since the timed code makes no calls."
        )
    if rounds is not None and not time:
        raise UsageError("rounds are for timing; ask for that too, with --time.")
    if rounds is not None and not FEWEST_SAMPLES <= rounds <= MOST_ROUNDS:
        raise UsageError(f"the rounds must number from {FEWEST_SAMPLES} to {MOST_ROUNDS:,}, not {rounds!r}.")
    wanted = caches if isinstance(caches, Iterable) and not isinstance(caches, str) else [caches]
    geometries = [caches_named(name) for name in dict.fromkeys(wanted) if name not in (None, "none")]
    return Experiment(tried, base, Build(build), geometries, time, rounds, suggest)


def run_experiment(
    flagged: FlaggedHeap, collection: Collection, experiment: Experiment
) -> tuple[dict[str, pd.DataFrame], list[Notice]]:
    applied = apply_scanners(flagged, collection, experiment.scanner, experiment.baseline, experiment.build)
    tables, notices = (
        _counted(flagged, collection, applied),
        list(dict.fromkeys(each for one in applied for each in one.notices)),
    )
    arena = None
    try:
        arena = lay_out(flagged, collection) if experiment.caches or experiment.is_timed else None
    except TooLargeError:
        if experiment.is_timed:
            raise
        notices.append(_TOO_LARGE)
    marked = []
    if arena and experiment.caches:
        tables["cache"] = cache_table(flagged, arena, applied, experiment.caches)
        marked.append(arena.marked())
    if experiment.suggests:
        suggested, best = _suggestions(flagged, collection, experiment, arena, applied[1])
        tables, applied = tables | suggested, [applied[1], best]
    if arena and experiment.is_timed:
        baseline, scanner = (Marker(flagged, arena, each) for each in applied)
        timings = time_markers(arena, baseline, scanner, experiment.rounds)
        tables |= timing_tables(timings, *(each.scanner for each in applied))
        marked += timings.marked
        notices += baseline.notices + scanner.notices
    if differing := max(
        (np.count_nonzero(each != (collection.marks == Mark.MARKED.value)) for each in marked), default=0
    ):
        cause = (
            f"some classes cannot be laid out as ART would, so the cache model and the timing mark"
            f" {differing:,} objects differently from the count of loads"
        )
        notices.append(warning("layout_differs", cause))
    return tables, notices


def _counted(
    flagged: FlaggedHeap, collection: Collection, applied: Sequence[AppliedScanner]
) -> dict[str, pd.DataFrame]:
    (baseline, scanner), scanned = applied, collection.scanned
    by_kind, totals = count_loads(flagged, collection, applied)
    dispatch = np.array([each.dispatch_loads() for each in applied])
    settings = {
        "baseline": baseline.scanner.name,
        "scanner": scanner.scanner.name,
        "build": scanner.build.value,
        "collection": collection.extent.value,
        "clear_soft": collection.clear_soft,
        "marked": scanned.sum(),
        **totals.shares,
        **collector_columns(collection),
    }
    return {
        "replay": typed_table([settings], **SHARE_TYPES),
        "loads": loads_table(flagged.kinds, by_kind),
        "scanners": comparisons.scanners_table(applied, scanned, totals),
        "conventions": comparisons.conventions_table(flagged, applied, scanned),
        "flag_savings": comparisons.flag_savings_table(flagged, collection, scanner.build),
        "class_savings": comparisons.class_savings_table(flagged, dispatch, scanned),
    }


def _suggestions(
    flagged: FlaggedHeap,
    collection: Collection,
    experiment: Experiment,
    arena: Arena | None,
    start: AppliedScanner,
) -> tuple[dict[str, pd.DataFrame], AppliedScanner]:
    """The tables, and the best idea."""
    trials, cache = try_ideas(flagged, collection, start), None
    ideas = {each.idea.name: each.applied for each in trials}
    if arena and experiment.caches:
        cache = cache_table(flagged, arena, [start, *ideas.values()], experiment.caches[:1])
    tables = suggestion_tables(flagged, collection, start, trials, cache)
    return tables, next(map(ideas.__getitem__, tables["suggestions"].idea), start)
