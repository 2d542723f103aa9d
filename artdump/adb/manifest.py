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
    process: str | None
    pid: int | None
    """Both are None for a trace, which names its processes itself."""
    build: str
    gc: bool
    user: int | None = None
    collector: str | None = None
    """As `--collector` names it, if the device told."""
    page_size: int | None = None


class SavedFailure(NamedTuple):
    process: str
    error: str


class Manifest(NamedTuple):
    dumps: dict[str, SavedFacts]
    """By file name."""
    failures: list[SavedFailure]
    """The processes that were asked for, and of which no later capture made a dump."""


def is_manifest(head: bytes) -> bool:
    return _BEGINNING.match(head) is not None


def read_manifest(path: Path) -> Manifest:
    try:
        saved = json.loads(path.read_bytes())
        dumps = {
            str(dump["file"]): SavedFacts(
                str(dump["process"]), int(dump["pid"]), str(dump["device"]["build"]), bool(dump["gc"])
            )
            for dump in saved["dumps"]
        }
        return Manifest(
            dumps,
            [SavedFailure(str(each["process"]), str(each["error"])) for each in saved.get("failures", [])],
        )
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(path, "this is no readable list of captures", "Move it out of the folder") from error


def add_to_manifest(path: Path, dump: dict[str, Any]) -> None:
    earlier = json.loads(path.read_bytes())["dumps"] if path.exists() else []
    with replacing(str(path)) as file:
        file.write(json.dumps({_MARK: 1, "dumps": [*earlier, dump]}, indent=2).encode() + b"\n")
