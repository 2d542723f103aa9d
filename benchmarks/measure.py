"""Wall time and memory of whole commands."""

import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

Command = Sequence[str | Path]

_SECONDS_BETWEEN_SAMPLES = 0.002
_DONE_OR_PARTIAL = (0, 4)


def artdump(*arguments: str | Path) -> Command:
    return [sys.executable, "-m", "artdump", *arguments]


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in _DONE_OR_PARTIAL:
        raise SystemExit(f"{' '.join(map(str, command))} failed: {done.stderr}")
    return done.stdout


def median_seconds(commands: Mapping[str, Command], runs: int) -> dict[str, float]:
    """The commands take turns, so that a slow spell of the machine hits all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    # The first round only fills the page cache and the cache of compiled code.
    for _ in range(runs + 1):
        for name, command in commands.items():
            started = time.perf_counter()
            output_of(command)
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def peak_bytes(command: Command) -> int:
    """Resident memory of the process and its children, without mapped files where the system tells them."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [each.memory_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(each.rss - getattr(each, "shared", 0) for each in family))
            time.sleep(_SECONDS_BETWEEN_SAMPLES)
    return peak
