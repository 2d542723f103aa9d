"""A folder for unpacked inputs that goes away however the run ends."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from loky.backend import resource_tracker


@contextmanager
def scratch_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="artdump-", ignore_cleanup_errors=True) as folder:
        # The tracker is a process of its own, so it can remove the folder even if this one is killed.
        resource_tracker.register(folder, "folder")
        try:
            yield folder
        finally:
            resource_tracker.unregister(folder, "folder")
