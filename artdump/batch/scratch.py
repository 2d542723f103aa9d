"""A folder for unpacked inputs that goes away however the run ends."""

import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from loky.backend import resource_tracker

from artdump_parsers.errors import no_scratch_space


@contextmanager
def scratch_folder(needed_for: str) -> Iterator[str]:
    try:
        made = tempfile.TemporaryDirectory(prefix="artdump-", ignore_cleanup_errors=True)
    except OSError as error:
        raise no_scratch_space(needed_for, error) from error
    with made as folder:
        # The tracker is a process of its own, so it can remove the folder even if this one is killed.
        with _deaf_to_hangups():
            resource_tracker.register(folder, "folder")
        try:
            yield folder
        finally:
            resource_tracker.unregister(folder, "folder")


@contextmanager
def _deaf_to_hangups() -> Iterator[None]:
    """A process that starts meanwhile stays so, and outlives a terminal that closes."""
    if sys.platform == "win32":
        yield
    else:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
