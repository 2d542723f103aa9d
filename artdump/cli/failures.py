"""Tells a machine that has run out of something from a fault of ours."""

import errno

from artdump_parsers.compute.memory_shortage import has_room, is_lack_of_memory
from artdump_parsers.errors import cause_of

_NO_MEMORY = "there is not enough memory for this input. Close other programs, or use a larger machine."
_ROOM_TO_START = 128 << 20
_NO_SPACE = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def require_room_to_start() -> None:
    """Short of this, a library under NumPy ends the process itself, with the status of a failed check."""
    if not has_room(_ROOM_TO_START):
        raise MemoryError


def explain(error: Exception) -> str | None:
    """None if the machine is not to blame."""
    if is_lack_of_memory(error):
        return _NO_MEMORY
    if not isinstance(error, OSError) or error.errno is None:
        return None
    advice = " Free some space for the output, and in TMPDIR." if error.errno in _NO_SPACE else ""
    return f"{f'{error.filename}: ' if error.filename else ''}{cause_of(error)}.{advice}"
