"""Turns a path into mapped bytes, unpacking whatever wraps them. Everything is known by content."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import InputError
from artdump_parsers.io.archives.members import SNIFF_LENGTH, is_archive
from artdump_parsers.io.decompression import (
    method_of,
    plain_head,
)
from artdump_parsers.io.layers import MOST_LAYERS, too_deep, uncompressed
from artdump_parsers.io.scratch import CHUNK_LENGTH, Chunk, Scratch
from artdump_parsers.io.streams import label_of, read_bytes
from artdump_parsers.notices import Notice


@dataclass(frozen=True)
class Source:
    path: str
    data: Bytes
    losses: tuple[Notice, ...] = ()

    @property
    def head(self) -> bytes:
        return self.data[:SNIFF_LENGTH].tobytes()


def open_source(
    path: str | os.PathLike[str], is_dump: Callable[[bytes], bool], usual_place: str = ""
) -> Source:
    """`path` may be "-", or go on into an archive.

    `is_dump` is shown the first bytes of each file in an archive, to pick the one to read, unless one is at
    `usual_place`.
    """
    scratch = Scratch(label_of(path))
    file, wanted = split_at_archive(path)
    label, data = label_of(file), read_bytes(file, scratch)
    # The outermost layer that saw a cut says best where it is.
    first_loss = None
    for _layer in range(MOST_LAYERS + 1):
        if method_of(data):
            data, loss = uncompressed(data, scratch)
        elif is_archive(data[:SNIFF_LENGTH].tobytes()):
            # A plain file need not wait for zipfile and tarfile.
            from artdump_parsers.io.archives.choosing import choose
            from artdump_parsers.io.archives.listing import list_members

            listing = list_members(data, scratch)
            listing = listing._replace(loss=first_loss or listing.loss)
            wanted = wanted or next((each.name for each in listing.members if each.name == usual_place), "")
            member, wanted = choose(label, listing, wanted, is_dump, os.path.isfile(file))  # noqa: PTH113
            label = f"{label}/{member.name}"
            data, loss = member.unpack(scratch)
            loss = loss or listing.loss
        elif wanted:
            raise InputError(scratch.path, f"{label} is no folder or archive", "Check the path")
        else:
            return Source(scratch.path, data, (first_loss,) if first_loss else ())
        first_loss = first_loss or loss
    raise too_deep(scratch.path)


def split_at_archive(path: str | os.PathLike[str]) -> tuple[str | os.PathLike[str], str]:
    """The file on disk, and the rest of a path that goes on into it."""
    if not os.path.lexists(path):
        for parent in Path(path).parents:
            if os.path.isfile(parent):  # noqa: PTH113
                return parent, Path(path).relative_to(parent).as_posix()
    return path, ""


def spooled(path: str, chunks: Iterator[Chunk]) -> Bytes:
    """What a parser unpacks from `path`, mapped from a scratch file so that it need not fit in memory."""
    return Scratch(path).spool(chunks).data


def peek(path: Path, length: int = SNIFF_LENGTH) -> bytes | None:
    """A file's first bytes, with any compression undone. None for a pipe, or if they cannot be read."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where it may not look.
        return None
    try:
        with path.open("rb") as file:
            head = file.read(length)
            if not method_of(np.frombuffer(head, np.uint8)):
                return head
            # bzip2 needs a whole block.
            return plain_head(np.frombuffer(head + file.read(CHUNK_LENGTH), np.uint8), length) or None
    except OSError:
        return None
