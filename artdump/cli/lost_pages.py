"""Tells the user of a dump that shrank in the middle of a computation."""

import os
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import Any

from artdump import InputError
from artdump.cli.status import Exit, tell
from artdump.core import atomic
from artdump_parsers.io.watching import ADVICE, Change, Watch

# The system keeps only the handler's address.
_handlers: list[Any] = []


def report_lost_pages(watch: Watch) -> None:
    """To read a mapped file past its new end raises SIGBUS. Windows lets no mapped file shrink.

    Python's own handlers run only after the failed read has been tried again, for ever.
    """
    if sys.platform != "win32":
        with suppress(ImportError, OSError, MemoryError):
            import ctypes

            _handlers.append(ctypes.CFUNCTYPE(None, ctypes.c_int)(partial(_on_lost_page, watch)))
            ctypes.CDLL(None).signal(int(signal.SIGBUS), _handlers[-1])


def _on_lost_page(watch: Watch, _number: int) -> None:
    try:
        changed = [each for each in watch.files if each.change() is not Change.NONE] or watch.files
        path = changed[0].label if changed else "an input"
        tell("error", str(InputError(path, "it shrank, or its disk failed, while it was being read", ADVICE)))
        atomic.remove_drafts()
    finally:
        os._exit(Exit.UNREADABLE)
