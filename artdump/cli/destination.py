"""Where a result goes: standard output, or a file that appears whole or not at all."""

import errno
import os
import sys
from collections.abc import Iterable, Sequence

from artdump.cli.status import abandon
from artdump.core.atomic import replacing, unwritable
from artdump.core.outputs import check_replaceable
from artdump_parsers.errors import STANDARD_INPUT, UsageError

_STANDARD_OUTPUT = "-"


def check_inputs(inputs: Sequence[str]) -> None:
    if inputs.count(STANDARD_INPUT) > 1:
        raise UsageError("standard input can be read only once. Give the others as files.")


def check_destination(path: str | None, inputs: Sequence[str]) -> None:
    """Refuses, before any long work, what could not be written or would destroy an input."""
    check_inputs(inputs)
    if path is None or path == _STANDARD_OUTPUT:
        if sys.stdout is None:
            raise UsageError("standard output is closed. Name a file with -o.")
        return
    check_replaceable(path, inputs)


def write_text(
    path: str | None, pieces: Iterable[str], fallbacks: dict[int, str] | None = None, is_private: bool = False
) -> None:
    """`fallbacks` replace drawing characters on a console that cannot show them.

    Text without any is for programs, so a pipe gets the very bytes that a file would: UTF-8 and line feeds.
    """
    if path is None or path == _STANDARD_OUTPUT:
        _print(pieces, fallbacks)
        return
    with replacing(path, is_private) as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)


def _print(pieces: Iterable[str], fallbacks: dict[int, str] | None) -> None:
    if sys.stdout is None:
        return
    encoding = sys.stdout.encoding or "utf-8"
    as_bytes = fallbacks is None and not sys.stdout.isatty() and hasattr(sys.stdout, "buffer")
    try:
        for piece in pieces:
            if as_bytes:
                sys.stdout.buffer.write(piece.encode(errors="replace"))
            else:
                sys.stdout.write(_encodable(piece, encoding, fallbacks or {}))
        sys.stdout.flush()
    except OSError as error:
        abandon(sys.stdout)
        # A reader such as `head` has simply seen enough. Windows says so with EINVAL.
        if not isinstance(error, BrokenPipeError) and (os.name, error.errno) != ("nt", errno.EINVAL):
            raise unwritable("standard output", error) from error


def _encodable(text: str, encoding: str, fallbacks: dict[int, str]) -> str:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(fallbacks).encode(encoding, "backslashreplace").decode(encoding)
    return text
