"""A file as it was when it was found."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import split_at_archive
from artdump_parsers.io.watching import Change, Stamp


@dataclass(frozen=True)
class InputFile:
    """Unlike a Watch it holds no descriptor, so there can be thousands, and it outlives a worker."""

    name: str
    """What messages call it."""
    path: str
    """Absolute, since a worker may have another current folder."""
    _on_disk: Path
    """The archive, if `path` goes on into one."""
    _stamp: Stamp | None

    @classmethod
    def at(cls, path: str | Path, copy_of: str | None = None) -> Self:
        """`copy_of` is the user's name for what was copied into scratch space."""
        absolute = str(Path(path).absolute())
        on_disk = Path(split_at_archive(absolute)[0])
        return cls(copy_of or absolute, absolute, on_disk, _stamp_of(on_disk))

    def was_rewritten(self) -> bool:
        """False for a file that has only grown, or is gone: what was read of it is still right."""
        if self._stamp is None:
            return False
        try:
            with self._on_disk.open("rb") as file:
                return self._stamp.change_in(file, self._on_disk) is Change.REWRITTEN
        except OSError:
            return False

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Around work that reads this file alone."""
        try:
            yield
        except InputError as error:
            raise type(error)(self.name, error.cause, error.advice) from error


def _stamp_of(path: Path) -> Stamp | None:
    """None for a pipe, and for a file that cannot be read."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return Stamp.of(file)
    return None
