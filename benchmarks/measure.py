"""Wall time and memory of whole commands."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

Command = Sequence[str | Path]
Timer = Callable[[], float]
"""For a command that needs setting up. It returns its seconds."""
Key = TypeVar("Key")

_SECONDS_BETWEEN_SAMPLES = 0.01
_DONE_OR_PARTIAL, _OVER_BUDGET = (0, 4), 1
_MOST_MEMORY_OVER_INPUT = 10


def _environment() -> dict[str, str]:
    """An installed package has its bytecode, so a checkout must be allowed to write it."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def _has_failed(command: Command, status: int) -> bool:
    return status not in _DONE_OR_PARTIAL and not (status == _OVER_BUDGET and "check" in command)


def artdump(*arguments: str | Path) -> Command:
    return [sys.executable, "-m", "artdump", *arguments]


def output_of(command: Command) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=_environment())
    if _has_failed(command, done.returncode):
        raise SystemExit(f"{' '.join(map(str, command))} failed: {done.stderr}")
    return done.stdout


def warm_up(*words: str | Path) -> None:
    """Touches memory, and reads the files among them.

    A virtual machine may give back free memory and its page cache within seconds, and is slow to get them
    again. A command would then gain from following a hungry one.
    """
    files = [Path(each) for each in filter(os.path.isfile, words)]
    wanted = _MOST_MEMORY_OVER_INPUT * sum(each.stat().st_size for each in files)
    np.ones(min(wanted, psutil.virtual_memory().available // 3), np.uint8)
    for path in files:
        with path.open("rb") as file, Path(os.devnull).open("wb") as nowhere:
            shutil.copyfileobj(file, nowhere)


def seconds_of(command: Command) -> float:
    warm_up(*command)
    started = time.perf_counter()
    output_of(command)
    return time.perf_counter() - started


def median_seconds(commands: Mapping[Key, Command | Timer], runs: int) -> dict[Key, float]:
    """The commands take turns, so that a slow spell of the machine hits all of them."""
    seconds: dict[Key, list[float]] = {name: [] for name in commands}
    # The first round only fills the cache of compiled code.
    for _ in range(runs + 1):
        for name, command in commands.items():
            seconds[name].append(command() if callable(command) else seconds_of(command))
    return {name: statistics.median(each[1:]) for name, each in seconds.items()}


def peak_bytes(command: Command) -> int:
    return output_and_peak(command)[1]


def output_and_peak(command: Command) -> tuple[str, int]:
    """Resident memory of the process and its children, without mapped files where the system tells them."""
    peak = 0
    with (
        tempfile.TemporaryFile() as output,
        psutil.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=_environment()) as process,
    ):
        while (status := process.poll()) is None:
            with suppress(psutil.Error):
                family = [each.memory_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(each.rss - getattr(each, "shared", 0) for each in family))
            time.sleep(_SECONDS_BETWEEN_SAMPLES)
        if _has_failed(command, status):
            raise SystemExit(f"{' '.join(map(str, command))} failed with status {status}")
        output.seek(0)
        return output.read().decode(errors="replace"), peak


def md5sum(path: Path) -> Command:
    if program := shutil.which("md5sum") or shutil.which("md5"):
        return [program, path]
    script = "import hashlib, sys; hashlib.file_digest(open(sys.argv[1], 'rb'), 'md5')"
    return [sys.executable, "-c", script, path]


def objects_in(path: Path) -> int:
    document = json.loads(output_of(artdump("classes", path, "--format", "json", "--table", "summary")))
    return int(document["tables"]["summary"][0]["objects"])
