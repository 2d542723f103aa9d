"""Opens the images in a zip or tar archive as if they lay in one folder."""

import os
from pathlib import Path

from artdump_parsers.errors import InputError
from artdump_parsers.image.files import ImageFile, ImageFolder, is_named_as_image
from artdump_parsers.image.header import is_image
from artdump_parsers.io.archives.walking import Walk
from artdump_parsers.io.layers import uncompressed
from artdump_parsers.io.opening import Source, peek
from artdump_parsers.io.signatures import HPROF_MAGIC
from artdump_parsers.limits import LimitError

_FIRST_FILES = 1 << 16


def archived_images(archive: str | os.PathLike[str]) -> ImageFolder | None:
    """None if it holds no image, or a heap dump as well."""
    # Spares the usual tar.gz of one dump from being unpacked twice.
    if HPROF_MAGIC in (peek(Path(archive), _FIRST_FILES) or b""):
        return None
    name, walk, images = os.fspath(archive), Walk(archive), []
    for inner, member in walk.members():
        if member.head.startswith(HPROF_MAGIC):
            return None
        if is_image(member.head) or is_named_as_image(inner):
            images.append((f"{name}/{inner}", member))
    if not images:
        return None
    files: list[ImageFile] = []
    failures: list[InputError] = []
    for label, member in images:
        try:
            stored, cut = member.unpack(walk.scratch)
            data, loss = uncompressed(stored, walk.scratch)
            files.append(ImageFile.of(Source(label, data, tuple(filter(None, [cut or loss])))))
        except LimitError:
            raise
        except InputError as error:
            failures.append(InputError(label, error.cause, error.advice))
    if walk.losses and not files:
        raise InputError(name, str(next(iter(walk.losses.values()))), "Copy it again")
    return ImageFolder.of(name, files, failures, walk.losses.values())
