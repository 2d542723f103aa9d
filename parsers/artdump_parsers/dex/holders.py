"""A file that may hold dex files: a loose one, a container of several, or a jar, APK or zip."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from artdump_parsers import limits
from artdump_parsers.dex import records
from artdump_parsers.dex.dex_file import DexFile, is_dex, may_hold_several, read_dex_files
from artdump_parsers.dex.locations import entry_name
from artdump_parsers.errors import InputError, cause_of

_CHUNK = 1 << 20
_ZIP_MAGIC = b"PK"
_HEAD_LENGTH = records.HEADER.sizeof()


def holds_dex(path: Path) -> bool:
    with _opened(path) as (head, file):
        if not head.startswith(_ZIP_MAGIC):
            return is_dex(head)
        with zipfile.ZipFile(file) as archive:
            return entry_name(1) in archive.namelist()


def read_dex(path: Path, position: int) -> DexFile | None:
    """The one at this position, from 0; None if the file holds fewer."""
    with _opened(path) as (head, file):
        if head.startswith(_ZIP_MAGIC):
            with zipfile.ZipFile(file) as archive:
                return _read_from_archive(path, archive, position)
        files = read_dex_files(str(path), file.read()) if is_dex(head) else []
        return files[position] if position < len(files) else None


def _read_from_archive(path: Path, archive: zipfile.ZipFile, position: int) -> DexFile | None:
    """As ART does, numbers the dex files straight through the entries, each of which may hold several."""
    names, number = set(archive.namelist()), 1
    while (name := entry_name(number)) in names:
        with archive.open(name) as entry:
            head = entry.read(_HEAD_LENGTH)
            if position and not may_hold_several(head):
                position -= 1
            else:
                limits.check_unpacked(path, archive.getinfo(name).file_size)
                files = read_dex_files(f"{path}!{name}", _with_rest(head, entry))
                if position < len(files):
                    return files[position]
                position -= len(files)
        number += 1
    return None


def _with_rest(head: bytes, entry: IO[bytes]) -> bytes:
    """Unpacks no more than the dex header says that there is, however much the entry holds."""
    if not head.startswith(records.MAGIC) or len(head) < _HEAD_LENGTH:
        return head
    head += entry.read(records.CONTAINER_HEADER.sizeof() - len(head))
    is_container = may_hold_several(head) and len(head) == records.CONTAINER_HEADER.sizeof()
    header = (records.CONTAINER_HEADER if is_container else records.HEADER).parse(head)
    left, pieces = header.get("container_size", header.file_size) - len(head), [head]
    while left > 0 and (piece := entry.read(min(left, _CHUNK))):
        pieces.append(piece)
        left -= len(piece)
    return b"".join(pieces)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[bytes, IO[bytes]]]:
    """The first bytes, and the file from its start. Whatever fails in reading it becomes an InputError."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(path, cause_of(error), "Check that the file can be read") from error
    with file:
        try:
            head = file.read(_HEAD_LENGTH)
            file.seek(0)
            yield head, file
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, OSError) as error:
            raise InputError(path, "the file is cut off or damaged", "Copy the file again") from error
        except RuntimeError as error:
            cause = "the archive is encrypted, or packed by a method that Python lacks"
            raise InputError(path, cause, "Unpack it first") from error
