"""Keeps what is needed later of each dump on disk, so that memory does not grow with their number."""

import pickle
import tempfile
from collections.abc import Callable
from typing import TypeVar

from artdump_parsers.errors import no_scratch_space

Value = TypeVar("Value")


class Spool:
    """One file without a name, which goes however the run ends."""

    def __init__(self) -> None:
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        except OSError as error:
            raise no_scratch_space("the device's dumps", error) from error

    def close(self) -> None:
        self._file.close()

    def put(self, value: Value) -> Callable[[], Value]:
        """Returns a function that reads it back."""
        try:
            offset = self._file.seek(0, 2)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise no_scratch_space("the device's dumps", error) from error

        def get() -> Value:
            self._file.seek(offset)
            read: Value = pickle.load(self._file)
            return read

        return get
