"""Unpacks the heap dumps and images in a zip or tar archive, under names of our own."""

import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from artdump_parsers.errors import InputError
from artdump_parsers.opening import SNIFF_LENGTH, open_stream, stream_errors
from artdump_parsers.signatures import ZIP_MAGICS

_TAR_MAGIC = slice(257, 262)
_LONGEST_NAME = 100
_CLUTTER = frozenset(
    {
        "__MACOSX",
        ".DS_Store",
        ".Spotlight-V100",
        ".Trashes",
        ".fseventsd",
        ".AppleDouble",
        ".git",
        ".hg",
        ".svn",
    }
)


def is_archive(head: bytes) -> bool:
    """`head` is the first bytes once any compression is undone."""
    return head.startswith(ZIP_MAGICS) or head[_TAR_MAGIC] == b"ustar"


def is_clutter(name: str) -> bool:
    """What macOS and other tools leave beside a user's files."""
    return any(part in _CLUTTER or part.startswith("._") for part in PurePosixPath(name).parts)


def unpack(archive: Path, into: Path, is_wanted: Callable[[str, bytes], bool]) -> Iterator[tuple[str, Path]]:
    """Yields each wanted member's name and copy.

    Raises InputError at the first damage, having yielded what came before it.
    """
    damage: tuple[type[Exception], ...] = (*stream_errors(), tarfile.TarError, RuntimeError, ValueError)
    try:
        for number, (name, content) in enumerate(_members(archive)):
            head = content.read(SNIFF_LENGTH)
            if is_clutter(name) or not is_wanted(name, head):
                continue
            safe_name = re.sub(r"[^\w.-]", "_", PurePosixPath(name).name, flags=re.ASCII)[-_LONGEST_NAME:]
            copy = into / str(number) / (safe_name if safe_name.strip(".") else "_")
            _copy(archive, head, content, copy)
            yield name, copy
    except damage as error:
        raise InputError(archive, "the archive is cut off, damaged or encrypted", "Copy it again") from error


class _StrictEntry(tarfile.TarInfo):
    """By itself, tarfile takes a missing or damaged header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ != "EOFHeaderError" or not _is_padding(archive.fileobj):
                raise tarfile.ReadError(str(error)) from error
            raise


def _is_padding(rest: Any) -> bool:
    """A header that was wiped looks like the end, but for what follows it."""
    return not any(block.strip(b"\0") for block in iter(lambda: rest.read(tarfile.RECORDSIZE), b""))


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with archive.open("rb") as file:
        if file.read(4).startswith(ZIP_MAGICS):
            with zipfile.ZipFile(file) as zipped:
                for member in zipped.infolist():
                    with zipped.open(member) as content:
                        yield member.filename, content
            return
        with (
            open_stream(file) as stream,
            tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictEntry) as tarred,
        ):
            for entry in tarred:
                if entry.isfile() and (extracted := tarred.extractfile(entry)):
                    yield entry.name, extracted


def _copy(archive: Path, head: bytes, content: IO[bytes], copy: Path) -> None:
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as file:
            file.write(head)
            shutil.copyfileobj(content, file)
    except OSError as error:
        # Errors of the system have a number, and those of a decompressor have none.
        if error.errno is None:
            raise
        cause = f"cannot unpack it into {copy.parent}: {str(error.strerror).lower()}"
        raise InputError(archive, cause, "Free some space there, or set TMPDIR to another folder") from error
