"""Runs two markers in turn, many times."""

import itertools
import time
from typing import NamedTuple

import numpy as np

from artdump.collector.memory.arena import Arena
from artdump.collector.memory.marking import FINISHED
from artdump.collector.timing.markers import Marker
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Bools, Floats

MOST_ROUNDS = 10_000
_EVICTION_BYTES = 64 * 1024 * 1024
_LINE_BYTES = 64
_SECONDS_TO_SPEND = 5
_FEWEST_CYCLES, _MOST_CYCLES = 2, 50
# Each marker runs in each place, and after each other one, equally often.
_ORDERS = list(itertools.permutations(range(3)))


class Timings(NamedTuple):
    seconds: Floats
    """By round, then for the baseline, the scanner, and the baseline again as a control."""
    marked: list[Bools]
    """For the baseline and the scanner, by object."""


def time_markers(arena: Arena, baseline: Marker, scanner: Marker, rounds: int | None) -> Timings:
    markers = [baseline, scanner, baseline]
    ballast = np.ones(_EVICTION_BYTES, np.uint8)

    def seconds_of(marker: Marker) -> float:
        memory, regions, position = arena.memory, arena.regions, marker.prepare()
        nothing_to_do = np.full_like(position, FINISHED)
        # A real collection finds the caches full of the program's data, not of its own last run.
        ballast[::_LINE_BYTES].max()
        # Calling from Python is slow in cold caches, and no part of marking.
        time.perf_counter_ns()
        marker.loop(memory, regions, nothing_to_do, None)
        began = time.perf_counter_ns()
        marker.loop(memory, regions, position, None)
        return max(time.perf_counter_ns() - began, 1) / 1e9

    marked = []
    for marker in markers[:2]:
        seconds_of(marker)
        marked.append(arena.marked())
    if rounds is None:
        # Fixed in advance: stopping once the interval looks good would void it.
        began = time.perf_counter()
        seconds_of(markers[0])
        cycle = (time.perf_counter() - began) * len(markers) * len(_ORDERS)
        rounds = len(_ORDERS) * min(max(int(_SECONDS_TO_SPEND / cycle), _FEWEST_CYCLES), _MOST_CYCLES)

    seconds = np.empty((rounds, len(markers)))
    with progress.stage("Timing", rounds) as advance:
        for times, order in zip(seconds, itertools.cycle(_ORDERS)):
            for which in order:
                times[which] = seconds_of(markers[which])
            advance(1)
    return Timings(seconds, marked)
