"""Tells the user of what ends a computation in its middle: a dump that shrank, or memory that ran out."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from artdump import InputError
from artdump.cli.memory_watch import watch_memory
from artdump.cli.status import Exit, tell
from artdump.core import atomic
from artdump_parsers.io.watching import ADVICE, Change, MappedFile, Watch

# The system keeps only the handler's address.
_handlers: list[Any] = []


def report_sudden_ends(watch: Watch) -> None:
    _report_lost_pages(watch)
    watch_memory(
        lambda: _end(
            watch.files[:1],
            "it needs more memory than is free",
            "Close other programs, or use a larger machine",
        )
    )


def _report_lost_pages(watch: Watch) -> None:
    """To read a mapped file past its new end raises SIGBUS. Windows lets no mapped file shrink.

    Python's own handlers run only after the failed read has been tried again, for ever.
    """
    if sys.platform != "win32":
        with suppress(ImportError, OSError, MemoryError):
            import ctypes

            _handlers.append(ctypes.CFUNCTYPE(None, ctypes.c_int)(partial(_on_lost_page, watch)))
            ctypes.CDLL(None).signal(int(signal.SIGBUS), _handlers[-1])


def _on_lost_page(watch: Watch, _number: int) -> None:
    changed = []
    with suppress(Exception):
        changed = [each for each in watch.files if each.change() is not Change.NONE]
    _end(changed or watch.files, "it shrank, or its disk failed, while it was being read", ADVICE)


def _end(files: Sequence[MappedFile], cause: str, advice: str) -> None:
    try:
        tell("error", str(InputError(files[0].label if files else "an input", cause, advice)))
        atomic.remove_drafts()
    finally:
        os._exit(Exit.UNREADABLE)
