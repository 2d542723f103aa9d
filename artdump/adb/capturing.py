"""The public interface for getting dumps from a device."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from pathlib import Path

import pandas as pd

from artdump.adb.choices import BITMAP_FORMATS
from artdump.adb.client import DeviceLostError, connect
from artdump.adb.sweep import Request, Sweep, sweep
from artdump.core.frames import text_column, typed_table
from artdump.core.left_out import left_out
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump_parsers.errors import AnyPath, InputError, UsageError
from artdump_parsers.notices import Notice, loss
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
    perfetto: bool = False,
    user: int | None = None,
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
        perfetto: Record one trace of heap graphs instead, from Android 11. A profileable app will do.
        user: Only the processes of this user or profile, by its number. By default, those of all.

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
    if perfetto and bitmaps:
        raise UsageError("a heap graph holds no pictures. Leave out --bitmaps or --perfetto.")
    if user is not None and (isinstance(user, bool) or not isinstance(user, Integral) or int(user) < 0):
        raise UsageError(f"the user must be a number that `adb shell pm list users` shows, not {user!r}.")
    adb = connect(serial, float(timeout))
    request = Request(wanted or None, None if user is None else int(user), bool(perfetto), bool(gc), bitmaps)
    found = sweep(adb, request, Path(folder))
    if not found.failures and not found.dumps:
        if user is not None:
            advice = "Pick a running user from `adb shell pm list users`"
            raise InputError(adb.serial, f"no Java process of user {user} is running", advice)
        raise InputError(adb.serial, "no Java process is running", "Wait until the device has booted")
    if not found.dumps:
        raise _nothing_dumped(found)
    notices = [*_failure_notices(found), *found.notices, *found.left_behind]
    return Result(_tables(found, adb.serial), notices, main_table="dumps")


def _nothing_dumped(found: Sweep) -> InputError:
    lost = (each for each in found.failures if isinstance(each.error, DeviceLostError))
    first, others = next(lost, found.failures[0]), len(found.failures) - 1
    more = [f"Nor could {counted(others, 'other process', 'other processes')} be dumped"] if others else []
    advice = ". ".join([first.error.advice, *more, *map(str, found.left_behind[:1])])
    return InputError(first.process, first.error.cause, advice)


def _failure_notices(found: Sweep) -> Iterator[Notice]:
    """One for each cause, since on a user build most processes fail alike."""
    kept = {dump.process.pid for dump in found.dumps}
    by_cause = defaultdict(list)
    for each in found.failures:
        by_cause[each.pid in kept, each.error.cause, each.error.advice].append(each.process)
    for (is_kept, cause, advice), (first, *others) in by_cause.items():
        if is_kept:
            subject = f"{first} and {len(others)} more" if others else first
            yield loss(
                "dump_cut", f"only part of {subject} is kept: {cause}", advice[:1].lower() + advice[1:]
            )
        else:
            yield left_out("process_not_dumped", first, cause, advice, len(others))


def _tables(found: Sweep, serial: str) -> dict[str, pd.DataFrame]:
    dumps = [
        {
            "process": process.name,
            "pid": process.pid,
            "file": well_formed(str(path)),
            "bytes": path.stat().st_size,
            "user": process.user,
            "whole": is_whole,
        }
        for process, path, is_whole in found.dumps
    ]
    failures = {
        "process": text_column(well_formed(each.process) for each in found.failures),
        "pid": pd.array([each.pid for each in found.failures], dtype="Int64"),
        "error": text_column(each.text for each in found.failures),
        "user": pd.array([each.user for each in found.failures], dtype="Int64"),
    }
    device = typed_table([{"serial": serial, **found.build._asdict()}], page_size="Int64", collector="string")
    return {"dumps": typed_table(dumps), "failures": pd.DataFrame(failures), "device": device}
