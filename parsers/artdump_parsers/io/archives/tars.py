"""Lists a tar archive, and goes on after a header that is damaged."""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.io.archives.members import (
    TAR_MAGIC,
    TAR_MAGIC_AT,
    Listing,
    Member,
    MemoryFile,
    plain_name,
)
from artdump_parsers.io.decompression import length_without_zeros, without_reserve
from artdump_parsers.io.scratch import CHUNK_LENGTH, Chunk, CutOffError, chunks_of
from artdump_parsers.notices import loss

_BLOCK = tarfile.BLOCKSIZE
_DAMAGE = (tarfile.TarError, OSError, ValueError, OverflowError, IndexError, RecursionError)


def list_tar(data: Bytes) -> Listing:
    members: list[Member] = []
    stop = _read_run(data, 0, members)
    if stop + _BLOCK > len(data):
        cause = f"the tar archive is cut off at byte {len(data):,}, so any later files are lost"
        return Listing("tar", members, loss("cut_off", cause))
    if stop >= length_without_zeros(data):
        return Listing("tar", members, None)
    cause = f"the tar archive is damaged at byte {stop:,}, so a file in it may be lost"
    for start in _header_offsets(data).tolist():
        if start > stop:
            stop = max(start, _read_run(data, start, members))
    return Listing("tar", members, loss("damaged", cause))


def _read_run(data: Bytes, start: int, members: list[Member]) -> int:
    """Adds members while headers follow each other, and returns where the next should have been."""
    file: Any = MemoryFile(data, CHUNK_LENGTH)
    file.seek(start)
    # tarfile takes most damage for the end of the archive, so the caller judges by where it stopped.
    with suppress(*_DAMAGE), tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive:
        for entry in archive:
            if entry.size < 0 or archive.offset <= start:
                break
            start = archive.offset
            if entry.isfile():
                members.append(_member(data, entry))
    return start


def _member(data: Bytes, entry: tarfile.TarInfo) -> Member:
    name = plain_name(entry.name)
    if entry.issparse():
        return Member(name, entry.size, partial(_with_holes, data, entry))
    if entry.offset_data + entry.size > len(data):
        data = without_reserve(data)
    content = data[entry.offset_data : entry.offset_data + entry.size]

    def chunks() -> Iterator[Chunk]:
        yield from chunks_of(content)
        if len(content) < entry.size:
            raise CutOffError(f"the tar archive is cut off at byte {len(data):,}")

    return Member(name, len(content), chunks, content if len(content) == entry.size else None)


def _with_holes(data: Bytes, entry: tarfile.TarInfo) -> Iterator[bytes]:
    file: Any = MemoryFile(data)
    try:
        with (
            tarfile.open(fileobj=file, mode="r:") as archive,
            tarfile.ExFileObject(archive, entry) as content,
        ):
            yield from iter(lambda: content.read1(CHUNK_LENGTH), b"")
    except _DAMAGE as error:
        raise CutOffError(f"the tar archive is cut off or damaged after byte {entry.offset:,}") from error


def _header_offsets(data: Bytes) -> Longs:
    blocks = data[: len(data) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    return _BLOCK * np.flatnonzero(
        (blocks[:, TAR_MAGIC_AT] == np.frombuffer(TAR_MAGIC, np.uint8)).all(axis=1)
    )
