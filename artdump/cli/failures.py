"""Tells a machine that has run out of something from a fault of ours."""

import errno
import mmap
from collections.abc import Iterator

from artdump_parsers.errors import cause_of

_NO_MEMORY = "there is not enough memory for this input. Close other programs, or use a larger machine."
# More than the largest library that is loaded on the way.
_ROOM_TO_WORK = 256 << 20
_ROOM_TO_START = 128 << 20
_SIGNS_OF_NO_MEMORY = ("failed to map segment", "can't start new thread", "Cannot allocate memory")
_NO_SPACE = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def require_room_to_start() -> None:
    """Short of this, a library under NumPy ends the process itself, with the status of a failed check."""
    if not _has_room(_ROOM_TO_START):
        raise MemoryError


def explain(error: Exception) -> str | None:
    """None if the machine is not to blame."""
    if any(map(_is_lack_of_memory, _chain(error))) or not _has_room(_ROOM_TO_WORK):
        return _NO_MEMORY
    if not isinstance(error, OSError) or error.errno is None:
        return None
    advice = " Free some space for the output, and in TMPDIR." if error.errno in _NO_SPACE else ""
    return f"{f'{error.filename}: ' if error.filename else ''}{cause_of(error)}.{advice}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__


def _is_lack_of_memory(error: BaseException) -> bool:
    is_told = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    return is_told or any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY)


def _has_room(size: int) -> bool:
    """Compiled libraries that cannot allocate fail in all kinds of ways, and seldom say why."""
    try:
        mmap.mmap(-1, size).close()
    except (OSError, MemoryError):
        return False
    return True
