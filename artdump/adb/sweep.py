"""Dumps some or all of a device's Java processes into a folder, going on past those that fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from artdump.adb.client import Adb, DeviceLostError
from artdump.adb.device import Build, Process, java_processes, read_build
from artdump.adb.dumping import Dumper
from artdump.adb.manifest import MANIFEST_NAME, add_to_manifest, read_manifest
from artdump_parsers.compute import progress
from artdump_parsers.errors import InputError, UsageError, cause_of
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

_FIRST_SDK_WITH_GC = 27
_FIRST_SDK_WITH_BITMAPS = 35


@dataclass
class Sweep:
    build: Build
    dumps: list[tuple[Process, Path]] = field(default_factory=list)
    failures: list[tuple[str, int | None, InputError]] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    left_behind: list[Notice] = field(default_factory=list)


def sweep(adb: Adb, wanted: Sequence[str] | None, folder: Path, gc: bool, bitmaps: str | None) -> Sweep:
    """`wanted` has names and pids, and is None for all."""
    found = Sweep(read_build(adb))
    # An older `am` rejects the whole command for an option that it does not know.
    if gc and found.build.sdk < _FIRST_SDK_WITH_GC:
        gc = False
        cause = "before Android 8.1 no collection can be asked for, so the dumps hold garbage"
        found.notices.append(warning("garbage_kept", cause))
    if bitmaps and found.build.sdk < _FIRST_SDK_WITH_BITMAPS:
        bitmaps = None
        found.notices.append(warning("bitmaps_ignored", "--bitmaps is ignored, since it needs Android 15"))
    processes = _choose(java_processes(adb, found.build), wanted, found)
    manifest = folder / MANIFEST_NAME
    if earlier := read_manifest(manifest).dumps if manifest.exists() else {}:
        names = {facts.process for file, facts in earlier.items() if (folder / file).exists()}
        if again := len(names & {process.name for process in processes}):
            amount = counted(again, "process", "processes")
            cause = f"{folder} has earlier dumps of {amount}, which `device` would count too"
            found.notices.append(warning("earlier_dumps", cause))
    dumper = Dumper(adb, found.build, [*["-g"] * gc, *(["-b", bitmaps] if bitmaps else [])], folder)
    facts = {"gc": gc, "bitmaps": bitmaps, "device": found.build._asdict()}
    try:
        _dump_each(dumper, processes, manifest, facts, found)
    except OSError as error:
        cause = cause_of(error)
        raise UsageError(f"{folder}: cannot write there: {cause}. Choose another folder with -o.") from error
    found.left_behind = [
        warning("left_on_device", f"{remote} may still be on the device") for remote in dumper.left_behind
    ]
    return found


def _choose(running: list[Process], wanted: Sequence[str] | None, found: Sweep) -> list[Process]:
    """A name stands for its process in each user profile."""
    chosen = dict.fromkeys(running if wanted is None else ())
    for name in dict.fromkeys(wanted or ()):
        matching = [process for process in running if name in (process.name, str(process.pid))]
        chosen |= dict.fromkeys(matching)
        if not matching:
            similar = sorted({process.name for process in running if name in process.name})[:5]
            advice = f"Start it, or name one of {', '.join(similar)}" if similar else "Start it first"
            found.failures.append((name, None, InputError(name, "no such Java process is running", advice)))
    return list(chosen)


def _dump_each(
    dumper: Dumper, processes: list[Process], manifest: Path, facts: dict[str, Any], found: Sweep
) -> None:
    lost: DeviceLostError | None = None
    with progress.stage("Capturing", len(processes)) as advance:
        for process in processes:
            try:
                if lost:
                    raise lost
                manifest.parent.mkdir(parents=True, exist_ok=True)
                path = dumper.dump(process)
            except InputError as error:
                lost = error if isinstance(error, DeviceLostError) else None
                found.failures.append((process.name, process.pid, error))
            else:
                # After each dump, so that an interrupted sweep leaves a usable folder.
                time = datetime.now(UTC).isoformat(timespec="seconds")
                dump = {"file": path.name, "process": process.name, "pid": process.pid, "time": time}
                add_to_manifest(manifest, dump | facts)
                found.dumps.append((process, path))
            advance(1)
