"""What `capture` saves beside its dumps, since an HPROF file names neither its process nor its device."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from artdump.core.atomic import replacing
from artdump_parsers.errors import InputError

MANIFEST_NAME = "capture.json"
_MARK = "artdump_capture"
_BEGINNING = re.compile(rb'\s*\{\s*"' + _MARK.encode() + rb'"')


class SavedFacts(NamedTuple):
    process: str
    pid: int
    build: str
    gc: bool


def is_manifest(head: bytes) -> bool:
    return _BEGINNING.match(head) is not None


def read_manifest(path: Path) -> dict[str, SavedFacts]:
    """By file name."""
    try:
        return {
            str(dump["file"]): SavedFacts(
                str(dump["process"]), int(dump["pid"]), str(dump["device"]["build"]), bool(dump["gc"])
            )
            for dump in json.loads(path.read_bytes())["dumps"]
        }
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(path, "this is no readable list of captures", "Move it out of the folder") from error


def add_to_manifest(path: Path, dump: dict[str, Any]) -> None:
    earlier = json.loads(path.read_bytes())["dumps"] if path.exists() else []
    with replacing(str(path)) as file:
        file.write(json.dumps({_MARK: 1, "dumps": [*earlier, dump]}, indent=2).encode() + b"\n")
