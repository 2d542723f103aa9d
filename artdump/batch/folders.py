"""Goes through the files in a folder, at any depth."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from artdump_parsers.io.archives import is_clutter


class FileWalk:
    """Follows links, and meets each file and folder once, under however many names it goes."""

    def __init__(self, passed_over: Iterable[str] = ()) -> None:
        """`passed_over` are real paths that count as met."""
        self._seen = set(passed_over)

    def is_new(self, path: str | Path) -> bool:
        """True only the first time that it is asked."""
        real = os.path.realpath(path)
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new

    def files_in(self, top: str, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
        """In order of name, a folder's own files before those of its subfolders."""
        for folder, subfolders, files in os.walk(top, onerror=on_error, followlinks=True):
            if not self.is_new(folder):
                subfolders.clear()
                continue
            subfolders[:] = sorted(each for each in subfolders if not is_clutter(each))
            paths = (Path(folder, each) for each in sorted(files) if not is_clutter(each))
            yield from filter(self.is_new, paths)
