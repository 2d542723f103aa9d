"""Goes through all the files of an archive, and of the archives in it."""

import os
from collections.abc import Iterator

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import InputError
from artdump_parsers.io.archives.listing import list_members
from artdump_parsers.io.archives.members import Member
from artdump_parsers.io.layers import MOST_LAYERS, too_deep, uncompressed
from artdump_parsers.io.scratch import Scratch
from artdump_parsers.io.streams import read_bytes
from artdump_parsers.limits import LimitError
from artdump_parsers.notices import Notice, loss


class Walk:
    def __init__(self, archive: str | os.PathLike[str]) -> None:
        self._archive = archive
        self.scratch = Scratch(os.fspath(archive))
        self.losses: dict[str, Notice] = {}
        """By the name of the inner archive that is not whole, or "" for the outer one."""

    def members(self) -> Iterator[tuple[str, Member]]:
        return self._members("", read_bytes(self._archive, self.scratch), None, MOST_LAYERS)

    def _members(
        self, name: str, data: Bytes, cut: Notice | None, layers: int
    ) -> Iterator[tuple[str, Member]]:
        if not layers:
            raise too_deep(self.scratch.path)
        data, broken = uncompressed(data, self.scratch)
        listing = list_members(data, self.scratch)
        if first_loss := cut or broken or listing.loss:
            self.losses[name] = first_loss
        for member in listing.members:
            inner = f"{name}/{member.name}" if name else member.name
            if not member.may_hold_more:
                yield inner, member
                continue
            try:
                yield from self._members(inner, *member.unpack(self.scratch), layers - 1)
            except LimitError:
                raise
            except InputError as error:
                self.losses[inner] = loss("file_left_out", error.cause)
