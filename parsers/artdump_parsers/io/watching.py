"""Notices a file that changes while it is mapped. Its new bytes would give another file's answer."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from pathlib import Path
from threading import RLock
from typing import IO, NamedTuple
from zlib import crc32

from artdump_parsers.errors import AnyPath, InputError
from artdump_parsers.notices import Notice, warning

ADVICE = "Wait until it is written, and read it again"
_SAMPLE_LENGTH = 4096


class Change(Enum):
    NONE = "none"
    APPENDED = "appended"
    REWRITTEN = "rewritten"


class Stamp(NamedTuple):
    """A file as it was."""

    status: os.stat_result
    ends: int
    """A checksum, which tells a file that grew from a longer one written over it."""

    @classmethod
    def of(cls, file: IO[bytes]) -> "Stamp":
        status = os.fstat(file.fileno())
        return cls(status, _checksum_of_ends(file, status.st_size))

    def change_in(self, file: IO[bytes], path: AnyPath) -> Change:
        """`path` is where the file was."""
        before, now = self.status, os.fstat(file.fileno())
        if now.st_size > before.st_size and _checksum_of_ends(file, before.st_size) == self.ends:
            return Change.APPENDED
        is_same = (before.st_size, before.st_mtime_ns) == (now.st_size, now.st_mtime_ns)
        return Change.NONE if is_same and not self._is_backdated(now, path) else Change.REWRITTEN

    def _is_backdated(self, now: os.stat_result, path: AnyPath) -> bool:
        """`cp -p` may restore the time of writing, but not the time of change. A rename moves that too."""
        is_unexplained = now.st_ctime_ns != self.status.st_ctime_ns and all(
            getattr(now, name) == getattr(self.status, name)
            for name in ("st_nlink", "st_mode", "st_uid", "st_gid")
        )
        try:
            return is_unexplained and os.path.samestat(now, Path(path).stat())
        except OSError:
            return False


def _checksum_of_ends(file: IO[bytes], size: int) -> int:
    """Of the first `size` bytes."""
    length, checksum = min(size, _SAMPLE_LENGTH), 0
    for start in (0, size - length):
        file.seek(start)
        checksum = crc32(file.read(length), checksum)
    return checksum


def changed(path: AnyPath) -> InputError:
    return InputError(path, "it changed while it was being read", ADVICE)


class MappedFile:
    """Holds a descriptor for as long as the mapping lives, so it follows a file that is renamed."""

    def __init__(self, label: str, file: IO[bytes], mapping: object) -> None:
        self.label, self._path = label, Path(label).absolute()
        self._stamp = Stamp.of(file)
        self._file = os.fdopen(os.dup(file.fileno()), "rb", buffering=0)
        self._change, self._lock = Change.NONE, RLock()
        weakref.finalize(mapping, self._release)

    def change(self) -> Change:
        """Once the mapping is gone, nothing that happens to the file counts."""
        with self._lock:
            if not self._file.closed and self._change is not Change.REWRITTEN:
                try:
                    self._change = self._stamp.change_in(self._file, self._path)
                except OSError:
                    # As when a network drive has lost the file.
                    self._change = Change.REWRITTEN
            return self._change

    def _release(self) -> None:
        with self._lock:
            self.change()
            self._file.close()


class Watch:
    """The files that were mapped while it was `collecting`."""

    def __init__(self, *, may_end_process: bool = False) -> None:
        self.may_end_process = may_end_process
        """Reading a mapped file that has shrunk ends the process. Set where that is reported to the user."""
        self.files: list[MappedFile] = []
        self.expects_growth = False
        """Set for an input that was read as cut off. What was mapped of it stays right if it only grows."""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        token = _collecting.set((*_collecting.get(), self))
        try:
            yield
        finally:
            _collecting.reset(token)

    def verify(self) -> list[Notice]:
        """Raises InputError if a file has changed. Returns a warning for each that is still growing."""
        notices = []
        for file in self.files:
            change = file.change()
            if change is Change.APPENDED and self.expects_growth:
                notices.append(warning("still_growing", "it is still growing", ADVICE.lower()))
            elif change is not Change.NONE:
                raise changed(file.label)
        return notices

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Around work that reads the files. A failure that follows a change is blamed on the change."""
        self.verify()
        try:
            yield
        except Exception:
            self.verify()
            raise
        self.verify()


_collecting = ContextVar[tuple[Watch, ...]]("watches", default=())


def needs_private_copy() -> bool:
    """Whether the caller is a program of the user's, which no change to a file may end."""
    watches = _collecting.get()
    return bool(watches) and not any(watch.may_end_process for watch in watches)


def note_mapping(label: str, file: IO[bytes], mapping: object) -> None:
    if watches := _collecting.get():
        mapped = MappedFile(label, file, mapping)
        for watch in watches:
            watch.files.append(mapped)
