"""Recognises a file by its content and hands it to the right parser."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from artdump_parsers.archives import is_archive
from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.hprof.reader import is_hprof, read_hprof
from artdump_parsers.opening import Source, open_source, peek
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.signatures import IMAGE_MAGIC
from artdump_parsers.snapshot import Snapshot

if TYPE_CHECKING:
    from artdump_parsers.image.files import ImageFolder
    from artdump_parsers.image.selection import Images

AnyPath = str | os.PathLike[str]

_CAPTURE = "Capture one with `artdump capture PACKAGE`"

_LOOKALIKES = {
    b"\x7fELF": "a native program, library or core file",
    b"\xca\xfe\xba\xbe": "a Java class file",
    b"dex\n": "a dex file",
    b"\x89PNG": "a PNG picture",
    b"%PDF": "a PDF document",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!": "a RAR archive",
    b"Android Native Heap Dump": "a native heap dump (`am dumpheap -n`)",
    b"version https://git-lfs": "a Git LFS pointer",
}


def is_dump(head: bytes) -> bool:
    return is_hprof(head) or head.startswith(IMAGE_MAGIC) or is_trace(head)


def read_snapshot(
    path: AnyPath,
    snapshot: int | None = None,
    boot: AnyPath | None = None,
    dex: Sequence[AnyPath] = (),
    process: int | str | None = None,
) -> Snapshot:
    archived = _archived_images(path)
    source = None if archived or Path(path).is_dir() else open_source(path, is_dump)
    if process is not None and (source is None or not is_trace(source.head)):
        raise UsageError(
            f"{os.fspath(path)}: this is no Perfetto trace, so --process has nothing to pick from."
        )
    if source is None or source.head.startswith(IMAGE_MAGIC):
        if snapshot not in (None, 1):
            raise UsageError(f"{os.fspath(path)}: there is no snapshot {snapshot}; an image holds one.")
        return _read_images(source or archived or path, boot, dex)
    if is_hprof(source.head):
        found = read_hprof(source, snapshot)
    elif is_trace(source.head):
        from artdump_parsers.perfetto.reader import read_trace

        found = read_trace(source, process, snapshot)
    else:
        raise _not_a_dump(source)
    if boot is not None or dex:
        return replace(
            found, warnings=(*found.warnings, "--boot and --dex are ignored, since this is no image")
        )
    return found


def read_image_files(
    name: str, boot_files: Sequence[str], app_image: str | None, dex: Sequence[AnyPath] = ()
) -> Snapshot:
    """Exactly these files, wherever they lie and whatever lies beside them."""
    from artdump_parsers.image.files import ImageFolder, open_image

    boot = ImageFolder(name, tuple(map(open_image, boot_files)))
    return _read_images(app_image, boot, dex) if app_image else _read_images(boot, None, dex)


def _archived_images(path: AnyPath) -> "ImageFolder | None":
    if not is_archive(peek(Path(path)) or b""):
        return None
    from artdump_parsers.image.archived import archived_images

    return archived_images(path)


def _read_images(path: "Images", boot: "Images | None", dex: Sequence[AnyPath]) -> Snapshot:
    # Imported here, since declaring every image version takes time that an HPROF file need not wait for.
    from artdump_parsers.dex.library import DexLibrary
    from artdump_parsers.image.reader import read_images

    found = read_images(path, boot, DexLibrary(dex) if dex else None)
    return replace(found, origin=replace(found.origin, is_image=True))


def _not_a_dump(source: Source) -> InputError:
    head = source.head
    if not head:
        cause = "the file is empty, as a refused or unfinished capture leaves it"
        return InputError(source.path, cause, "Check that the app is debuggable, and capture it again")
    looks_like = next((what for magic, what in _LOOKALIKES.items() if head.startswith(magic)), None)
    if looks_like is None and all(byte >= 0x20 or byte in b"\t\r\n" for byte in head):
        looks_like = "text"
    cause = f"this is {looks_like}, not a Java heap dump" if looks_like else "this is not a Java heap dump"
    return InputError(source.path, cause, _CAPTURE)
