"""Tells a device from one heap. For a file, it imports nothing that takes time."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def is_device(paths: Sequence[str]) -> bool:
    """Whether there are several paths, or the one is any folder but a boot set."""
    # Path.is_dir raises where it may not look.
    return len(paths) > 1 or any(os.path.isdir(path) and not _is_boot_set(path) for path in paths)  # noqa: PTH112


def has_dumps(folder: str, other_files: Sequence[str]) -> bool:
    """At any depth, or in an archive. False for a file."""
    from artdump.batch.folders import FileWalk
    from artdump_parsers.errors import InputError
    from artdump_parsers.formats import is_dump
    from artdump_parsers.io.archives import is_archive
    from artdump_parsers.io.archives.walking import Walk
    from artdump_parsers.io.opening import peek

    for path in FileWalk(map(os.path.realpath, other_files)).files_in(folder):
        head = peek(path) or b""
        with suppress(InputError):
            if is_dump(head) or (
                is_archive(head) and any(is_dump(each.head) for _, each in Walk(path).members())
            ):
                return True
    return False


def _is_boot_set(folder: str) -> bool:
    """It has images at its top, and no other heap at any depth or in any archive."""
    from artdump.batch.folders import FileWalk
    from artdump_parsers.errors import InputError
    from artdump_parsers.formats import is_dump
    from artdump_parsers.io.archives import is_archive
    from artdump_parsers.io.archives.walking import Walk
    from artdump_parsers.io.opening import peek
    from artdump_parsers.io.signatures import IMAGE_MAGIC

    def is_other_heap(head: bytes) -> bool:
        return is_dump(head) and not head.startswith(IMAGE_MAGIC)

    has_images, archives = False, []
    for path in FileWalk().files_in(folder):
        head = peek(path) or b""
        if is_other_heap(head):
            return False
        has_images |= head.startswith(IMAGE_MAGIC) and path.parent == Path(folder)
        if is_archive(head):
            archives.append(path)
    try:
        return has_images and not any(
            is_other_heap(member.head) for archive in archives for _, member in Walk(archive).members()
        )
    except InputError:
        # A device lists the archive as a failure, where a boot set would pass over it in silence.
        return False
