"""Has one process dump its heap, and brings the whole file home."""

import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from artdump.adb.client import Adb, AdbTimeoutError, DeviceLostError
from artdump.adb.device import Build, Process, java_processes
from artdump.core.file_names import fit_stem
from artdump_parsers.errors import InputError
from artdump_parsers.formats import read_snapshot

# The only folder that the shell can write to on every release.
_REMOTE_FOLDER = "/data/local/tmp"
_SECONDS_BETWEEN_POLLS = 0.25
_SECONDS_TO_CLEAN_UP = 10
_MOST_PULLS_OF_ONE_SIZE = 3
_FIRST_SDK_WITH_STAT = 23
_SIZE_AHEAD_OF_DATE = re.compile(r"\s(\d+) \d{4}-\d\d-\d\d ")


class Dumper:
    def __init__(self, adb: Adb, build: Build, options: Sequence[str], folder: Path) -> None:
        self._adb, self._build, self._options, self._folder = adb, build, options, folder
        self.left_behind: list[str] = []
        """Files that could not be removed from the device."""

    def dump(self, process: Process) -> Path:
        """Raises InputError, leaving no file in the folder, if the dump is refused or never whole."""
        token = secrets.token_hex(6)
        remote, draft = f"{_REMOTE_FOLDER}/artdump-{token}.hprof", self._folder / f".artdump-{token}.part"
        try:
            deadline = time.monotonic() + self._adb.timeout
            self._request(process, remote)
            self._fetch(process, remote, draft, deadline)
            return draft.rename(self._free_path(process))
        finally:
            draft.unlink(missing_ok=True)
            self._remove(remote)

    def _request(self, process: Process, remote: str) -> None:
        try:
            # By pid, which needs no --user and is no text from an app.
            reply = self._adb.shell("am", "dumpheap", *self._options, process.pid, remote)
        except AdbTimeoutError:
            raise self._unfinished(process) from None
        if reply.says_not_debuggable:
            advice = "Use a debuggable app or a userdebug device, or record a Perfetto heap graph"
            raise InputError(process.name, "the process is not debuggable", advice)
        if reply.is_refusal:
            cause = f"`am dumpheap` failed: {reply.reason}"
            raise InputError(process.name, cause, "Check that it is still running")

    def _fetch(self, process: Process, remote: str, draft: Path, deadline: float) -> None:
        """Older releases return before the dump has begun, and a steady size may be only a pause."""
        previous, pulled = None, list[int]()
        while True:
            size = self._size_of(remote)
            if size == previous:
                if size and pulled.count(size) < _MOST_PULLS_OF_ONE_SIZE:
                    pulled.append(size)
                    reply = self._adb.pull(remote, draft)
                    if not reply.status and _is_whole(draft):
                        return
                    if reply.status and pulled.count(size) == _MOST_PULLS_OF_ONE_SIZE:
                        cause = f"`adb pull` failed: {reply.reason}"
                        raise InputError(process.name, cause, "Check the cable and the free space here")
                if process not in java_processes(self._adb, self._build):
                    raise InputError(process.name, "the process ended before its dump did", "Start it again")
            # A dump that arrives just in time still gets its two looks and a pull.
            if time.monotonic() > deadline and previous is not None:
                raise self._unfinished(process)
            previous = size
            time.sleep(_SECONDS_BETWEEN_POLLS)

    def _size_of(self, remote: str) -> int:
        if self._build.sdk >= _FIRST_SDK_WITH_STAT:
            text = self._adb.shell("stat", "-c", "%s", remote).text.strip()
            return int(text) if text.isdecimal() else 0
        listed = _SIZE_AHEAD_OF_DATE.search(self._adb.shell("ls", "-l", remote).text)
        return int(listed[1]) if listed else 0

    def _unfinished(self, process: Process) -> InputError:
        cause = f"no whole dump arrived in {self._adb.timeout:g} s"
        return InputError(
            process.name, cause, "Bring the app to the front if it is frozen, or raise --timeout"
        )

    def _remove(self, remote: str) -> None:
        with suppress(AdbTimeoutError, DeviceLostError):
            timeout = min(self._adb.timeout, _SECONDS_TO_CLEAN_UP)
            if not self._adb.shell("rm", "-f", remote, timeout=timeout).status:
                return
        self.left_behind.append(remote)

    def _free_path(self, process: Process) -> Path:
        endings = ("" if number == 1 else f"-{number}" for number in count(1))
        names = (f"{fit_stem(process.name)}-{process.pid}{ending}.hprof" for ending in endings)
        # The folder may be copied to a system that ignores case.
        taken = {each.name.lower() for each in self._folder.iterdir()}
        return self._folder / next(name for name in names if name.lower() not in taken)


def _is_whole(path: Path) -> bool:
    try:
        return not read_snapshot(path).losses
    except InputError:
        return False
