"""What `capture` saves beside its dumps, since an HPROF file names neither its process nor its device."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from artdump.collector.choices import COLLECTOR_NAMES
from artdump.core.atomic import replacing
from artdump.core.outputs import CAPTURE_MANIFEST
from artdump_parsers.errors import InputError
from artdump_parsers.io.text import decode_text

MANIFEST_NAME = CAPTURE_MANIFEST
_MARK = "artdump_capture"
_BEGINNING = re.compile(r'\s*\{\s*"' + _MARK + '"')

Entry = dict[str, Any]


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
    """The processes that were asked for, and of which no dump is kept. A cut one tells of itself."""


def is_manifest(head: bytes) -> bool:
    return _BEGINNING.match(decode_text(head, "replace")) is not None


def read_manifest(path: Path) -> Manifest:
    return _load(path)[1]


def update_manifest(path: Path, dump: Entry | None, failures: Sequence[Entry]) -> None:
    """Adds these, and drops the earlier failures of the processes that they name. All else is kept."""
    saved = _load(path)[0] if path.exists() else {"dumps": []}
    tried = [*failures, *(_processes_of(dump) if dump else ())]
    standing = [old for old in saved.get("failures", []) if not any(_answers(new, old) for new in tried)]
    lists = {"dumps": saved["dumps"] + ([dump] if dump else []), "failures": [*standing, *failures]}
    with replacing(str(path)) as file:
        file.write(json.dumps({_MARK: 1} | saved | lists, indent=2).encode() + b"\n")


def _processes_of(dump: Entry) -> list[Entry]:
    return list(dump.get("processes", [dump]))


def _answers(attempt: Entry, failure: Entry) -> bool:
    """A process that was not running has no user, unless one was asked for, and may go by a pid."""
    is_named = failure["process"] in (attempt["process"], str(attempt["pid"]))
    return is_named and failure.get("user") in (None, attempt.get("user"))


def _load(path: Path) -> tuple[Entry, Manifest]:
    try:
        saved = json.loads(decode_text(path.read_bytes()))
        if not isinstance(saved["dumps"], list):
            raise TypeError
        dumps = {str(dump["file"]): _facts(dump) for dump in saved["dumps"]}
        kept = [each for dump in saved["dumps"] for each in _processes_of(dump)]
        failures = [
            SavedFailure(str(each["process"]), str(each["error"]))
            for each in saved.get("failures", [])
            if not any(_answers(one, each) and each.get("pid") in (None, one["pid"]) for one in kept)
        ]
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(path, "this is no readable list of captures", "Move it out of the folder") from error
    return saved, Manifest(dumps, failures)


def _facts(dump: Entry) -> SavedFacts:
    device = dict(dump["device"])
    page_size = _optional_int(device.get("page_size"))
    return SavedFacts(
        process=None if dump["process"] is None else str(dump["process"]),
        pid=_optional_int(dump["pid"]),
        build=str(device["build"]),
        gc=bool(dump["gc"]),
        user=_optional_int(dump.get("user")),
        collector=device["collector"] if device.get("collector") in COLLECTOR_NAMES else None,
        page_size=page_size if page_size and page_size > 0 and page_size.bit_count() == 1 else None,
    )


def _optional_int(value: Any) -> int | None:
    return None if value is None else int(value)
