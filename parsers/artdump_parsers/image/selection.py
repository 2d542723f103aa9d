"""Decides which files a path stands for."""

import os
from dataclasses import dataclass
from pathlib import Path

from artdump_parsers.archives import is_archive
from artdump_parsers.errors import InputError
from artdump_parsers.image.archived import archived_images
from artdump_parsers.image.boot_set import BootSet, boot_set
from artdump_parsers.image.files import ImageFile, ImageFolder, find_images, list_images, open_image
from artdump_parsers.opening import Source, peek

AnyPath = str | os.PathLike[str]
Images = AnyPath | Source | ImageFolder


@dataclass(frozen=True)
class Selection:
    path: str
    boot: BootSet
    app: ImageFile | None
    warnings: tuple[str, ...]

    @property
    def files(self) -> list[ImageFile]:
        """In order of address."""
        return [*self.boot.files, *([self.app] if self.app else [])]


def select_images(path: Images, boot: Images | None = None) -> Selection:
    """Reads headers only."""
    named = _open(path)
    if isinstance(named, ImageFile) and named.header.is_app:
        return _over_boot_set(named, boot)
    found, warnings = _boot_set_at(named)
    if boot is not None:
        more, more_warnings = _boot_set_at(_open(boot))
        alone, found = found, boot_set([*found.files, *more.files])
        warnings += more_warnings
        if len(found.files) == len(alone.files):
            warnings.append("--boot is ignored, since it adds no file to this set")
    if isinstance(named, ImageFile) and named is not found.files[0]:
        warnings.append(f"{named.name} is part of a boot set, so all {len(found.files)} files of it are read")
    name = path.path if isinstance(path, Source | ImageFolder) else os.fspath(path)
    return Selection(name, found, None, tuple(warnings))


def open_boot_set(path: AnyPath) -> BootSet:
    """The set in a folder, or the one that a boot file is part of. Reads headers only."""
    return _boot_set_at(_open(path))[0]


def _open(path: Images) -> ImageFile | ImageFolder:
    if isinstance(path, Source):
        return ImageFile.of(path)
    if isinstance(path, ImageFolder):
        # An archive of one app image stands for that image.
        return path.app_images[0] if len(path.app_images) == 1 and not path.boot_files else path
    if os.path.isdir(path):  # noqa: PTH112
        return find_images(path)
    return (is_archive(peek(Path(path)) or b"") and archived_images(path)) or open_image(path)


def _beside(file: ImageFile) -> ImageFolder:
    path = Path(file.path)
    has_neighbours = path.is_file() and os.access(path.parent, os.R_OK)
    return list_images(path.parent) if has_neighbours else ImageFolder(str(path.parent))


def _boot_set_at(given: ImageFile | ImageFolder) -> tuple[BootSet, list[str]]:
    path, named = given.path, given if isinstance(given, ImageFile) else None
    if named is not None and named.header.is_app:
        raise InputError(path, "this is an app image, not a boot image", "Name a boot.art or its folder")
    folder = _beside(given) if isinstance(given, ImageFile) else given
    warnings = _skipped(folder)
    if not named and not folder.boot_files:
        if not folder.app_images:
            raise folder.failures[0]
        advice = "Name one of them, and its boot set with --boot"
        raise InputError(path, "this folder holds app images but no boot image", advice)
    return boot_set([*([named] if named else []), *folder.boot_files]), warnings


def _skipped(folder: ImageFolder) -> list[str]:
    """Without a header, only the name tells whether a file that cannot be read belongs to the set."""
    for failure in folder.failures:
        if "boot" in Path(failure.path).name:
            raise failure
    return [f"{Path(failure.path).name} is left out: {failure.cause}" for failure in folder.failures]


def _over_boot_set(app: ImageFile, boot: Images | None) -> Selection:
    if boot is not None:
        whole, warnings = _boot_set_at(_open(boot))
    else:
        folder = _beside(app)
        warnings = _skipped(folder)
        if not folder.boot_files:
            advice = "Name the folder of the device's boot.art with --boot"
            raise InputError(app.path, "this is an app image, and no boot image lies beside it", advice)
        whole = boot_set(folder.boot_files)
    needed = whole.under(app)
    if unused := ", ".join(file.name for file in whole.files[len(needed.files) :]):
        warnings.append(f"{app.name} was compiled without these boot files, so they are left out: {unused}")
    if not needed.vouches_for(app):
        warnings.append(f"without the absent files, the boot checksum in {app.name} cannot be checked")
    return Selection(app.path, needed, app, tuple(warnings))
