"""Tells the user of a dump that changed under a command."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from artdump import InputError
from artdump.cli.status import Exit, tell
from artdump.core import atomic
from artdump.core.watched_inputs import ADVICE, changes, require_unchanged, watched
from artdump.core.watched_inputs import watch as watch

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
        watched.clear()


def confirm(is_complete: bool) -> None:
    require_unchanged(is_complete)
    for path, _ in changes():
        tell("warning", f"{path}: it is still growing. {ADVICE}.")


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
        path = next((path for path, *_ in changes()), next(iter(watched), "an input"))
        tell("error", str(InputError(path, "it shrank, or its disk failed, while it was being read", ADVICE)))
        atomic.remove_drafts()
    finally:
        os._exit(Exit.UNREADABLE)
