"""Joins the boot files of many folders into sets, and finds the set of each app image."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from artdump.batch.failures import Failure
from artdump.batch.files import InputFile
from artdump.batch.jobs import Job, Source
from artdump_parsers.errors import InputError
from artdump_parsers.image.boot_set import BootSet, boot_set
from artdump_parsers.image.files import ImageFile, open_image
from artdump_parsers.image.header import read_header


class FoundImages:
    """On a device, a boot set is spread over folders, and app images lie far from it."""

    def __init__(self) -> None:
        self._boot_files: dict[str, list[ImageFile]] = defaultdict(list)
        self._app_images: list[ImageFile] = []
        # By identity, since an archive may hold two files of one name.
        self._files: dict[int, InputFile] = {}
        self._labels: dict[int, str] = {}

    def add(self, file: InputFile, label: str, head: bytes | None) -> None:
        """Raises InputError for a bad header. Only a file without a `head` is opened, to learn why."""
        header = read_header(file.name, head) if head else open_image(file.path).header
        image = ImageFile(file.name, header, np.empty(0, np.uint8))
        self._files[id(image)], self._labels[id(image)] = file, label
        (self._app_images if header.is_app else self._boot_files[_folder_of(label)]).append(image)

    def jobs(self) -> Iterator[Job | Failure]:
        parts = []
        for folder, images in self._boot_files.items():
            try:
                parts.append(boot_set(images))
            except InputError as error:
                yield Failure.of(error.path, error).within(folder)
        sets = _joined(parts)
        for each in sets:
            folder = _folder_of(self._labels[id(each.files[0])])
            yield Job(Source.BOOT_IMAGE, folder, None, self._files_of(each))
        for app in self._app_images:
            label = self._labels[id(app)]
            if boot := _boot_set_for(app, sets):
                yield Job(Source.APP_IMAGE, label, self._files[id(app)], self._files_of(boot))
            else:
                cause = "this is an app image, and no input has its boot set"
                yield Failure(label, cause, "Add the folder of boot.art")

    def _files_of(self, boot: BootSet) -> tuple[InputFile, ...]:
        return tuple(self._files[id(image)] for image in boot.files)


def _folder_of(label: str) -> str:
    return os.path.dirname(label) or "."  # noqa: PTH120


def _joined(parts: Iterable[BootSet]) -> list[BootSet]:
    """A set's first file comes from the fullest of the parts that have it."""
    joined: list[BootSet] = []
    for part in sorted(
        parts, key=lambda each: (each.files[0].header.begin, -len(each.files), each.files[0].path)
    ):
        fits = False
        # An extension may fit several sets, if they differ only in another extension.
        for position, known in enumerate(joined):
            with suppress(InputError):
                joined[position] = boot_set([*known.files, *part.files])
                fits = True
        if not fits:
            joined.append(part)
    return joined


def _boot_set_for(app: ImageFile, sets: Sequence[BootSet]) -> BootSet | None:
    """The best that fits. If none does, the closest, so that reading it says what is wrong."""

    def rank(candidate: BootSet) -> tuple[bool, ...]:
        first = candidate.files[0]
        is_beside = Path(first.path).parent == Path(app.path).parent
        try:
            needed = candidate.under(app)
        except InputError:
            has_version = first.header.version_name == app.header.version_name
            return False, has_version, first.header.pointer_size == app.header.pointer_size, is_beside
        return True, needed.vouches_for(app), not needed.gaps, is_beside

    return max(sets, key=rank, default=None)
