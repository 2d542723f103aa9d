"""Finds the devices of a fleet."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from artdump.batch.failures import nothing_read
from artdump.batch.recognition import is_image, is_named_as_dump, is_unfinished
from artdump_parsers.errors import InputError, UsageError, cause_of
from artdump_parsers.formats import is_dump
from artdump_parsers.io.archives import is_archive, is_clutter
from artdump_parsers.io.opening import peek


def devices_in(folders: Sequence[str], others: Sequence[str]) -> list[str]:
    """Each subfolder, archive or dump in them, but for the others. Raises InputError if there is none."""
    taken = set(map(os.path.realpath, others))
    found = (device for folder in folders for device in _devices_in(folder))
    if not (devices := [str(device) for device in found if os.path.realpath(device) not in taken]):
        raise nothing_read(folders, [])
    return devices


def _devices_in(folder: str) -> Iterator[Path]:
    try:
        entries = sorted(
            each for each in Path(folder).iterdir() if not (is_clutter(each.name) or is_unfinished(each.name))
        )
    except OSError as error:
        advice = "Name a folder that has a subfolder or an archive for each device"
        raise InputError(folder, cause_of(error), advice) from error
    for entry in entries:
        head = peek(entry)
        if is_image(entry.name, head) and os.path.isfile(entry):  # noqa: PTH113
            raise UsageError(
                f"{entry} is an ART image, which is only a part of a device."
                " Put each device's files in a subfolder, or leave out --fleet."
            )
        if head is None or is_archive(head) or is_dump(head) or is_named_as_dump(entry.name):
            yield entry
