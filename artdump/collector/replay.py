"""Compares two scanners on one collection: the tables of `artdump replay`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from artdump.collector.cache.geometry import Caches, caches_named
from artdump.collector.cache.tables import cache_table
from artdump.collector.choices import Build
from artdump.collector.collection import Collection
from artdump.collector.marker import Mark, Tally
from artdump.collector.memory.arena import TooLargeError, lay_out
from artdump.collector.memory.words import check_word
from artdump.collector.scanning import tables as scanner_tables
from artdump.collector.scanning.accessors import Word, flattened
from artdump.collector.scanning.counts import AppliedScanner
from artdump.collector.scanning.files import ScannerSource, find_scanner
from artdump.collector.scanning.scanner import Scanner
from artdump.collector.scanning.shipped import AFTER, BEFORE
from artdump.collector.tables import loads_table
from artdump.collector.timing.intervals import FEWEST_SAMPLES
from artdump.collector.timing.markers import TIMEABLE
from artdump.collector.timing.rounds import MOST_ROUNDS, time_markers
from artdump.collector.timing.tables import timing_tables
from artdump.core.frames import text_column
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, warning


@dataclass(frozen=True)
class Experiment:
    baseline: Scanner
    scanner: Scanner
    build: Build
    caches: Sequence[Caches]
    is_timed: bool
    rounds: int | None


def plan_experiment(
    scanner: ScannerSource,
    baseline: ScannerSource | None,
    build: str,
    caches: str | Iterable[str] | None,
    time: bool,
    rounds: int | None,
) -> Experiment:
    """From the arguments of `Heap.replay()`, which it checks."""
    tried = find_scanner(scanner)
    usual = BEFORE if tried == AFTER else AFTER
    base = usual if baseline is None else find_scanner(baseline)
    if tried.name == base.name and tried != base:
        tried = tried.named(f"{tried.name}, changed")
    if time and not (base in TIMEABLE and tried in TIMEABLE and Build(build) is Build.RELEASE):
        raise UsageError("only `before` and `after` in a release build exist as compiled code to be timed.")
    if rounds is not None and not time:
        raise UsageError("rounds are for timing; ask for that too, with --time.")
    if rounds is not None and not FEWEST_SAMPLES <= rounds <= MOST_ROUNDS:
        raise UsageError(f"the rounds must number from {FEWEST_SAMPLES} to {MOST_ROUNDS:,}, not {rounds!r}.")
    wanted = caches if isinstance(caches, Iterable) and not isinstance(caches, str) else [caches]
    geometries = [caches_named(name) for name in dict.fromkeys(wanted) if name not in (None, "none")]
    return Experiment(base, tried, Build(build), geometries, time, rounds)


def run_experiment(
    flagged: FlaggedHeap, collection: Collection, experiment: Experiment
) -> tuple[dict[str, pd.DataFrame], list[Notice]]:
    scanners, build = (experiment.baseline, experiment.scanner), experiment.build
    for scanner in scanners:
        _check_members(flagged, scanner)
    applied = [AppliedScanner(flagged, scanner, build) for scanner in scanners]
    dispatch = np.array([each.dispatch_loads() for each in applied])
    loads, scanned = loads_table(flagged, collection, dispatch), collection.tallies[:, Tally.SCANNED]
    tables = {
        "replay": _settings_table(collection, experiment),
        "loads": loads,
        "scanners": scanner_tables.scanners_table(applied, scanned, loads),
        "conventions": scanner_tables.conventions_table(flagged, applied, scanned),
        "flag_savings": scanner_tables.flag_savings_table(flagged, build, scanned),
        "class_savings": scanner_tables.class_savings_table(flagged, dispatch, scanned),
    }
    if not experiment.caches and not experiment.is_timed:
        return tables, []

    try:
        arena = lay_out(flagged, collection)
    except TooLargeError:
        if experiment.is_timed:
            raise
        cause = "the heap does not fit in the 4 GiB that ART's references reach, so no cache was simulated"
        return tables, [warning("heap_too_large", cause)]
    marked = []
    if experiment.caches:
        tables["cache"] = cache_table(flagged, arena, applied, experiment.caches)
        marked.append(arena.marked())
    if experiment.is_timed:
        timings = time_markers(arena, *scanners, experiment.rounds)
        tables |= timing_tables(timings, *scanners)
        marked += timings.marked
    differing = max(np.count_nonzero(each != (collection.marks == Mark.MARKED.value)) for each in marked)
    cause = (
        f"some classes cannot be laid out as ART would, so the cache model and the timing mark"
        f" {differing:,} objects differently from the count of loads"
    )
    return tables, [warning("layout_differs", cause)] if differing else []


def _check_members(flagged: FlaggedHeap, scanner: Scanner) -> None:
    """So that a misspelt or impossible member is refused even when no address is needed."""
    for case in scanner._cases:
        steps = flattened([*scanner._on_mark, *case.steps])
        for word in dict.fromkeys(step for step in steps if isinstance(step, Word)):
            for kind in case.kinds:
                check_word(word, kind, flagged.layout.release)


def _settings_table(collection: Collection, experiment: Experiment) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "baseline": text_column([experiment.baseline.name]),
            "scanner": text_column([experiment.scanner.name]),
            "build": text_column([experiment.build.value]),
            "collection": text_column([collection.extent.value]),
            "clear_soft": collection.clear_soft,
            "marked": collection.tallies[:, Tally.SCANNED].sum(),
        }
    )
