"""The table of speed targets. Each figure is a ratio to a yardstick of the same run."""

import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.against import FIRST, LINES, measured
from benchmarks.explorer import first_screen_seconds, later_view_seconds
from benchmarks.measure import (
    Command,
    Timer,
    md5sum,
    median_seconds,
    objects_in,
    peak_bytes,
    seconds_of,
)
from benchmarks.visualvm import heap_library, visualvm_seconds
from benchmarks.workloads import Workloads

Figures = dict[tuple[str, Path], float]

RELEASE = "6eaec0d"
_MORE_RUNS_IF_SHORT = 3
_BESIDE_OBJECTS = ("owners", "leaks", "duplicates", "report", "diff")
_PANDAS, _FIRST_SCREEN, _LATER_VIEW = "import pandas", "explore, the first screen", "explore, a later view"
_HISTOGRAM, _RETAINED = "VisualVM's histogram", "VisualVM's retained sizes"


class Row(NamedTuple):
    work: str
    yardstick: str
    measured: float
    bound: float
    is_floor: bool = False

    def cells(self) -> dict[str, str]:
        is_met = self.measured >= self.bound if self.is_floor else self.measured <= self.bound
        return {
            "Work": self.work,
            "Yardstick": self.yardstick,
            "Target": f"{'at least' if self.is_floor else 'at most'} {self.bound:g}",
            "Measured": f"{self.measured:.2f}",
            "Met": "yes" if is_met else "**no**",
        }


def _beside_the_release(dumps: Workloads) -> dict[tuple[str, Path], float]:
    """How many times as fast each must be."""
    return {
        ("report", dumps.large): 1.5,
        **{(name, dumps.large_phone): 1.4 for name in ("analyze", "objects")},
        **{(name, dumps.phone): 2 for name in ("owners", "duplicates", "export")},
        ("report", dumps.phone): 1.5,
    }


def _most_bytes(dumps: Workloads) -> dict[tuple[str, Path], float]:
    return {("report", dumps.large): 85, ("objects", dumps.large): 64, ("objects", dumps.large_phone): 60}


def _line(name: str, dump: Path) -> list[str | Path]:
    return [dump if each == "DUMP" else each for each in LINES[name]] + ["--limit", "25"] * (
        name == "objects"
    )


def time_all(dumps: Workloads, release: Path, peers: Sequence[str], runs: int) -> Figures:
    """`peers` are command lines in which {} is the dump."""
    wanted = [
        *_beside_the_release(dumps),
        *((name, each) for each in (dumps.phone, dumps.large_phone) for name in ("objects", "triage")),
        *(("analyze", each) for each in (dumps.easy, dumps.phone, dumps.tiny)),
        *((name, each) for each in (dumps.tiny, dumps.easy) for name in ("classes", "objects")),
        ("classes", dumps.large),
        ("analyze", dumps.large),
        *((name, each) for each in (dumps.medium, dumps.large) for name in ("objects", *_BESIDE_OBJECTS)),
    ]
    with tempfile.TemporaryDirectory() as caches:

        def release_seconds(name: str, dump: Path) -> float:
            # It runs seldom, so its libraries may have left the page cache.
            measured(seconds_of, _line(name, dumps.tiny), release, caches)
            return measured(seconds_of, _line(name, dump), release, caches)

        commands: dict[tuple[str, Path], Command | Timer] = {
            (FIRST, dumps.tiny): partial(measured, seconds_of, _line(FIRST, dumps.tiny), None, None),
            (_FIRST_SCREEN, dumps.phone): partial(first_screen_seconds, dumps.phone),
            (_LATER_VIEW, dumps.phone): partial(later_view_seconds, dumps.phone),
            **{("md5sum", each): md5sum(each) for each in (dumps.large_phone, dumps.large)},
        }
        for name, dump in wanted:
            commands[name, dump] = partial(measured, seconds_of, _line(name, dump), None, caches)
            # Each runs right after what it is a yardstick for.
            if (name, dump) in _beside_the_release(dumps):
                commands[f"{name} of {RELEASE}", dump] = partial(release_seconds, name, dump)
            if (name, dump) == ("analyze", dumps.tiny):
                commands[_PANDAS, dump] = [sys.executable, "-c", _PANDAS]
        for dump in (dumps.tiny, dumps.easy, dumps.large):
            for peer in peers:
                commands[peer, dump] = [word.replace("{}", str(dump)) for word in shlex.split(peer)]
            if heap_library():
                commands[_HISTOGRAM, dump] = partial(visualvm_seconds, "histogram", dump)
        # On the large dump, it runs out of memory.
        for dump in (dumps.tiny, dumps.easy) if heap_library() else ():
            commands[_RETAINED, dump] = partial(visualvm_seconds, "retained", dump)
        short = {key: commands.pop(key) for key in list(commands) if key[1] == dumps.tiny}
        return median_seconds(short, _MORE_RUNS_IF_SHORT * runs) | median_seconds(commands, runs)


