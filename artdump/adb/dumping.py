"""Has one process dump its heap, and brings the file home."""

import time
from collections.abc import Sequence
from pathlib import Path

from artdump.adb.client import Adb, AdbTimeoutError
from artdump.adb.device import Build
from artdump.adb.processes import Process, running_pids
from artdump.adb.recorder import FREE_SPACE_AND_LOGCAT, MOST_PULLS, Outcome, Recorder, ended
from artdump_parsers.errors import InputError
from artdump_parsers.formats import read_snapshot

_SECONDS_BETWEEN_POLLS = 0.25


class Dumper(Recorder):
    # The only folder that the shell can write to on every release.
    remote_folder = "/data/local/tmp"
    suffix = ".hprof"

    def __init__(self, adb: Adb, build: Build, options: Sequence[str]) -> None:
        super().__init__(adb, build)
        self._options = options

    def batches(self, processes: list[Process]) -> list[list[Process]]:
        return [[process] for process in processes]

    def _record(self, processes: list[Process], remote: str, local: Path) -> list[Outcome]:
        (process,) = processes
        deadline = time.monotonic() + self._adb.timeout
        if not self._request(process, remote):
            self._poll(process, remote, local, deadline)
            return [Outcome(process)]
        self._pull_final(remote, local)
        if _is_whole(local):
            return [Outcome(process)]
        error = InputError(process.name, "the dump is cut short or damaged", FREE_SPACE_AND_LOGCAT)
        return [Outcome(process, error, is_cut=True)]

    def _request(self, process: Process, remote: str) -> bool:
        """Whether `am` waited for the dump. It waits for good on an app that dies."""
        # By pid, which needs no --user and is no text from an app.
        words = ["am", "dumpheap", *self._options, str(process.pid), remote]
        try:
            reply = self._adb.shell(*words, watch=lambda: self._check_alive(process))
        except AdbTimeoutError:
            raise self._unfinished(process) from None
        if reply.says_not_debuggable:
            advice = "Use a debuggable app or a userdebug device, or --perfetto for a profileable app"
            raise InputError(process.name, "the process is not debuggable", advice)
        if reply.broke_off:
            raise self._broke_off()
        if reply.is_refusal:
            cause = f"`am dumpheap` failed: {reply.reason}"
            raise InputError(process.name, cause, "Check that it is still running")
        return reply.says_it_waited

    def _poll(self, process: Process, remote: str, local: Path, deadline: float) -> None:
        """Older releases return before the dump has begun, and a steady size may be only a pause."""
        previous, pulled = None, list[int]()
        while True:
            size = self._size_of(remote)
            if size == previous:
                if size and pulled.count(size) < MOST_PULLS:
                    pulled.append(size)
                    reply = self._adb.pull(remote, local)
                    if not reply.status and _is_whole(local):
                        return
                    if reply.status and pulled.count(size) == MOST_PULLS:
                        raise self._pull_failed(reply.reason)
                self._check_alive(process)
            # A dump that arrives just in time still gets its two looks and a pull.
            if time.monotonic() > deadline and previous is not None:
                raise self._unfinished(process)
            previous = size
            time.sleep(_SECONDS_BETWEEN_POLLS)

    def _check_alive(self, process: Process) -> None:
        if process.pid not in running_pids(self._adb, self._build):
            # An old device's list that the connection cut short comes with no error.
            self._adb.check_connection()
            raise ended(process)

    def _unfinished(self, process: Process) -> InputError:
        # A frozen app is not the cause: ActivityManagerService.dumpHeap turns the freezer off.
        cause = f"no whole dump arrived in {self._adb.timeout:g} s"
        advice = "Check whether its main thread is blocked or stopped in a debugger, or raise --timeout"
        return InputError(process.name, cause, advice)


def _is_whole(path: Path) -> bool:
    try:
        return not read_snapshot(path).losses
    except InputError:
        return False
