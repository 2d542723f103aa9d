"""Notices a dump that changes while it is mapped, as when a capture or a copy is still under way."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from artdump_parsers.errors import InputError

ADVICE = "Wait until it is written, and run the command again"
watched: dict[str, os.stat_result] = {}


def watch(path: str) -> None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := os.stat(path)).st_mode):  # noqa: PTH116
            watched[path] = found


def require_unchanged(is_complete: bool) -> None:
    """Before a result is given or saved. What was mapped of a file that has only grown is still right."""
    for path, has_grown in changes():
        if is_complete or not has_grown:
            raise InputError(path, "it changed while it was being read", ADVICE)


def changes() -> Iterator[tuple[str, bool]]:
    """Each file that has changed, and whether it has grown."""
    for path, before in watched.items():
        try:
            now = os.stat(path)  # noqa: PTH116
        except OSError:
            continue
        # A file that was removed or replaced lives on for as long as it is mapped.
        is_same_file = os.path.samestat(before, now)
        if is_same_file and (before.st_size, before.st_mtime_ns) != (now.st_size, now.st_mtime_ns):
            yield path, now.st_size > before.st_size