def bytes_an_object(dumps: Workloads) -> Figures:
    with tempfile.TemporaryDirectory() as caches:
        # The first run compiles.
        return {
            (name, dump): min(measured(peak_bytes, _line(name, dump), None, caches) for _ in range(2))
            / objects_in(dump)
            for name, dump in _most_bytes(dumps)
        }


def target_rows(dumps: Workloads, seconds: Figures, object_bytes: Figures) -> Iterator[Row]:
    def beside(name: str, dump: Path, yardstick: str, bound: float, on: Path | None = None) -> Row:
        # A diff of two dumps starts up once, and each dump is charged with all of that.
        start_up = seconds["objects", dumps.tiny]
        per_dump = (seconds[name, dump] + start_up) / 2 if name == "diff" else seconds[name, dump]
        label = f"`{yardstick}`, {on.stem}" if on else f"`{yardstick}`"
        work = {"diff": "`diff`, per dump", FIRST: "First `analyze`"}.get(
            name, re.sub(r"^\w+", r"`\g<0>`", name)
        )
        return Row(f"{work}, {dump.stem}", label, per_dump / seconds[yardstick, on or dump], bound)

    def against(name: str, dump: Path, peer: str, bound: float) -> Iterator[Row]:
        if (peer, dump) in seconds:
            ratio = seconds[peer, dump] / seconds[name, dump]
            yield Row(f"`{name}`, {dump.stem}", f"Times as fast as {peer}", ratio, bound, is_floor=True)

    for (name, dump), bound in _beside_the_release(dumps).items():
        ratio = seconds[f"{name} of {RELEASE}", dump] / seconds[name, dump]
        yield Row(f"`{name}`, {dump.stem}", f"Times as fast as {RELEASE}", ratio, bound, is_floor=True)
    for (name, dump), bound in _most_bytes(dumps).items():
        yield Row(f"`{name}`, {dump.stem}", "Bytes an object", object_bytes[name, dump], bound)
    for dump in (dumps.phone, dumps.large_phone):
        yield beside("triage", dump, "objects", 2)
    yield beside(_FIRST_SCREEN, dumps.phone, "triage", 1.2)
    yield beside(_LATER_VIEW, dumps.phone, "objects", 0.1)
    yield beside("classes", dumps.large, "md5sum", 1.25)
    yield from against("classes", dumps.large, _HISTOGRAM, 3)
    for dump in dict.fromkeys((dumps.large, dumps.large_phone)):
        yield beside("analyze", dump, "md5sum", 2.5)
    yield beside("objects", dumps.large, "md5sum", 3.5)
    yield from against("objects", dumps.easy, _RETAINED, 12)
    for name in _BESIDE_OBJECTS:
        for dump in (dumps.medium, dumps.large):
            yield beside(name, dump, "objects", 2)
    yield beside("analyze", dumps.phone, "analyze", 1.25, on=dumps.easy)
    yield beside("analyze", dumps.tiny, _PANDAS, 1.3)
    yield beside(FIRST, dumps.tiny, "analyze", 8)


def seconds_rows(seconds: Figures) -> list[dict[str, str]]:
    dumps = dict.fromkeys(dump for _, dump in seconds)
    return [
        {"Seconds": name}
        | {each.stem: f"{seconds[name, each]:.2f}" if (name, each) in seconds else "" for each in dumps}
        for name in dict.fromkeys(name for name, _ in seconds)
    ]
