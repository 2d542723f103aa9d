"""Recognises a file by its content and hands it to the right parser."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from artdump_parsers.errors import AnyPath, InputError, UsageError
from artdump_parsers.hprof.reader import is_hprof, read_hprof
from artdump_parsers.io.archives import is_archive
from artdump_parsers.io.opening import Source, open_source, peek
from artdump_parsers.io.signatures import HPROF_MAGIC, IMAGE_MAGIC
from artdump_parsers.io.transit import MOST_TEXT_AHEAD, text_ahead_of
from artdump_parsers.limits import LimitError
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.notices import warning
from artdump_parsers.perfetto.recognition import is_trace

if TYPE_CHECKING:
    from artdump_parsers.image.files import ImageFolder
    from artdump_parsers.image.selection import Images


_SAMPLE = 1 << 20


def is_dump(head: bytes) -> bool:
    return is_hprof(head) or head.startswith(IMAGE_MAGIC) or is_trace(head)


def read_snapshot(
    path: AnyPath,
    snapshot: int | None = None,
    boot: AnyPath | None = None,
    dex: Sequence[AnyPath] = (),
    process: int | str | None = None,
) -> Snapshot:
    try:
        return _read_snapshot(path, snapshot, boot, dex, process)
    except InputError as error:
        if verdict := _better_cause(path, error):
            raise InputError(path, *verdict) from error
        raise


def _read_snapshot(
    path: AnyPath,
    snapshot: int | None,
    boot: AnyPath | None,
    dex: Sequence[AnyPath],
    process: int | str | None,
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
    if is_hprof(source.data[:MOST_TEXT_AHEAD].tobytes()):
        found = read_hprof(source, snapshot)
    elif is_trace(source.head):
        from artdump_parsers.perfetto.reader import read_trace

        found = read_trace(source, process, snapshot)
    else:
        from artdump_parsers.lookalikes import what_is

        raise InputError(source.path, *what_is(source.data))
    if boot is not None or dex:
        return found.with_notice(
            warning("option_ignored", "--boot and --dex are ignored, since this is no image")
        )
    return found


def read_image_files(
    name: str, boot_files: Sequence[Source], app_image: Source | None, dex: Sequence[AnyPath] = ()
) -> Snapshot:
    """Exactly these files, wherever they lie and whatever lies beside them."""
    from artdump_parsers.image.files import ImageFile, ImageFolder

    boot = ImageFolder(name, tuple(map(ImageFile.of, boot_files)))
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

    return read_images(path, boot, DexLibrary(dex) if dex else None)


def _better_cause(path: AnyPath, error: InputError) -> tuple[str, str] | None:
    """A decompressor or a parser sees only damage, where the file's own bytes may show what happened."""
    from artdump_parsers.lookalikes import damage_in_transit

    try:
        if isinstance(error, LimitError) or not Path(path).is_file() or error.path != os.fspath(path):
            return None
        with Path(path).open("rb") as file:
            sample = file.read(_SAMPLE)
    except OSError:
        return None
    # HPROF's own reader has looked into that already.
    if sample.startswith(HPROF_MAGIC) or text_ahead_of(HPROF_MAGIC, sample):
        return None
    return damage_in_transit(np.frombuffer(sample, np.uint8))
