"""Decides which files a path stands for."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from artdump_parsers.errors import AnyPath, InputError
from artdump_parsers.image.archived import archived_images
from artdump_parsers.image.boot_set import BootSet, boot_set
from artdump_parsers.image.files import ImageFile, ImageFolder, find_images, list_images, open_image
from artdump_parsers.io.archives import is_archive
from artdump_parsers.io.opening import Source, peek
from artdump_parsers.notices import Notice, loss, warning

Images = AnyPath | Source | ImageFolder


@dataclass(frozen=True)
class Selection:
    path: str
    boot: BootSet
    app: ImageFile | None
    notices: tuple[Notice, ...]
    may_leave_out: bool

    @property
    def files(self) -> list[ImageFile]:
        """In order of address."""
        return [*self.boot.files, *([self.app] if self.app else [])]

    def without(self, file: ImageFile, cause: str) -> "Selection":
        """`file` is one of several boot files."""
        rest = boot_set(each for each in self.boot.files if each is not file)
        notices = (*self.notices, _left_out(file.path, cause))
        return replace(self, boot=rest.under(self.app) if self.app else rest, notices=notices)


@dataclass
class _Notes:
    notices: list[Notice] = field(default_factory=list)
    may_leave_out: bool = True

    def add_unreadable(self, folder: ImageFolder, has_boot_files: bool) -> None:
        """Without a header, only the name tells whether a file that cannot be read belongs to the set."""
        for failure in folder.failures:
            is_boot = "boot" in Path(failure.path).name
            if is_boot and not has_boot_files:
                raise failure
            notice = _left_out(failure.path, failure.cause)
            self.notices.append(notice if is_boot else notice.as_warning())

    def warn(self, code: str, cause: str) -> None:
        self.notices.append(warning(code, cause))


def _left_out(path: str, cause: str) -> Notice:
    return loss("file_left_out", f"{Path(path).name} is left out: {cause}")


def select_images(path: Images, boot: Images | None = None) -> Selection:
    """Reads headers only."""
    notes = _Notes()
    named = _open(path, notes)
    if isinstance(named, ImageFile) and named.header.is_app:
        return _over_boot_set(named, boot, notes)
    found = _boot_set_at(named, notes)
    if boot is not None:
        more = _boot_set_at(_open(boot, notes), notes)
        alone, found = found, boot_set([*found.files, *more.files])
        if len(found.files) == len(alone.files):
            notes.warn("option_ignored", "--boot is ignored, since it adds no file to this set")
    if isinstance(named, ImageFile) and named is not found.files[0]:
        cause = f"{named.name} is part of a boot set, so all {len(found.files)} files of it are read"
        notes.warn("whole_set_read", cause)
    name = path.path if isinstance(path, Source | ImageFolder) else os.fspath(path)
    return Selection(name, found, None, tuple(notes.notices), notes.may_leave_out)


def open_boot_set(path: AnyPath) -> BootSet:
    """The set in a folder, or the one that a boot file is part of. Reads headers only."""
    return _boot_set_at(_open(path, _Notes()), _Notes())


def _open(path: Images, notes: _Notes) -> ImageFile | ImageFolder:
    if isinstance(path, Source):
        return ImageFile.of(path)
    if isinstance(path, ImageFolder):
        notes.notices += path.losses
        notes.may_leave_out &= not path.is_chosen
        # An archive of one app image stands for that image.
        return path.app_images[0] if len(path.app_images) == 1 and not path.boot_files else path
    if os.path.isdir(path):  # noqa: PTH112
        return find_images(path)
    archived = archived_images(path) if is_archive(peek(Path(path)) or b"") else None
    notes.notices += archived.losses if archived else ()
    return archived or open_image(path)


def _beside(file: ImageFile) -> ImageFolder:
    path = Path(file.path)
    has_neighbours = path.is_file() and os.access(path.parent, os.R_OK)
    return list_images(path.parent) if has_neighbours else ImageFolder(str(path.parent))


def _boot_set_at(given: ImageFile | ImageFolder, notes: _Notes) -> BootSet:
    path, named = given.path, given if isinstance(given, ImageFile) else None
    if named is not None and named.header.is_app:
        raise InputError(path, "this is an app image, not a boot image", "Name a boot.art or its folder")
    folder = _beside(given) if isinstance(given, ImageFile) else given
    notes.add_unreadable(folder, has_boot_files=bool(named or folder.boot_files))
    if not named and not folder.boot_files:
        if not folder.app_images:
            raise folder.failures[0]
        advice = "Name one of them, and its boot set with --boot"
        raise InputError(path, "this folder holds app images but no boot image", advice)
    return boot_set([*([named] if named else []), *folder.boot_files])


def _over_boot_set(app: ImageFile, boot: Images | None, notes: _Notes) -> Selection:
    if boot is not None:
        whole = _boot_set_at(_open(boot, notes), notes)
    else:
        folder = _beside(app)
        notes.add_unreadable(folder, has_boot_files=bool(folder.boot_files))
        if not folder.boot_files:
            advice = "Name the folder of the device's boot.art with --boot"
            raise InputError(app.path, "this is an app image, and no boot image lies beside it", advice)
        whole = boot_set(folder.boot_files)
    needed = whole.under(app)
    if unused := ", ".join(file.name for file in whole.files[len(needed.files) :]):
        cause = f"{app.name} was compiled without these boot files, so they are left out: {unused}"
        notes.warn("unused_boot_files", cause)
    if not needed.vouches_for(app):
        cause = f"without the absent files, the boot checksum in {app.name} cannot be checked"
        notes.warn("unchecked_boot_set", cause)
    return Selection(app.path, needed, app, tuple(notes.notices), notes.may_leave_out)
