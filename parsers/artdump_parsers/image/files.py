"""Finds the image files in a folder, and tells boot files from app images by their headers alone."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import InputError, cause_of
from artdump_parsers.image.header import Header, is_image, read_header
from artdump_parsers.io.archives.members import SNIFF_LENGTH
from artdump_parsers.io.opening import Source, open_source
from artdump_parsers.limits import LimitError
from artdump_parsers.notices import Notice


@dataclass(frozen=True)
class ImageFile:
    path: str
    header: Header
    data: Bytes = field(repr=False, compare=False)
    """The file's bytes: mapped, not read."""

    @classmethod
    def of(cls, source: Source) -> "ImageFile":
        return cls(source.path, read_header(source.path, source.head), source.data)

    @property
    def name(self) -> str:
        return Path(self.path).name


@dataclass(frozen=True)
class ImageFolder:
    path: str
    boot_files: tuple[ImageFile, ...] = ()
    app_images: tuple[ImageFile, ...] = ()
    failures: tuple[InputError, ...] = ()
    """One for each file that is or is named like an image, but whose header cannot be used."""
    losses: tuple[Notice, ...] = ()
    """What is missing from the archive that held them."""
    is_chosen: bool = True
    """Whether the caller asked for exactly these files, and so must hear of one that cannot be read."""

    @classmethod
    def of(
        cls, path: str, files: list[ImageFile], failures: list[InputError], losses: Iterable[Notice] = ()
    ) -> "ImageFolder":
        return cls(
            path,
            boot_files=tuple(file for file in files if not file.header.is_app),
            app_images=tuple(file for file in files if file.header.is_app),
            failures=tuple(failures),
            losses=tuple(losses),
            is_chosen=False,
        )

    @property
    def is_empty(self) -> bool:
        return not (self.boot_files or self.app_images or self.failures)


def open_image(path: str | os.PathLike[str]) -> ImageFile:
    return ImageFile.of(open_source(path, is_image))


def list_images(folder: str | os.PathLike[str]) -> ImageFolder:
    """In order of name. Subfolders are not entered."""
    files, failures = [], []
    for path in _entries(folder):
        if _may_be_image(path):
            try:
                files.append(open_image(path))
            except LimitError:
                raise
            except InputError as error:
                failures.append(error)
    return ImageFolder.of(os.fspath(folder), files, failures)


def find_images(folder: str | os.PathLike[str]) -> ImageFolder:
    """A folder's images or, if it has none, those of the one subfolder that has some."""
    listed = list_images(folder)
    if not listed.is_empty:
        return listed
    below = [list_images(path) for path in _entries(folder) if os.access(path, os.R_OK) and path.is_dir()]
    below = [each for each in below if not each.is_empty]
    if len(below) > 1:
        names = ", ".join(Path(each.path).name for each in below)
        raise InputError(folder, f"{len(below)} of its subfolders hold ART images ({names})", "Name one")
    if not below:
        raise InputError(folder, "this folder holds no ART image", "Name a heap dump in it")
    return below[0]


def _entries(folder: str | os.PathLike[str]) -> list[Path]:
    try:
        return sorted(Path(folder).iterdir())
    except OSError as error:
        raise InputError(folder, cause_of(error), "Check that the folder can be read") from error


def is_named_as_image(name: str) -> bool:
    return ".art" in Path(name).suffixes[-2:]


def _may_be_image(path: Path) -> bool:
    # To look inside every jar and compressed dump would take long, so there the name must suggest it.
    is_named_so = is_named_as_image(path.name)
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return is_named_so or is_image(file.read(SNIFF_LENGTH))
    except OSError:
        return is_named_so
