"""Finds the dex file behind a location among the files and folders that a user names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from artdump_parsers.dex.dex_file import DexFile
from artdump_parsers.dex.holders import holds_dex, read_dex
from artdump_parsers.dex.locations import Location, bare_name, location_of_file
from artdump_parsers.errors import InputError, cause_of

__all__ = ["DexFile", "DexLibrary"]

_INSTALLED_APK = "base.apk"
_STRIPPED_JARS = "Jars of Android 7 to 9 often lack theirs, which is then in the .vdex or .oat file"


class _Candidate(NamedTuple):
    path: Path
    first: Location


class DexLibrary:
    """Each path is a dex file, a jar, APK or zip, or a folder of them at any depth.

    A folder is only listed, and a file in it is read once a location asks for it.

    Raises:
        InputError: A path does not exist, or holds no dex file.
    """

    def __init__(self, paths: Iterable[str | os.PathLike[str]]) -> None:
        self._by_key: dict[str, list[_Candidate]] = defaultdict(list)
        self._found: dict[Location, DexFile | None] = {}
        self._named_apks: list[_Candidate] = []
        for path in map(Path, paths):
            for file in _checked_files(path):
                # Without `..`, but with links kept: their names may be what matches.
                candidate = _Candidate(file, location_of_file(Path(os.path.normpath(file.absolute()))))
                self._by_key[candidate.first.key].append(candidate)
                if file == path and file.suffix.lower() == ".apk":
                    self._named_apks.append(candidate)

    def find(self, location: str) -> DexFile | None:
        """`location` is as in a DexCache, such as `/system/framework/framework.jar!classes2.dex`.

        Only names are compared, so the caller must check that the file is of the right build.

        Raises:
            InputError: The file that matches is damaged, or is compact dex.
        """
        wanted = Location.parse(location)
        if wanted not in self._found:
            self._found[wanted] = self._search(wanted)
        return self._found[wanted]

    def _search(self, wanted: Location) -> DexFile | None:
        candidates = self._by_key.get(wanted.key, [])
        # Installing renames an app's APK.
        if not candidates and wanted.archive.name == _INSTALLED_APK and len(self._named_apks) == 1:
            candidates = self._named_apks

        def rank(candidate: _Candidate) -> tuple[tuple[int, bool], int]:
            return wanted.likeness(candidate.first), candidate.first.number

        archive = None
        for path, first in sorted(candidates, key=rank, reverse=True):
            # Once one archive is seen to hold code, its namesakes in other folders are other archives.
            if archive not in (None, _identity(first)) or not os.path.isfile(path):  # noqa: PTH113
                continue
            if first.number <= wanted.number and (dex := read_dex(path, wanted.number - first.number)):
                return dex
            if holds_dex(path):
                archive = _identity(first)
        return None


def _identity(location: Location) -> Path:
    return Path(location.archive.parent, bare_name(location.archive))


def _checked_files(path: Path) -> list[Path]:
    try:
        path.stat()
    except OSError as error:
        raise InputError(path, cause_of(error), "Check the path") from error
    if path.is_dir():
        files = list(_walk(path))
        likeliest_first = sorted(files, key=lambda file: bare_name(file) == file.name)
        if not any(map(_is_readable_dex, likeliest_first)):
            raise InputError(path, "this folder holds no dex file, loose or in a jar or APK", _STRIPPED_JARS)
        return files
    if not (path.is_file() and holds_dex(path)):
        raise InputError(path, "this is no dex file, nor a jar or APK with one in it", _STRIPPED_JARS)
    return [path]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (Path(parent, name) for name in sorted(names))


def _is_readable_dex(path: Path) -> bool:
    try:
        return path.is_file() and holds_dex(path)
    except (InputError, OSError):
        return False
