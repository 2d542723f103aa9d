"""Ends a command with a line of its own, just before Linux would kill it for its memory.

Linux grants any amount, and kills a process only when the pages are touched, so no allocation fails first.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

_SECONDS_BETWEEN_LOOKS = 0.01
# More than the cores can touch between two looks.
_MARGIN, _PARTS_OF_A_SMALL_LIMIT = 128 << 20, 16
_MARGINS_TO_BE_THE_CAUSE = 4
_MARGINS_A_LOOK = 2
_LOOKS_REMEMBERED = 200


class _Version(NamedTuple):
    """Of control groups."""

    folder: str
    limit: str
    swap_limit: str
    counted: tuple[str, ...]
    """What the kernel cannot reclaim."""


_BY_CONTROLLER = {
    "": _Version("", "memory.max", "memory.swap.max", ("anon", "shmem")),
    "memory": _Version(
        "memory", "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", ("total_rss", "total_shmem")
    ),
}


class _Group(NamedTuple):
    limit: int
    may_swap: bool
    statistics: Path
    counted: tuple[str, ...]


def watch_memory(give_up: Callable[[], None], root: Path = Path("/")) -> None:
    def watch() -> None:
        with suppress(OSError, ValueError, KeyError):
            total = _numbers(root / "proc/meminfo")["MemTotal:"] << 10
            groups = [each for each in _groups(root) if each.limit < total]
            limit = min([total, *(each.limit for each in groups)])
            margin, lately = (
                min(_MARGIN, limit // _PARTS_OF_A_SMALL_LIMIT),
                deque[int](maxlen=_LOOKS_REMEMBERED),
            )
            while True:
                lately.append(own := _numbers(root / "proc/self/status")["RssAnon:"] << 10)
                # Else another program is to blame, or a worker, whose end costs only its own dump.
                is_growing = own > max(_MARGINS_TO_BE_THE_CAUSE * margin, min(lately) + margin)
                if (room := _room(root, groups)) <= margin and (is_growing or 2 * own > limit):
                    return give_up()
                time.sleep(_SECONDS_BETWEEN_LOOKS * max(1, room // (_MARGINS_A_LOOK * _MARGIN)))

    Thread(target=watch, daemon=True).start()


def _room(root: Path, groups: list[_Group]) -> int:
    machine = _numbers(root / "proc/meminfo")
    swap = machine["SwapFree:"] << 10
    rooms = (
        each.limit + swap * each.may_swap - sum(map(_numbers(each.statistics).__getitem__, each.counted))
        for each in groups
    )
    return min([(machine["MemAvailable:"] << 10) + swap, *rooms])


def _groups(root: Path) -> Iterator[_Group]:
    """This process's, and those around it. A container sees its own as the outermost."""
    for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
        _, controller, path = line.split(":", 2)
        if version := _BY_CONTROLLER.get(controller):
            for each in (Path(path), *Path(path).parents):
                folder = root / "sys/fs/cgroup" / version.folder / each.relative_to("/")
                if limit := _number(folder / version.limit):
                    # Version 1 limits memory and swap together.
                    may_swap = _number(folder / version.swap_limit) != (limit if controller else 0)
                    yield _Group(limit, may_swap, folder / "memory.stat", version.counted)


def _number(path: Path) -> int | None:
    """None if there is no limit."""
    with suppress(OSError, ValueError):
        return int(path.read_text("utf-8"))
    return None


def _numbers(path: Path) -> dict[str, int]:
    lines = map(str.split, path.read_text("utf-8").splitlines())
    return {words[0]: int(words[1]) for words in lines if words[1:] and words[1].isdecimal()}
