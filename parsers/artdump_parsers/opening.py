"""Turns a path into mapped bytes, unpacking whatever wraps them. Everything is known by content."""

import bz2
import gzip
import lzma
import mmap
import os
import stat
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from artdump_parsers import progress
from artdump_parsers.columns import Bytes
from artdump_parsers.errors import InputError
from artdump_parsers.signatures import STREAM_MAGICS, ZIP_MAGICS

SNIFF_LENGTH = 512
_CHUNK = 1 << 20
# A dump in a gzip in a zip is ordinary; an archive that holds itself is not.
_MOST_LAYERS = 4


@dataclass(frozen=True)
class Source:
    path: str
    data: Bytes
    losses: tuple[str, ...] = ()

    @property
    def head(self) -> bytes:
        return self.data[:SNIFF_LENGTH].tobytes()


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def zstd_decompressor() -> Any:
    return _zstd().ZstdDecompressor()


def _open_zstd(file: IO[bytes]) -> Any:
    return _zstd().open(file)


_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "gzip": gzip.open,
    "xz": lzma.open,
    "bzip2": bz2.open,
    "zstd": _open_zstd,
}


def open_source(path: str | os.PathLike[str], is_dump: Callable[[bytes], bool]) -> Source:
    """`is_dump` is shown the first bytes of each file in an archive, to pick the one to read."""
    name = os.fspath(path)
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(open(name, "rb"))  # noqa: PTH123
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                file, _ = _spool(name, stack, iter(lambda: file.read(_CHUNK), b""), "pipe")
            losses: list[str] = []
            for _layer in range(_MOST_LAYERS):
                unpacked = _unpack(name, stack, file, is_dump)
                if unpacked is None:
                    break
                file = unpacked[0]
                losses += unpacked[1]
            return Source(name, _map(file), tuple(losses))
        except OSError as error:
            raise _unreadable(name, error) from error


def spooled(path: str, chunks: Iterator[bytes]) -> Bytes:
    """What a parser unpacks from `path`, mapped from a scratch file so that it need not fit in memory."""
    with ExitStack() as stack:
        return _map(_spool(path, stack, chunks, "compressed")[0])


def peek(path: Path) -> bytes | None:
    """A file's first bytes, with any compression undone. None if they cannot be read."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file, open_stream(file) as stream:
            return bytes(stream.read(SNIFF_LENGTH))
    except stream_errors():
        return None


def open_stream(file: IO[bytes]) -> Any:
    """The file from its start, through a decompressor if it needs one."""
    file.seek(0)
    known = _stream_for(file.read(SNIFF_LENGTH))
    file.seek(0)
    return known[1](file) if known else nullcontext(file)


def stream_errors() -> tuple[type[Exception], ...]:
    """What decompressors raise for damaged or cut data."""
    return OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, _zstd().ZstdError


def _unreadable(path: str, error: OSError) -> InputError:
    if os.path.isdir(path):  # noqa: PTH112
        return InputError(path, "this is a folder", "Name a heap dump in it")
    cause = (error.strerror or str(error)).lower()
    is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
    return InputError(path, cause, "Check the path" if is_absent else "Check that the file can be read")


def _map(file: IO[bytes]) -> Bytes:
    if os.fstat(file.fileno()).st_size == 0:
        return np.frombuffer(b"", np.uint8)
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)


def _stream_for(head: bytes) -> tuple[str, Callable[[IO[bytes]], Any]] | None:
    return next(
        ((name, _OPENERS[name]) for magic, name in STREAM_MAGICS.items() if head.startswith(magic)), None
    )


def _unpack(
    path: str, stack: ExitStack, file: IO[bytes], is_dump: Callable[[bytes], bool]
) -> tuple[IO[bytes], list[str]] | None:
    file.seek(0)
    head = file.read(SNIFF_LENGTH)
    file.seek(0)
    if head.startswith(ZIP_MAGICS):
        wrapping, stream = "zip", stack.enter_context(_zip_member(path, file, is_dump))
    elif known := _stream_for(head):
        wrapping, stream = known[0], stack.enter_context(known[1](file))
    else:
        return None

    def chunks() -> Iterator[bytes]:
        with progress.stage("Unpacking", os.fstat(file.fileno()).st_size) as advance:
            consumed = 0
            # read1 hands over what it has before it meets a cut.
            while chunk := stream.read1(_CHUNK):
                yield chunk
                advance(file.tell() - consumed)
                consumed = file.tell()

    return _spool(path, stack, chunks(), wrapping)


def _spool(
    path: str, stack: ExitStack, chunks: Iterator[bytes], wrapping: str
) -> tuple[IO[bytes], list[str]]:
    """Copies a stream into a nameless scratch file, which the system removes however we exit."""
    losses = []
    try:
        scratch = stack.enter_context(tempfile.TemporaryFile(prefix="artdump-", buffering=0))  # noqa: SIM115
        for chunk in _until_cut(path, chunks, wrapping):
            if chunk is None:
                losses.append(f"the {wrapping} data is cut off after {scratch.tell():,} unpacked bytes")
                break
            unwritten = memoryview(chunk)
            while unwritten:
                unwritten = unwritten[scratch.write(unwritten) :]
    except OSError as error:
        cause = f"cannot unpack it into {tempfile.gettempdir()}: {(error.strerror or str(error)).lower()}"
        raise InputError(path, cause, "Free some space there, or set TMPDIR to another folder") from error
    if losses and scratch.tell() == 0:
        raise InputError(path, f"the {wrapping} data is cut off near its start", "Copy the file again")
    return scratch, losses


def _until_cut(path: str, chunks: Iterator[bytes], wrapping: str) -> Iterator[bytes | None]:
    """The chunks, then None if the stream ends early."""
    try:
        yield from chunks
    except EOFError:
        yield None
    except stream_errors() as error:
        # A checksum that fails does not say where the damage is, so none of the data can be trusted.
        raise InputError(path, f"the {wrapping} data is damaged", "Copy the file again") from error


@contextmanager
def _zip_member(path: str, file: IO[bytes], is_dump: Callable[[bytes], bool]) -> Iterator[Any]:
    try:
        archive = zipfile.ZipFile(file)
        dumps = [member for member in archive.infolist() if _holds_dump(archive, member, is_dump)]
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError) as error:
        raise InputError(path, "the zip archive is cut off or damaged", "Copy the file again") from error
    except RuntimeError as error:
        cause = "the zip archive is encrypted, or packed by a method that Python lacks"
        raise InputError(path, cause, "Unpack it first") from error
    if not dumps:
        raise InputError(path, "this zip archive holds no heap dump", "Check that it is the right file")
    if len(dumps) > 1:
        listed = ", ".join(member.filename for member in dumps[:3]) + (", ..." if len(dumps) > 3 else "")
        cause = f"this zip archive holds {len(dumps)} heap dumps ({listed})"
        raise InputError(path, cause, "Unpack it and name one")
    with archive, archive.open(dumps[0]) as member:
        yield member


def _holds_dump(archive: zipfile.ZipFile, member: zipfile.ZipInfo, is_dump: Callable[[bytes], bool]) -> bool:
    with archive.open(member) as content:
        is_packed = _stream_for(content.read(SNIFF_LENGTH)) is not None
        try:
            with open_stream(content) as unpacked:
                return is_dump(unpacked.read(SNIFF_LENGTH))
        except stream_errors():
            if is_packed:
                return False
            raise
