"""Notices a dump that changes while it is mapped, as when a capture or a copy is still under way."""

import os
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from artdump import InputError, atomic
from artdump.cli.status import Exit, tell

_ADVICE = "Wait until it is written, and run the command again"
_watched: dict[str, os.stat_result] = {}
# The system keeps only the handler's address.
_handlers: list[Any] = []


@contextmanager
def watching() -> Iterator[None]:
    """A failure that follows a change is blamed on the change."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        confirm(is_complete=True)
        raise
    finally:
        _watched.clear()


def watch(path: str) -> None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG((found := os.stat(path)).st_mode):  # noqa: PTH116
            _watched[path] = found


def confirm(is_complete: bool) -> None:
    """Before a result is given. What was mapped of a file that has only grown is still right."""
    for path, before, now in _changes():
        if is_complete or now.st_size <= before.st_size:
            raise InputError(path, "it changed while it was being read", _ADVICE)
        tell("warning", f"{path}: it is still growing. {_ADVICE}.")


def _changes() -> Iterator[tuple[str, os.stat_result, os.stat_result]]:
    for path, before in _watched.items():
        try:
            now = os.stat(path)  # noqa: PTH116
        except OSError:
            continue
        # A file that was removed or replaced lives on for as long as it is mapped.
        is_same_file = os.path.samestat(before, now)
        if is_same_file and (before.st_size, before.st_mtime_ns) != (now.st_size, now.st_mtime_ns):
            yield path, before, now


def report_lost_pages() -> None:
    """To read a mapped file past its new end raises SIGBUS. Windows lets no mapped file shrink.

    Python's own handlers run only after the failed read has been tried again, for ever.
    """
    if sys.platform != "win32":
        with suppress(ImportError, OSError, MemoryError):
            import ctypes

            _handlers.append(ctypes.CFUNCTYPE(None, ctypes.c_int)(_on_lost_page))
            ctypes.CDLL(None).signal(int(signal.SIGBUS), _handlers[-1])


def _on_lost_page(_number: int) -> None:
    try:
        path = next((path for path, *_ in _changes()), next(iter(_watched), "an input"))
        tell(
            "error", str(InputError(path, "it shrank, or its disk failed, while it was being read", _ADVICE))
        )
        atomic.remove_drafts()
    finally:
        os._exit(Exit.UNREADABLE)
