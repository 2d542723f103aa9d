"""A file as it was when it was found."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self
from zlib import crc32

from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import split_at_archive

_SAMPLE_LENGTH = 4096


class _Stamp(NamedTuple):
    path: Path
    size: int
    written_ns: int
    ends: int


@dataclass(frozen=True)
class InputFile:
    """Unlike a Watch it holds no descriptor, so there can be thousands, and it outlives a worker."""

    name: str
    """What messages call it."""
    path: str
    """Absolute, since a worker may have another current folder."""
    _stamp: _Stamp | None

    @classmethod
    def at(cls, path: str | Path, copy_of: str | None = None) -> Self:
        """`copy_of` is the user's name for what was copied into scratch space."""
        absolute = str(Path(path).absolute())
        return cls(copy_of or absolute, absolute, _stamp_of(Path(split_at_archive(absolute)[0])))

    def was_rewritten(self) -> bool:
        """False for a file that has only grown, or is gone: what was read of it is still right."""
        if (before := self._stamp) is None:
            return False
        try:
            now = before.path.stat()
            if now.st_size < before.size or _checksum_of_ends(before.path, before.size) != before.ends:
                return True
        except OSError:
            return False
        return now.st_size == before.size and now.st_mtime_ns != before.written_ns

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Around work that reads this file alone."""
        try:
            yield
        except InputError as error:
            raise type(error)(self.name, error.cause, error.advice) from error


def _stamp_of(path: Path) -> _Stamp | None:
    """None for a pipe, and for a file that cannot be read."""
    try:
        found = path.stat()
        if stat.S_ISREG(found.st_mode):
            return _Stamp(path, found.st_size, found.st_mtime_ns, _checksum_of_ends(path, found.st_size))
    except (OSError, ValueError):
        pass
    return None


def _checksum_of_ends(path: Path, size: int) -> int:
    """Of the first `size` bytes. It tells a file that grew from a longer one written over it."""
    length = min(size, _SAMPLE_LENGTH)
    with path.open("rb") as file:
        head = file.read(length)
        file.seek(size - length)
        return crc32(head + file.read(length))
