"""Writes a file whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from artdump_parsers.errors import UsageError


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A device or a pipe cannot be replaced, only written.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".artdump-{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as file:
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: str, error: OSError) -> UsageError:
    cause = (error.strerror or str(error)).lower()
    return UsageError(f"{path}: cannot write it: {cause}. Choose another place.")
