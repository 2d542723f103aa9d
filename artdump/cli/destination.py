"""Where a result goes: standard output, or a file that appears whole or not at all."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from artdump import UsageError
from artdump.atomic import replacing, unwritable
from artdump_parsers.perfetto.recognition import is_trace
from artdump_parsers.signatures import INPUT_MAGICS

_STANDARD_OUTPUT = "-"
_HEAD_LENGTH = 512


def check_destination(path: str | None, inputs: Sequence[str]) -> None:
    """Refuses, before any long work, what could not be written or would destroy an input."""
    if path is None or path == _STANDARD_OUTPUT:
        return
    target = Path(path)
    try:
        if target.is_dir():
            raise UsageError(f"{path}: this is a folder. Give -o a file name.")
        if not target.resolve().parent.is_dir():
            raise UsageError(f"{path}: its folder does not exist. Create it, or choose another path.")
        if target.is_file() and any(Path(each).exists() and target.samefile(each) for each in inputs):
            raise UsageError(f"{path}: this is an input, and artdump never changes one. Choose another name.")
        # A folder or a boot set has inputs that the command line does not name.
        if target.is_file() and _may_be_input(target):
            raise UsageError(
                f"{path}: this may be a heap dump, which artdump never replaces. Choose another name."
            )
    except OSError as error:
        raise unwritable(path, error) from error


def _may_be_input(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_LENGTH)
    return head.startswith(INPUT_MAGICS) or is_trace(head)


def write_text(path: str | None, pieces: Iterable[str], fallbacks: dict[int, str]) -> None:
    """`fallbacks` replace drawing characters on a console that cannot show them."""
    if path is None or path == _STANDARD_OUTPUT:
        _print(pieces, fallbacks)
        return
    with replacing(path) as file:
        file.writelines(piece.encode() for piece in pieces)


def _print(pieces: Iterable[str], fallbacks: dict[int, str]) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    try:
        for piece in pieces:
            sys.stdout.write(_encodable(piece, encoding, fallbacks))
        sys.stdout.flush()
    except OSError as error:
        # What is still buffered would fail again when Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader such as `head` has simply seen enough.
        if not isinstance(error, BrokenPipeError):
            raise unwritable("standard output", error) from error


def _encodable(text: str, encoding: str, fallbacks: dict[int, str]) -> str:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(fallbacks).encode(encoding, "backslashreplace").decode(encoding)
    return text
