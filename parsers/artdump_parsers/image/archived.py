"""Opens the images in a zip or tar archive as if they lay in one folder."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from artdump_parsers import archives
from artdump_parsers.errors import InputError
from artdump_parsers.hprof.reader import is_hprof
from artdump_parsers.image.files import ImageFile, ImageFolder, is_named_as_image
from artdump_parsers.image.header import is_image
from artdump_parsers.opening import open_source


def archived_images(archive: str | os.PathLike[str]) -> ImageFolder | None:
    """None if it holds no image, or a heap dump as well."""
    name, has_dump = os.fspath(archive), False
    files: list[ImageFile] = []
    failures: list[InputError] = []

    def is_wanted(member: str, head: bytes) -> bool:
        nonlocal has_dump
        has_dump |= is_hprof(head)
        return not has_dump and (is_image(head) or is_named_as_image(member))

    # The copies stay mapped after they are removed.
    with tempfile.TemporaryDirectory(prefix="artdump-", ignore_cleanup_errors=True) as scratch:
        try:
            for member, copy in archives.unpack(Path(name), Path(scratch), is_wanted):
                label = f"{name}/{member}"
                try:
                    files.append(ImageFile.of(replace(open_source(copy, is_image), path=label)))
                except InputError as error:
                    failures.append(InputError(label, error.cause, error.advice))
        except InputError:
            if files or failures:
                raise
    return ImageFolder.of(name, files, failures) if (files or failures) and not has_dump else None
