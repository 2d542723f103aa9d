"""Scratch space for what is unpacked from one input, within the limit on its size."""

import errno
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import InputError, no_scratch_space
from artdump_parsers.notices import Notice, loss

CHUNK_LENGTH = 1 << 20
# Above any phone's dump. A larger file is more likely an archive, of which only a part is read.
_LARGEST_COPY = 4 << 30
Chunk = bytes | memoryview


class BrokenDataError(Exception):
    """Raised by a source of chunks that stops short."""

    code = "damaged"
    """Of the notice that reports it."""

    def __init__(self, cause: str, trusted: int | None = None, advice: str = "Copy the file again") -> None:
        """`trusted` is how many of the bytes so far are known to be right; None for all."""
        super().__init__(cause)
        self.cause, self.trusted, self.advice = cause, trusted, advice


class CutOffError(BrokenDataError):
    code = "cut_off"


class Unpacked(NamedTuple):
    data: Bytes
    loss: Notice | None = None


def mapped(file: IO[bytes]) -> Bytes:
    """The mapping outlives the file object, also on Windows."""
    if os.fstat(file.fileno()).st_size == 0:
        return np.frombuffer(b"", np.uint8)
    try:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from error
        raise


def private_copy(file: IO[bytes], in_place: Bytes) -> Bytes:
    """The file's bytes, where nothing else can change them, or `in_place` if scratch space is short."""
    with suppress(OSError):
        if len(in_place) <= min(_LARGEST_COPY, shutil.disk_usage(tempfile.gettempdir()).free // 2):
            with tempfile.TemporaryFile(prefix="artdump-") as copy:
                file.seek(0)
                shutil.copyfileobj(file, copy, CHUNK_LENGTH)
                copy.flush()
                return mapped(copy)
    return in_place


def chunks_of(data: Bytes) -> Iterable[Chunk]:
    return (data[start : start + CHUNK_LENGTH].data for start in range(0, len(data), CHUNK_LENGTH))


class Scratch:
    def __init__(self, path: str) -> None:
        """`path` is the input, as the user knows it."""
        self.path = path
        self._used = 0

    def expect(self, size: int) -> None:
        """Refuses at once what would be refused only after it had filled the disk."""
        limits.check_unpacked(self.path, self._used + size)
        with suppress(OSError):
            # Some network and virtual file systems report no free space, whatever they have.
            if size > (free := shutil.disk_usage(tempfile.gettempdir()).free) > 0:
                cause = f"it unpacks to {size:,} bytes, and only {free:,} are free"
                raise no_scratch_space(self.path, OSError(errno.ENOSPC, cause))

    def charge(self, size: int) -> None:
        limits.check_unpacked(self.path, self._used + size)
        self._used += size

    def spool(self, chunks: Iterable[Chunk]) -> Unpacked:
        """Through a nameless file, which the system removes however we exit."""
        try:
            with tempfile.TemporaryFile(prefix="artdump-") as file:
                lost = self._write(chunks, file)
                return Unpacked(mapped(file), lost)
        except OSError as error:
            raise no_scratch_space(self.path, error) from error

    def save(self, chunks: Iterable[Chunk], copy: Path) -> Notice | None:
        """For another process to read. Returns what was lost."""
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("wb") as file:
                return self._write(chunks, file)
        except OSError as error:
            # The room that it took may do for the next file.
            if os.path.isfile(copy):  # noqa: PTH113
                copy.unlink()
            raise no_scratch_space(self.path, error) from error

    def _write(self, chunks: Iterable[Chunk], file: IO[bytes]) -> Notice | None:
        lost = None
        try:
            for chunk in chunks:
                self.charge(len(chunk))
                file.write(chunk)
        except BrokenDataError as broken:
            kept = file.tell() if broken.trusted is None else broken.trusted
            if not kept:
                raise InputError(self.path, broken.cause, broken.advice) from broken
            file.truncate(kept)
            lost = loss(
                broken.code, f"{broken.cause}, so all after the first {kept:,} unpacked bytes is lost"
            )
        file.flush()
        return lost
