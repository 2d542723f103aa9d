"""The public interface for getting dumps from a device."""

import math
from collections import defaultdict
from collections.abc import Iterable
from numbers import Real
from pathlib import Path

import pandas as pd

from artdump.adb.choices import BITMAP_FORMATS
from artdump.adb.client import connect
from artdump.adb.sweep import Sweep, sweep
from artdump.core.frames import text_column, typed_table
from artdump.core.left_out import left_out
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump_parsers.errors import AnyPath, InputError, UsageError
from artdump_parsers.notices import Notice
from artdump_parsers.plurals import counted


def capture(
    processes: str | int | Iterable[str | int] = (),
    folder: AnyPath = ".",
    *,
    all: bool = False,
    serial: str | None = None,
    gc: bool = True,
    bitmaps: str | None = None,
    timeout: float = 120,
) -> Result:
    """Dumps Java processes with adb, as `artdump capture` does: tables `dumps`, `failures` and `device`.

    Args:
        processes: Names or pids.
        folder: Where the dumps and capture.json go. It is created if need be.
        all: Dump every Java process instead.
        serial: Which device, if several are connected.
        gc: Collect garbage first, from Android 8.1.
        bitmaps: "png", "jpg" or "webp", to include bitmaps' pictures, from Android 15.
        timeout: Seconds to allow each dump, and each call of adb.

    Raises:
        InputError: Nothing could be dumped. If anything could, the rest is listed in `failures`.
        UsageError: An argument's value cannot be used, or adb is not installed.
    """
    is_one = isinstance(processes, str) or not isinstance(processes, Iterable)
    wanted = [str(each) for each in ([processes] if is_one else processes)]  # type: ignore[union-attr]
    if bool(wanted) == bool(all):
        raise UsageError("either name a process, such as com.example.app, or give --all.")
    if bitmaps not in (None, *BITMAP_FORMATS):
        raise UsageError(f"there is no bitmap format {bitmaps!r}; choose from {', '.join(BITMAP_FORMATS)}.")
    if not isinstance(timeout, Real) or not 0 < float(timeout) < math.inf:
        raise UsageError(f"the timeout must be a positive number of seconds, not {timeout!r}.")
    adb = connect(serial, float(timeout))
    found = sweep(adb, wanted or None, Path(folder), bool(gc), bitmaps)
    if not found.failures and not found.dumps:
        raise InputError(adb.serial, "no Java process is running", "Wait until the device has booted")
    if not found.dumps:
        name, _, error = found.failures[0]
        others = len(found.failures) - 1
        more = (
            f". Nor could {counted(others, 'other process', 'other processes')} be dumped" if others else ""
        )
        raise InputError(
            name, error.cause, ". ".join([error.advice + more, *map(str, found.left_behind[:1])])
        )
    notices = [*_failure_notices(found), *found.notices, *found.left_behind]
    return Result(_tables(found, adb.serial), notices, main_table="dumps")


def _failure_notices(found: Sweep) -> list[Notice]:
    """One for each cause, since on a user build most processes fail alike."""
    by_cause = defaultdict(list)
    for name, _, error in found.failures:
        by_cause[error.cause, error.advice].append(name)
    return [
        left_out("process_not_dumped", first, cause, advice, len(others))
        for (cause, advice), (first, *others) in by_cause.items()
    ]


def _tables(found: Sweep, serial: str) -> dict[str, pd.DataFrame]:
    dumps = [
        {
            "process": process.name,
            "pid": process.pid,
            "file": well_formed(str(path)),
            "bytes": path.stat().st_size,
        }
        for process, path in found.dumps
    ]
    failures = {
        "process": text_column(well_formed(name) for name, _, _ in found.failures),
        "pid": pd.array([pid for _, pid, _ in found.failures], dtype="Int64"),
        "error": text_column(f"{error.cause}. {error.advice}." for _, _, error in found.failures),
    }
    device = {"serial": serial, **found.build._asdict()}
    return {"dumps": typed_table(dumps), "failures": pd.DataFrame(failures), "device": typed_table([device])}
