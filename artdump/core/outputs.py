"""Refuses, before any long work, an output file that could not be written or would destroy an input."""

import os
from collections.abc import Sequence
from pathlib import Path

from artdump.core.atomic import unwritable
from artdump_parsers.errors import UsageError
from artdump_parsers.io.signatures import INPUT_MAGICS

CAPTURE_MANIFEST = "capture.json"
_HEAD_LENGTH = 512


def check_replaceable(path: str, inputs: Sequence[str] = ()) -> None:
    target = Path(path)
    try:
        if target.is_dir():
            raise UsageError(f"{path}: this is a folder. Name a file.")
        if not Path(os.path.realpath(target)).parent.is_dir():
            raise UsageError(f"{path}: its folder does not exist. Create it, or choose another path.")
        if target.is_file() and any(os.path.exists(each) and target.samefile(each) for each in inputs):  # noqa: PTH110
            raise UsageError(f"{path}: this is an input, and artdump never changes one. Choose another name.")
        # A folder or a boot set has inputs that the command line does not name.
        if target.is_file() and _may_be_input(target):
            raise UsageError(
                f"{path}: this may be a heap dump or a list of them, which artdump never replaces."
                " Choose another name."
            )
    except OSError as error:
        raise unwritable(path, error) from error


def _may_be_input(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_HEAD_LENGTH)
    from artdump_parsers.formats import is_dump
    from artdump_parsers.io.archives import is_archive

    return path.name == CAPTURE_MANIFEST or head.startswith(INPUT_MAGICS) or is_dump(head) or is_archive(head)
