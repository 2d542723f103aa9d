"""Notices a file that changes while it is mapped. Its new bytes would give another file's answer."""

import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from threading import RLock
from typing import IO

from artdump_parsers.errors import InputError
from artdump_parsers.notices import Notice, warning

ADVICE = "Wait until it is written, and read it again"
_SAMPLE_LENGTH = 4096


class Change(Enum):
    NONE = "none"
    APPENDED = "appended"
    REWRITTEN = "rewritten"


class MappedFile:
    """Holds a descriptor for as long as the mapping lives, so it follows a file that is renamed."""

    def __init__(self, label: str, file: IO[bytes], mapping: object) -> None:
        self.label = label
        self._descriptor: int | None = os.dup(file.fileno())
        self._before = os.fstat(self._descriptor)
        self._ends = self._read_ends(self._descriptor)
        self._change, self._lock = Change.NONE, RLock()
        weakref.finalize(mapping, self._release)

    def change(self) -> Change:
        """Once the mapping is gone, nothing that happens to the file counts."""
        with self._lock:
            if self._descriptor is not None and self._change is not Change.REWRITTEN:
                self._change = self._look(self._descriptor)
            return self._change

    def _look(self, descriptor: int) -> Change:
        try:
            before, now = self._before, os.fstat(descriptor)
            if now.st_size > before.st_size and self._read_ends(descriptor) == self._ends:
                return Change.APPENDED
        except OSError:
            # As when a network drive has lost the file.
            return Change.REWRITTEN
        is_same = (before.st_size, before.st_mtime_ns) == (now.st_size, now.st_mtime_ns)
        return Change.NONE if is_same and not self._is_backdated(now) else Change.REWRITTEN

    def _is_backdated(self, now: os.stat_result) -> bool:
        """`cp -p` may restore the time of writing, but not the time of change, which a rename moves too."""
        kept = ("st_nlink", "st_mode", "st_uid", "st_gid")
        is_unexplained = now.st_ctime_ns != self._before.st_ctime_ns and all(
            getattr(now, name) == getattr(self._before, name) for name in kept
        )
        try:
            return is_unexplained and os.path.samestat(now, os.stat(self.label))  # noqa: PTH116
        except OSError:
            return False

    def _read_ends(self, descriptor: int) -> list[bytes]:
        """Of the part that was mapped. They tell a file that grew from a longer one written over it."""
        ends, size = [], self._before.st_size
        for start in (0, max(size - _SAMPLE_LENGTH, 0)):
            os.lseek(descriptor, start, os.SEEK_SET)
            ends.append(os.read(descriptor, min(_SAMPLE_LENGTH, size)))
        return ends

    def _release(self) -> None:
        with self._lock:
            self.change()
            if self._descriptor is not None:
                os.close(self._descriptor)
            self._descriptor = None


class Watch:
    """The files that were mapped while it was `collecting`."""

    def __init__(self) -> None:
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
                raise InputError(file.label, "it changed while it was being read", ADVICE)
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


def note_mapping(label: str, file: IO[bytes], mapping: object) -> None:
    if watches := _collecting.get():
        mapped = MappedFile(label, file, mapping)
        for watch in watches:
            watch.files.append(mapped)
