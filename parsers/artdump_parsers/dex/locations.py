"""Dex locations as ART writes them, and which file names may stand for one."""

import re
from itertools import takewhile
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

# `!classes2.dex`, or in older releases `:classes2.dex`.
_MULTIDEX_SUFFIX = re.compile(r"[!:]classes([1-9]\d{0,3})?\.dex\Z", re.ASCII)
# What unpacking tools leave: `framework/classes2.dex`, `framework_classes2.dex`.
_UNPACKED_NAME = re.compile(r"(?:(.+)[-_.!])?classes([1-9]\d{0,3})?\.c?dex", re.ASCII)


class Location(NamedTuple):
    archive: PurePath
    number: int
    """Which of the archive's dex files, from 1, as in `classes2.dex`."""

    @classmethod
    def parse(cls, text: str) -> "Location":
        suffix = _MULTIDEX_SUFFIX.search(text)
        if suffix is None:
            return cls(PurePosixPath(text), 1)
        return cls(PurePosixPath(text[: suffix.start()]), int(suffix[1] or 1))

    @property
    def key(self) -> str:
        """The archive's bare name, which any file that stands for it shares."""
        return bare_name(self.archive)

    def likeness(self, other: "Location") -> tuple[int, bool]:
        """Between locations of one key: the more folders they end in alike, the better."""
        folders = zip(self.archive.parent.parts[::-1], other.archive.parent.parts[::-1], strict=False)
        shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], folders))
        return shared, self.archive.name == other.archive.name


def bare_name(path: PurePath) -> str:
    # Folders such as `android.test.base` have dots but no extension.
    return path.stem if path.suffix.lower() in (".jar", ".apk", ".zip", ".dex", ".cdex") else path.name


def location_of_file(path: PurePath) -> Location:
    """The location of a file's first dex, going by its name."""
    unpacked = _UNPACKED_NAME.fullmatch(path.name)
    if unpacked is None:
        return Location(path, 1)
    return Location(path.parent / (unpacked[1] or ""), int(unpacked[2] or 1))


def entry_name(number: int) -> str:
    return f"classes{number if number > 1 else ''}.dex"
