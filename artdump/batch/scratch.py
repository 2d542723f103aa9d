"""A folder for unpacked inputs that goes away however the run ends, and names for the copies in it."""

import re
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from loky.backend import resource_tracker

from artdump_parsers.errors import no_scratch_space

_LONGEST_NAME = 100
# Windows takes these for devices, whatever follows the dot.
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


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


class ScratchNames:
    """Gives out paths in a scratch folder, and remembers what the user calls each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._labels: dict[str, str] = {}
        self._pattern = re.compile(re.escape(str(folder)) + r"[/\\]\d+[/\\][\w.-]*[\w-]", re.ASCII)

    def path_for(self, label: str) -> Path:
        """Nothing is created. The name is kept as far as it is safe, since a boot set goes by names."""
        name = re.sub(r"[^\w.-]", "_", PurePosixPath(label).name, flags=re.ASCII)[-_LONGEST_NAME:].rstrip(".")
        path = (
            self._folder
            / str(len(self._labels))
            / (name if name and not _RESERVED.match(name) else f"_{name}")
        )
        self._labels[str(path)] = label
        return path

    def with_labels(self, message: str) -> str:
        return self._pattern.sub(lambda found: self._labels.get(found[0], found[0]), message)
