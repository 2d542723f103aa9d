"""Opens a path or standard input, and reads what can be read only once."""

import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import IO

from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import Bytes
from artdump_parsers.errors import STANDARD_INPUT, InputError, UsageError, cause_of
from artdump_parsers.io.scratch import CHUNK_LENGTH, Scratch, mapped, private_copy
from artdump_parsers.io.watching import needs_private_copy, note_mapping

_OWN_DESCRIPTOR = re.compile(r"/dev/stdin|/(dev|proc/self)/fd/\d+")
_SECONDS_BETWEEN_TRIES = 0.01


def label_of(path: str | os.PathLike[str]) -> str:
    """Only the text "-" is standard input: a Path is always a file."""
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def is_own_stream(path: str) -> bool:
    """Whether the name would mean something else in another process."""
    return path == STANDARD_INPUT or bool(_OWN_DESCRIPTOR.fullmatch(path))


def read_bytes(path: str | os.PathLike[str], scratch: Scratch) -> Bytes:
    """A pipe is copied first, and so is a file that must not change under its reader."""
    with _opened(path, scratch.path) as file:
        # Some shared folders and network drives cannot be mapped either.
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                data, start = mapped(file), file.tell() if path == STANDARD_INPUT else 0
                note_mapping(label_of(path), file, data)
                return (private_copy(file, data) if needs_private_copy() else data)[start:]
        return scratch.spool(_chunks(file, scratch.path)).data


def save_stream(path: str, copy: Path) -> None:
    with _opened(path, label_of(path)) as file:
        Scratch(label_of(path)).save(_chunks(file, label_of(path)), copy)


def _opened(path: str | os.PathLike[str], label: str) -> AbstractContextManager[IO[bytes]]:
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise InputError(label, "it is closed", "Name a file")
        return nullcontext(sys.stdin.buffer)
    if not label:
        raise InputError('""', "the path is empty", "Check that the variable which should hold it is set")
    try:
        return open(path, "rb")  # noqa: PTH123
    except OSError as error:
        raise _unreadable(label, error) from error
    except ValueError as error:
        raise InputError(label, "no file can have this name", "Check the path") from error


def _chunks(file: IO[bytes], label: str) -> Iterator[bytes]:
    if file.isatty():
        raise UsageError(f"{label} is a terminal. Pipe a file into artdump, or name one.")
    try:
        with progress.stage("Receiving"):
            while (chunk := file.read(CHUNK_LENGTH)) != b"":
                if chunk:
                    yield chunk
                else:
                    # Node and others hand down pipes that do not block, and give None while they are empty.
                    time.sleep(_SECONDS_BETWEEN_TRIES)
    except OSError as error:
        raise _unreadable(label, error) from error


def _unreadable(path: str, error: OSError) -> InputError:
    if os.path.isdir(path):  # noqa: PTH112
        return InputError(path, "this is a folder", "Name a heap dump in it")
    is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
    return InputError(path, cause_of(error), "Check the path" if is_absent else "Check that it can be read")
