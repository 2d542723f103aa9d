"""Recognises a lack of memory, which compiled libraries report in all kinds of ways."""

import errno
import mmap

# More than the largest library that is loaded on the way.
_ROOM_TO_WORK = 256 << 20
_SIGNS = ("failed to map segment", "can't start new thread", "Cannot allocate memory")


def is_lack_of_memory(error: BaseException) -> bool:
    link: BaseException | None = error
    while link is not None:
        is_told = isinstance(link, MemoryError) or getattr(link, "errno", None) == errno.ENOMEM
        if is_told or any(sign in str(link) for sign in _SIGNS):
            return True
        link = link.__context__
    return not has_room(_ROOM_TO_WORK)


def has_room(size: int) -> bool:
    try:
        mmap.mmap(-1, size).close()
    except (OSError, MemoryError):
        return False
    return True
