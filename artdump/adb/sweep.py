"""Dumps some or all of a device's Java processes into a folder, going on past those that fail."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from artdump.adb.client import Adb, DeviceLostError
from artdump.adb.device import Build, read_build, read_collector
from artdump.adb.drafts import keep, private_draft
from artdump.adb.dumping import Dumper
from artdump.adb.manifest import MANIFEST_NAME, Entry, read_manifest, update_manifest
from artdump.adb.processes import Process, java_processes
from artdump.adb.recorder import Outcome, Recorder
from artdump.adb.tracing import FIRST_SDK_WITH_GRAPHS, Tracer
from artdump.core.atomic import as_one_step
from artdump.core.file_names import fit_stem
from artdump_parsers.compute import progress
from artdump_parsers.errors import InputError, UsageError, cause_of
from artdump_parsers.notices import Notice, warning

_FIRST_SDK_WITH_GC = 27
_FIRST_SDK_WITH_BITMAPS = 35
_NOT_REACHED = InputError("capture", "the capture was stopped before this process was dumped", "Run it again")


class Request(NamedTuple):
    wanted: Sequence[str] | None
    """Names and pids; None for all."""
    user: int | None
    perfetto: bool
    gc: bool
    bitmaps: str | None


class Dumped(NamedTuple):
    process: Process
    path: Path
    is_whole: bool


class Failed(NamedTuple):
    process: str
    pid: int | None
    user: int | None
    error: InputError

    @property
    def text(self) -> str:
        return f"{self.error.cause}. {self.error.advice}."


@dataclass
class Sweep:
    build: Build
    dumps: list[Dumped] = field(default_factory=list)
    failures: list[Failed] = field(default_factory=list)
    """A dump that is kept although it is cut is in both lists."""
    notices: list[Notice] = field(default_factory=list)
    left_behind: list[Notice] = field(default_factory=list)


def sweep(adb: Adb, request: Request, folder: Path) -> Sweep:
    found = Sweep(read_build(adb))
    request = _fit_to_device(request, adb.serial, found)
    running = java_processes(adb, found.build)
    processes = _choose(running, request, found)
    options = [*["-g"] * request.gc, *(["-b", request.bitmaps] if request.bitmaps else [])]
    recorder = Tracer(adb, found.build) if request.perfetto else Dumper(adb, found.build, options)
    run = _Run(adb, request, recorder, folder, running, found)
    try:
        run.dump(processes)
    except OSError as error:
        cause = cause_of(error)
        raise UsageError(f"{folder}: cannot write there: {cause}. Choose another folder with -o.") from error
    found.left_behind = [
        warning("left_on_device", f"{remote} may still be on the device") for remote in recorder.left_behind
    ]
    return found


def _fit_to_device(request: Request, serial: str, found: Sweep) -> Request:
    if request.perfetto:
        if found.build.sdk < FIRST_SDK_WITH_GRAPHS:
            cause = (
                f"heap graphs need Android 11 or later, and this device runs Android {found.build.android}"
            )
            raise InputError(serial, cause, "Leave out --perfetto, and use a debuggable app")
        # ART forks for a graph without collecting.
        return request._replace(gc=False)
    # An older `am` rejects the whole command for an option that it does not know.
    if request.gc and found.build.sdk < _FIRST_SDK_WITH_GC:
        request = request._replace(gc=False)
        cause = "before Android 8.1 no collection can be asked for, so the dumps hold garbage"
        found.notices.append(warning("garbage_kept", cause))
    if request.bitmaps and found.build.sdk < _FIRST_SDK_WITH_BITMAPS:
        request = request._replace(bitmaps=None)
        found.notices.append(warning("bitmaps_ignored", "--bitmaps is ignored, since it needs Android 15"))
    return request


def _choose(running: list[Process], request: Request, found: Sweep) -> list[Process]:
    """Unless a user is given, a name stands for its process in each user profile."""
    eligible = [process for process in running if request.user in (None, process.user)]
    chosen = dict.fromkeys(eligible if request.wanted is None else ())
    for name in dict.fromkeys(request.wanted or ()):
        named = [process for process in running if name in (process.name, str(process.pid))]
        matching = [process for process in named if process in eligible]
        chosen |= dict.fromkeys(matching)
        if matching:
            continue
        if named:
            cause = f"it is not running as user {request.user}"
            advice = f"Start it there, or give --user {named[0].user}"
        else:
            similar = sorted({process.name for process in eligible if name in process.name})[:5]
            cause = "no such Java process is running"
            advice = f"Start it, or name one of {', '.join(similar)}" if similar else "Start it first"
        found.failures.append(Failed(name, None, request.user, InputError(name, cause, advice)))
    return list(chosen)


@dataclass
class _Run:
    adb: Adb
    request: Request
    recorder: Recorder
    folder: Path
    running: list[Process]
    found: Sweep

    def dump(self, processes: list[Process]) -> None:
        manifest = self.folder / MANIFEST_NAME
        if manifest.exists():
            # An unreadable one is refused before any app is paused.
            read_manifest(manifest)
            if self.found.failures and not processes:
                with as_one_step(self.folder):
                    self._save(None, [])
        waiting = processes
        with progress.stage("Capturing", len(processes)) as advance:
            for batch in self.recorder.batches(processes):
                waiting = waiting[len(batch) :]
                self.folder.mkdir(parents=True, exist_ok=True)
                with private_draft(self.folder) as draft:
                    outcomes = self.recorder.record(batch, draft)
                    if isinstance(lost := outcomes[0].error, DeviceLostError):
                        self._settle([*outcomes, *(Outcome(each, lost) for each in waiting)], draft, [])
                        return
                    self._settle(outcomes, draft, waiting)
                advance(len(batch))

    def _settle(self, outcomes: list[Outcome], draft: Path, waiting: list[Process]) -> None:
        found, held = self.found, [each for each in outcomes if each.is_in_file]
        found.failures += [Failed(*each.process, each.error) for each in outcomes if each.error]
        if held and not found.dumps:
            # Only now, since the collection ahead of a dump is logged.
            collector = read_collector(self.adb, found.build, {process.pid for process in self.running})
            found.build = found.build._replace(collector=collector)
        with as_one_step(self.folder):
            entry = None
            if held:
                first = held[0].process
                stem = f"{fit_stem(first.name)}-{first.pid}" if len(held) == 1 else "heaps"
                path = keep(draft, self.folder, stem, self.recorder.suffix)
                found.dumps += [Dumped(each.process, path, not each.is_cut) for each in held]
                entry = self._entry(path, [each.process for each in held])
            self._save(entry, waiting)

    def _entry(self, path: Path, processes: list[Process]) -> Entry:
        listed = [{"process": name, "pid": pid, "user": user} for name, pid, user in processes]
        whose: Entry = listed[0]
        if self.request.perfetto:
            user, *others = {process.user for process in processes}
            whose = {"process": None, "pid": None, "user": None if others else user, "processes": listed}
        time = datetime.now(UTC).isoformat(timespec="seconds")
        options = {"gc": self.request.gc, "bitmaps": self.request.bitmaps}
        return {"file": path.name, **whose, "time": time, **options, "device": self.found.build._asdict()}

    def _save(self, dump: Entry | None, waiting: list[Process]) -> None:
        """Those still waiting count as failures, so that a sweep that is killed leaves a truthful folder."""
        failures = [*self.found.failures, *(Failed(*process, _NOT_REACHED) for process in waiting)]
        entries = [each._asdict() | {"error": each.text} for each in failures]
        update_manifest(self.folder / MANIFEST_NAME, dump, entries)
