"""The per-user cache of machine code. One that is unwritable, full or damaged costs time, never a result."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from artdump_parsers.compute.kernels.machine_code import MachineCode


def read_code(name: str) -> MachineCode | None:
    try:
        digest, _, content = (_folder() / name).read_bytes().partition(b"\n")
    except OSError:
        return None
    if digest != _digest(content):
        return None
    head, _, object_file = content.partition(b"\n")
    return MachineCode(**json.loads(head), object_file=object_file)


def write_code(name: str, code: MachineCode) -> None:
    head = {key: value for key, value in vars(code).items() if key != "object_file"}
    content = json.dumps(head).encode() + b"\n" + code.object_file
    draft = _folder() / f"{name}.{os.getpid()}.part"
    with suppress(OSError):
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(_digest(content) + b"\n" + content)
            draft.replace(_folder() / name)
        finally:
            draft.unlink(missing_ok=True)


def _folder() -> Path:
    return Path(os.environ.get("ARTDUMP_CACHE_DIR") or platformdirs.user_cache_dir("artdump")) / "kernels"


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
