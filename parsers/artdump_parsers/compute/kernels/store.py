"""The per-user cache of kernels. One that is unwritable, full or damaged costs time, never a result."""

import hashlib
import os
import pickle
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

_DAY = 24 * 60 * 60
_DAYS_KEPT_UNUSED = 30
_KEY_DIGITS = 24
# The user may have named a folder that holds other files.
_OWN_FILE = re.compile(rf"\w+-[0-9a-f]{{{_KEY_DIGITS}}}(\.\w+)*")


def entry_name(label: str, key: object) -> str:
    return f"{label}-{_digest(repr(key).encode()).decode()[:_KEY_DIGITS]}"


def read(name: str) -> Any:
    """What was written under this name, or None. Reading an entry saves it from pruning."""
    path = _folder() / name
    try:
        digest, _, content = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    with suppress(OSError):
        if _days_unused(path) > 1:
            os.utime(path)
    return pickle.loads(content) if digest == _digest(content) else None


def write(name: str, value: object) -> None:
    folder, content = _folder(), pickle.dumps(value)
    draft = folder / f"{name}.{os.getpid()}.part"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        _prune_once(folder)
        try:
            draft.write_bytes(_digest(content) + b"\n" + content)
            draft.replace(folder / name)
        finally:
            draft.unlink(missing_ok=True)


@cache
def _prune_once(folder: Path) -> None:
    """By disuse and not by version, since several versions may share the folder.

    It needs no lock: an entry is read whole, and a run that misses one makes it again.
    """
    for path in folder.iterdir():
        with suppress(OSError):
            if _OWN_FILE.fullmatch(path.name) and _days_unused(path) > _DAYS_KEPT_UNUSED:
                path.unlink()


def _days_unused(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / _DAY


def _folder() -> Path:
    return Path(os.environ.get("ARTDUMP_CACHE_DIR") or platformdirs.user_cache_dir("artdump")) / "kernels"


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
