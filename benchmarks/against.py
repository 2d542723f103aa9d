"""This artdump beside another one, on the same command lines."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from unittest import mock

import click

from benchmarks.measure import Command, artdump, median_seconds, output_of, peak_bytes, seconds_of
from benchmarks.scaling import COMMAND_LINES, some_id
from benchmarks.workloads import FOLDER

FIRST = "first analyze"
LINES = {line[0]: line for line in COMMAND_LINES} | {FIRST: ["analyze", "DUMP"]}

_CHECKOUT = Path(__file__).parents[1]


def executable_of(other: str) -> Path:
    """A git revision is installed with the libraries' versions that are in use here, and kept."""
    if found := shutil.which(other):
        return Path(found)
    commit = output_of(["git", "-C", _CHECKOUT, "rev-parse", "--verify", f"{other}^{{commit}}"]).strip()
    venv = FOLDER / f"venv-{commit}"
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    if not shutil.which("artdump", path=programs):
        click.echo(f"Installing {commit}", err=True)
        output_of([sys.executable, "-m", "venv", "--clear", venv])
        versions = venv / "versions.txt"
        versions.write_text(
            output_of([sys.executable, "-m", "pip", "list", "--format=freeze", "--exclude=artdump"])
        )
        # An older revision may have DuckDB only as an extra.
        wanted = f"git+{_CHECKOUT.as_uri()}@{commit}", "duckdb", "psutil"
        output_of([programs / "python", "-I", "-m", "pip", "install", "--constraint", versions, *wanted])
    return programs / "artdump"


def measured(
    measure: Callable[[Command], float], line: Sequence[str | Path], other: Path | None, caches: str | None
) -> float:
    """Runs this artdump or the `other`, each with its own folder in `caches`. OUTPUT is a scratch path."""
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ):
        os.environ["ARTDUMP_CACHE_DIR"] = str(Path(caches or scratch, "other" if other else "this"))
        if other:
            # It could make the other one import this one's code.
            os.environ.pop("PYTHONPATH", None)
        words = [Path(scratch, "output") if each == "OUTPUT" else each for each in line]
        return measure([other, *words] if other else artdump(*words))


def comparison_rows(other: Path, dump: Path, names: Sequence[str], runs: int) -> list[dict[str, str]]:
    words = {"DUMP": str(dump), "ID": some_id(dump)}
    rows = []
    with tempfile.TemporaryDirectory() as caches:

        def run(measure: Callable[[Command], float], name: str, is_other: bool) -> float:
            line = [words.get(each, each) for each in LINES[name]]
            return measured(measure, line, other if is_other else None, None if name == FIRST else caches)

        for name in names:
            try:
                cells = _compared(partial(run, name=name), runs)
            except SystemExit as failure:
                click.echo(failure, err=True)
                cells = {"Time": "failed"}
            rows.append({dump.name: f"`{name}`"} | cells)
    return rows


def _compared(run: Callable[..., float], runs: int) -> dict[str, str]:
    sides = True, False
    before, after = median_seconds(
        {each: partial(run, seconds_of, is_other=each) for each in sides}, runs
    ).values()
    peak_before, peak_after = (run(peak_bytes, is_other=each) for each in sides)
    return {
        "Time": f"{after / before:.2f}",
        "Memory": f"{peak_after / peak_before:.2f}",
        "This, s": f"{after:.2f}",
        "Other, s": f"{before:.2f}",
        "This, MB": f"{peak_after / 1e6:,.0f}",
        "Other, MB": f"{peak_before / 1e6:,.0f}",
    }
