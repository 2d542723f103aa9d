"""What both kinds of capture share: a file is written on the device, pulled, and removed there."""

import re
import secrets
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

from artdump.adb.client import Adb
from artdump.adb.device import Build
from artdump.adb.processes import Process
from artdump_parsers.errors import InputError

FREE_SPACE_AND_LOGCAT = "Check the device's free space, and `adb logcat` for the cause"
MOST_PULLS = 3
_FIRST_SDK_WITH_STAT = 23
_SIZE_AHEAD_OF_DATE = re.compile(r"\s(\d+) \d{4}-\d\d-\d\d ")


class Outcome(NamedTuple):
    process: Process
    error: InputError | None = None
    is_cut: bool = False
    """Despite the error, the file holds part of this heap."""

    @property
    def is_in_file(self) -> bool:
        return self.error is None or self.is_cut


def ended(process: Process) -> InputError:
    advice = "Start it again; `adb logcat` may say why it ended"
    return InputError(process.name, "the process ended before its dump did", advice)


class Recorder(ABC):
    remote_folder: str
    suffix: str

    def __init__(self, adb: Adb, build: Build) -> None:
        self._adb, self._build = adb, build
        self.left_behind: list[str] = []
        """Files that could not be removed from the device."""

    @abstractmethod
    def batches(self, processes: list[Process]) -> list[list[Process]]:
        """The processes that go into each file."""

    def record(self, processes: list[Process], local: Path) -> list[Outcome]:
        """Writes one batch's heaps to `local`, which is of no use unless an outcome is in the file."""
        remote = f"{self.remote_folder}/artdump-{secrets.token_hex(6)}{self.suffix}"
        try:
            return self._record(processes, remote, local)
        except InputError as error:
            return [Outcome(process, error) for process in processes]
        finally:
            reply = self._adb.aside("rm", "-f", remote)
            if reply is None or reply.status:
                self.left_behind.append(remote)

    @abstractmethod
    def _record(self, processes: list[Process], remote: str, local: Path) -> list[Outcome]:
        """Raises InputError if all fail alike."""

    def _pull_final(self, remote: str, local: Path) -> None:
        """Copies a file that its writer has closed. Only a copy that differs from it is tried again."""
        size = self._size_of(remote)
        if not size:
            # ART empties a dump that it could not write in full.
            raise InputError(self._adb.serial, "the device wrote an empty file", FREE_SPACE_AND_LOGCAT)
        for _ in range(MOST_PULLS):
            reply = self._adb.pull(remote, local)
            if not reply.status and local.is_file() and local.stat().st_size == size:
                return
        raise self._pull_failed(reply.reason if reply.status else "the copy is incomplete")

    def _broke_off(self) -> InputError:
        return InputError(self._adb.serial, "the connection broke during the dump", "Check it, and try again")

    def _pull_failed(self, reason: str) -> InputError:
        cause = f"`adb pull` failed: {reason}"
        return InputError(self._adb.serial, cause, "Check the cable and the free space here")

    def _size_of(self, remote: str) -> int:
        if self._build.sdk >= _FIRST_SDK_WITH_STAT:
            text = self._adb.shell("stat", "-c", "%s", remote).text.strip()
            return int(text) if text.isdecimal() else 0
        listed = _SIZE_AHEAD_OF_DATE.search(self._adb.shell("ls", "-l", remote).text)
        return int(listed[1]) if listed else 0
