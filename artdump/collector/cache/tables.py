"""Runs scanners through caches, into a table."""

from collections.abc import Sequence

import pandas as pd

from artdump.collector.applied import AppliedScanner
from artdump.collector.cache.geometry import Caches
from artdump.collector.cache.simulator import Outcome, Simulator
from artdump.collector.memory.arena import Arena
from artdump.collector.memory.traces import modelled_trace
from artdump.collector.memory.visits import Use
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Longs


def cache_table(
    flagged: FlaggedHeap, arena: Arena, applied: Sequence[AppliedScanner], geometries: Sequence[Caches]
) -> pd.DataFrame:
    rows: dict[Caches, list[dict[str, object]]] = {caches: [] for caches in geometries}
    for each in applied:
        simulators = {caches: Simulator(caches, len(arena.memory)) for caches in geometries}
        with progress.stage(f"Simulating caches for {each.scanner.name}"):
            for piece in modelled_trace(flagged, arena, each):
                for simulator in simulators.values():
                    simulator.feed(piece)
        for caches, simulator in simulators.items():
            sizes = {name: size for name, size in caches._asdict().items() if name != "name"}
            labels = {"cache": caches.name, "scanner": each.scanner.name}
            rows[caches].append(labels | _outcomes(simulator.counts) | sizes)
    table = pd.DataFrame([row for pair in rows.values() for row in pair])
    return table.astype({"cache": "string", "scanner": "string"})


def _outcomes(counts: Longs) -> dict[str, object]:
    prefetches, dispatch = counts[Use.PREFETCH], counts[Use.DISPATCH]
    demands = counts.sum(axis=0) - prefetches
    return {
        "accesses": demands[Outcome.ACCESSES],
        "lines": counts[:, Outcome.NEW_LINES].sum(),
        "l1_misses": demands[Outcome.L1_MISSES],
        "l2_misses": demands[Outcome.L2_MISSES],
        "dispatch_l1_misses": dispatch[Outcome.L1_MISSES],
        "dispatch_l2_misses": dispatch[Outcome.L2_MISSES],
        "prefetch_l1_misses": prefetches[Outcome.L1_MISSES],
        "prefetch_l2_misses": prefetches[Outcome.L2_MISSES],
        "l1_fetches": counts[:, Outcome.L1_MISSES].sum(),
        "l2_fetches": counts[:, Outcome.L2_MISSES].sum(),
    }
