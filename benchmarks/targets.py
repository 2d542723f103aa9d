"""The table of speed targets. Each figure is a ratio to a yardstick of the same run."""

import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.measure import (
    Command,
    Timer,
    artdump,
    md5sum,
    median_seconds,
    objects_in,
    peak_bytes,
    seconds_of,
)
from benchmarks.visualvm import heap_library, visualvm_seconds
from benchmarks.workloads import Workloads

Seconds = dict[tuple[str, Path], float]

_BESIDE_OBJECTS = ("owners", "leaks", "duplicates", "report", "diff")
FIRST, _PANDAS = "first analyze", "import pandas"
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


def command_line(name: str, dump: Path, scratch: Path) -> Command:
    more: dict[str, Command] = {
        "objects": ["--limit", "25"],
        "diff": [dump],
        "report": ["-o", scratch / "page.html"],
    }
    return artdump(name, dump, *more.get(name, ()))


def time_all(dumps: Workloads, peers: Sequence[str], runs: int) -> Seconds:
    """`peers` are command lines in which {} is the dump."""
    with tempfile.TemporaryDirectory() as scratch:
        wanted = [
            *(("analyze", each) for each in (dumps.tiny, dumps.easy, dumps.phone, dumps.large_phone)),
            *((name, each) for each in (dumps.tiny, dumps.easy) for name in ("classes", "objects")),
            ("classes", dumps.large),
            ("analyze", dumps.large),
            *((name, each) for each in (dumps.medium, dumps.large) for name in ("objects", *_BESIDE_OBJECTS)),
        ]
        commands: dict[tuple[str, Path], Command | Timer] = {
            (_PANDAS, dumps.tiny): [sys.executable, "-c", _PANDAS],
            (FIRST, dumps.tiny): partial(_first_analyze, dumps.tiny),
            **{("md5sum", each): md5sum(each) for each in (dumps.large_phone, dumps.large)},
            **{each: command_line(*each, Path(scratch)) for each in wanted},
        }
        for dump in (dumps.tiny, dumps.easy, dumps.large):
            for peer in peers:
                commands[peer, dump] = [word.replace("{}", str(dump)) for word in shlex.split(peer)]
            if heap_library():
                commands[_HISTOGRAM, dump] = partial(visualvm_seconds, "histogram", dump)
        # On the large dump, it runs out of memory.
        for dump in (dumps.tiny, dumps.easy) if heap_library() else ():
            commands[_RETAINED, dump] = partial(visualvm_seconds, "retained", dump)
        return median_seconds(commands, runs)


def _first_analyze(dump: Path) -> float:
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict("os.environ", ARTDUMP_CACHE_DIR=empty):
        return seconds_of(artdump("analyze", dump))


def bytes_an_object(dump: Path) -> float:
    return peak_bytes(command_line("objects", dump, Path())) / objects_in(dump)


def target_rows(dumps: Workloads, seconds: Seconds, object_bytes: float) -> Iterator[Row]:
    def beside(name: str, dump: Path, yardstick: str, bound: float, on: Path | None = None) -> Row:
        # A diff of two dumps starts up once, and each dump is charged with all of that.
        start_up = seconds["objects", dumps.tiny]
        per_dump = (seconds[name, dump] + start_up) / 2 if name == "diff" else seconds[name, dump]
        label = f"`{yardstick}`, {on.stem}" if on else f"`{yardstick}`"
        work = {"diff": "`diff`, per dump", FIRST: "First `analyze`"}.get(name, f"`{name}`")
        return Row(f"{work}, {dump.stem}", label, per_dump / seconds[yardstick, on or dump], bound)

    def against(name: str, dump: Path, peer: str, bound: float) -> Iterator[Row]:
        if (peer, dump) in seconds:
            ratio = seconds[peer, dump] / seconds[name, dump]
            yield Row(f"`{name}`, {dump.stem}", f"Times as fast as {peer}", ratio, bound, is_floor=True)

    yield beside("classes", dumps.large, "md5sum", 1.25)
    yield from against("classes", dumps.large, _HISTOGRAM, 3)
    for dump in dict.fromkeys((dumps.large, dumps.large_phone)):
        yield beside("analyze", dump, "md5sum", 2.5)
    yield beside("objects", dumps.large, "md5sum", 3.5)
    yield Row(f"`objects`, {dumps.large.stem}", "Bytes an object", object_bytes, 64)
    yield from against("objects", dumps.easy, _RETAINED, 12)
    for name in _BESIDE_OBJECTS:
        for dump in (dumps.medium, dumps.large):
            yield beside(name, dump, "objects", 2)
    yield beside("analyze", dumps.phone, "analyze", 1.25, on=dumps.easy)
    yield beside("analyze", dumps.tiny, _PANDAS, 2.5)
    yield beside(FIRST, dumps.tiny, "analyze", 8)


def seconds_rows(seconds: Seconds) -> list[dict[str, str]]:
    dumps = dict.fromkeys(dump for _, dump in seconds)
    return [
        {"Seconds": name}
        | {each.stem: f"{seconds[name, each]:.2f}" if (name, each) in seconds else "" for each in dumps}
        for name in dict.fromkeys(name for name, _ in seconds)
    ]
