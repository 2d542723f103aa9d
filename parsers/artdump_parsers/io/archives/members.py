"""What zip and tar archives have in common."""

import io
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.decompression import first_bytes, method_of, plain_head
from artdump_parsers.io.scratch import CHUNK_LENGTH, Chunk, Scratch, Unpacked
from artdump_parsers.io.signatures import ZIP_MAGICS
from artdump_parsers.notices import Notice

SNIFF_LENGTH = 512
TAR_MAGIC, TAR_MAGIC_AT = b"ustar", slice(257, 262)
_CODE_SUFFIXES = (".jar", ".apk", ".aar", ".aab", ".apex")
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
    return head.startswith(ZIP_MAGICS) or head[TAR_MAGIC_AT] == TAR_MAGIC


def is_clutter(name: str) -> bool:
    """What macOS and other tools leave beside a user's files."""
    return any(part in _CLUTTER or part.startswith("._") for part in name.split("/"))


def plain_name(name: str) -> str:
    """As a user would type it, whichever system wrote the archive."""
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    """How much it will unpack to, at least."""
    chunks: Callable[[], Iterable[Chunk]]
    in_place: Bytes | None = None
    """Its bytes, if they lie whole in the archive and have no checksum."""

    @cached_property
    def head(self) -> bytes:
        """The first bytes, with any compression undone. Empty if they cannot be read."""
        head = first_bytes(self.chunks(), SNIFF_LENGTH)
        if method_of(np.frombuffer(head, np.uint8)) is None:
            return head
        # bzip2 needs a whole block.
        return plain_head(np.frombuffer(first_bytes(self.chunks(), CHUNK_LENGTH), np.uint8), SNIFF_LENGTH)

    @property
    def may_hold_more(self) -> bool:
        return is_archive(self.head) and not self.name.lower().endswith(_CODE_SUFFIXES)

    def unpack(self, scratch: Scratch) -> Unpacked:
        if self.in_place is not None:
            return Unpacked(self.in_place)
        scratch.expect(self.size)
        return scratch.spool(self.chunks())


class Listing(NamedTuple):
    kind: str
    members: list[Member]
    loss: Notice | None
    """Why there may have been more."""


class MemoryFile(io.RawIOBase):
    """Shows mapped bytes to zipfile and tarfile. BytesIO would copy them."""

    def __init__(self, data: Bytes, longest_read: int | None = None) -> None:
        self._data, self._position, self._longest_read = data, 0, longest_read or len(data)

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self._data))[whence]
        if position < 0:
            raise OSError("before the start")
        self._position = position
        return position

    def read(self, size: Any = -1) -> bytes:
        piece = self._data[self._position :][: None if size < 0 else size]
        if len(piece) > self._longest_read:
            raise OSError("too long for a header")
        self._position += len(piece)
        return piece.tobytes()
