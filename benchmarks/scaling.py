"""How time and memory grow with the heap, start-up aside.

Each command runs in a process that has already run it on a tiny dump, and so has imported and linked all.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.measure import artdump, objects_in, output_and_peak, output_of, warm_up

COMMAND_LINES = [
    *([name, "DUMP"] for name in ("analyze", "bitmaps", "check", "classes", "cost", "device", "duplicates")),
    *([name, "DUMP"] for name in ("leaks", "objects", "owners", "replay", "threads", "triage")),
    ["diff", "DUMP", "DUMP"],
    ["export", "DUMP", "-o", "OUTPUT"],
    ["path", "DUMP", "java.lang.String"],
    ["redact", "DUMP", "-o", "OUTPUT"],
    ["report", "DUMP", "-o", "OUTPUT"],
    ["show", "DUMP", "ID"],
    ["sql", "DUMP", "select count(*), max(retained_bytes) from objects"],
]


def scaling_rows(tiny: Path, small: Path, large: Path, runs: int) -> Iterator[dict[str, str]]:
    """The large dump is run once, and the others `runs` times."""
    to_tenfold = 10 * objects_in(small) / objects_in(large)
    ids = {dump: some_id(dump) for dump in (tiny, small, large)}

    def measure(line: list[str], dump: Path, times: int) -> tuple[float, float]:
        lines = [
            [{"DUMP": str(each), "ID": ids[each]}.get(word, word) for word in line] for each in (tiny, dump)
        ]
        found = []
        for _ in range(times):
            warm_up(dump)
            found.append(output_and_peak([sys.executable, "-m", __name__, json.dumps(lines)]))
        return statistics.median(float(each[0]) for each in found), statistics.median(
            each[1] for each in found
        )

    for line in COMMAND_LINES:
        # The first run compiles.
        _, (_, idle) = measure(line, tiny, 1), measure(line, tiny, 1)
        of_small, of_large = measure(line, small, runs), measure(line, large, 1)
        yield {
            "Command": f"`{line[0]}`",
            f"{small.stem}, s": f"{of_small[0]:.2f}",
            f"{large.stem}, s": f"{of_large[0]:.2f}",
            f"{large.stem}, MB": f"{(of_large[1] - idle) / 1e6:,.0f}",
            "Time": f"{to_tenfold * of_large[0] / of_small[0]:.1f}",
            "Memory": f"{to_tenfold * (of_large[1] - idle) / (of_small[1] - idle):.1f}",
        }


def some_id(dump: Path) -> str:
    listed = output_of(artdump("classes", dump, "--format", "json", "--limit", "1"))
    return str(json.loads(listed)["tables"]["classes"][0]["id"])


def _seconds_of_the_last(lines: list[list[str]]) -> float:
    from artdump.cli.process import tune_interpreter

    tune_interpreter()
    from artdump.cli.main import run

    for line in lines:
        scratch = tempfile.mkdtemp()
        words = [str(Path(scratch, "output")) if word == "OUTPUT" else word for word in line]
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            started = time.perf_counter()
            status = run(words)
            seconds = time.perf_counter() - started
        shutil.rmtree(scratch)
        # A tiny dump may have a leak, and so fail its check.
        if status not in (0, 1, 4):
            sys.exit(status)
    return seconds


if __name__ == "__main__":
    print(_seconds_of_the_last(json.loads(sys.argv[1])))
