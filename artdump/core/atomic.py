"""Writes a file, or a folder's files, whole or not at all."""

import os
import re
import secrets
import shutil
import signal
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from artdump_parsers.errors import UsageError, cause_of

_SECONDS_BETWEEN_TRIES = 0.05
_TRIES_TO_REPLACE = 20
# A lock is held only while files are renamed, so an old one is that of a run that was killed.
_TRIES_FOR_A_LOCK = 200
_DRAFT = re.compile(r"\.artdump-(?:([0-9]{1,9})-)?[0-9a-f]+\.part")
_OWNER_ALONE = 0o600
_drafts: set[Path] = set()


@contextmanager
def replacing(path: str, is_private: bool = False) -> Iterator[IO[bytes]]:
    """A private file is for its owner alone."""
    try:
        if path.startswith(("/dev/std", "/dev/fd/")) or (Path(path).exists() and not Path(path).is_file()):
            # A device, a pipe or a shell's redirection cannot be replaced, only written.
            with Path(path).open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with draft_in(target.parent) as draft:
            mode = _OWNER_ALONE if is_private or target.exists() else 0o666
            with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
                yield file
            inherit_mode(draft, target, is_private)
            replace(draft, target)
    except OSError as error:
        raise unwritable(path, error) from error


def inherit_mode(draft: Path, target: Path, is_private: bool) -> None:
    """That of the file that it will replace, but a private one gives others nothing."""
    # Some file systems have no modes.
    with suppress(OSError):
        mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
        draft.chmod(mode & stat.S_IRWXU if is_private else mode)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An unused name. A file or folder that has it at the end is removed."""
    _remove_leftovers(folder)
    with as_draft(folder.absolute() / f".artdump-{os.getpid()}-{secrets.token_hex(6)}.part") as draft:
        yield draft


@contextmanager
def as_draft(draft: Path) -> Iterator[Path]:
    """It is removed at the end, also by `remove_drafts`."""
    _drafts.add(draft)
    try:
        yield draft
    finally:
        _remove(draft)
        _drafts.discard(draft)


def _remove_leftovers(folder: Path) -> None:
    """The drafts of runs that were killed. Each has its run's pid in its name."""
    for draft in folder.glob(".artdump-*.part"):
        if found := _DRAFT.fullmatch(draft.name):
            # In a container, every run may have the same pid.
            is_ours = found[1] == str(os.getpid())
            is_in_use = (
                any(each.name == draft.name for each in list(_drafts))
                if is_ours
                else found[1] and _is_running(int(found[1]))
            )
            if not is_in_use:
                _remove(draft)


def _is_running(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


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
