"""Writes a file, or a folder's files, whole or not at all."""

import os
import secrets
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from artdump_parsers.errors import UsageError, cause_of

_SECONDS_BETWEEN_TRIES = 0.05
_TRIES_TO_REPLACE = 20
# A lock is held only while files are renamed, so an old one is that of a run that was killed.
_TRIES_FOR_A_LOCK = 200
_drafts: set[Path] = set()


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    try:
        if path.startswith(("/dev/std", "/dev/fd/")) or (Path(path).exists() and not Path(path).is_file()):
            # A device, a pipe or a shell's redirection cannot be replaced, only written.
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with draft_in(target.parent) as draft:
            with draft.open("xb") as file:
                yield file
            with suppress(OSError):
                shutil.copymode(target, draft)
            replace(draft, target)
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An unused name. A file or folder that has it at the end is removed."""
    draft = folder.absolute() / f".artdump-{secrets.token_hex(6)}.part"
    _drafts.add(draft)
    try:
        yield draft
    finally:
        _remove(draft)
        _drafts.discard(draft)


def remove_drafts() -> None:
    """For an exit that cannot unwind."""
    for draft in list(_drafts):
        _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def replace(draft: Path, target: Path) -> None:
    """Windows refuses while another run, a virus scanner or an indexer has either file open."""
    for _ in range(_TRIES_TO_REPLACE if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)
    draft.replace(target)


@contextmanager
def as_one_step(folder: Path) -> Iterator[None]:
    """For renames in a folder that neither another run nor Ctrl-C may come between."""
    lock = folder / ".artdump-lock"
    with _signals_deferred():
        for _ in range(_TRIES_FOR_A_LOCK):
            with suppress(FileExistsError):
                lock.mkdir()
                break
            time.sleep(_SECONDS_BETWEEN_TRIES)
        try:
            yield
        finally:
            with suppress(OSError):
                lock.rmdir()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    # Handlers run in the main thread alone.
    numbers = signal.valid_signals() if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    arrived: list[int] = []
    try:
        for number in handlers:
            signal.signal(number, lambda number, _frame: arrived.append(number))
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if arrived:
            signal.raise_signal(arrived[0])


def unwritable(path: str, error: OSError) -> UsageError:
    return UsageError(f"{path}: cannot write it: {cause_of(error)}. Choose another place.")
