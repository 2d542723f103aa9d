"""Ends a command with a line of its own, just before Linux would kill it for its memory.

Linux grants any amount, and kills a process only when the pages are touched, so no allocation fails first.
"""

import time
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
_CONTROL_GROUPS = {
    "": ("", "memory.max", ("anon", "shmem")),
    "memory": ("memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
}
"""By controller, for version 2 and version 1: the folder, the limit's file, and what cannot be reclaimed."""


class _Group(NamedTuple):
    limit: int
    statistics: Path
    counted: tuple[str, ...]


def watch_memory(give_up: Callable[[], None], root: Path = Path("/")) -> None:
    def watch() -> None:
        with suppress(OSError, ValueError, KeyError):
            total = _numbers(root / "proc/meminfo")["MemTotal:"] << 10
            groups = [each for each in _groups(root) if each.limit < total]
            margin = min(_MARGIN, min([total, *(each.limit for each in groups)]) // _PARTS_OF_A_SMALL_LIMIT)
            while (room := _room(root, groups)) > margin or not _is_the_cause(root, margin):
                time.sleep(_SECONDS_BETWEEN_LOOKS * max(1, room // (_MARGINS_A_LOOK * _MARGIN)))
            give_up()

    Thread(target=watch, daemon=True).start()


def _room(root: Path, groups: list[_Group]) -> int:
    machine = _numbers(root / "proc/meminfo")
    rooms = [each.limit - sum(map(_numbers(each.statistics).__getitem__, each.counted)) for each in groups]
    return min([machine["MemAvailable:"] << 10, *rooms]) + (machine["SwapFree:"] << 10)


def _is_the_cause(root: Path, margin: int) -> bool:
    """Else it may be a worker's doing, whose end costs only its own dump."""
    return _numbers(root / "proc/self/status")["RssAnon:"] << 10 > _MARGINS_TO_BE_THE_CAUSE * margin


def _groups(root: Path) -> Iterator[_Group]:
    """This process's, and those around it. A container sees its own as the outermost."""
    for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
        _, controller, path = line.split(":", 2)
        if controller in _CONTROL_GROUPS:
            top, limit, counted = _CONTROL_GROUPS[controller]
            for each in (Path(path), *Path(path).parents):
                folder = root / "sys/fs/cgroup" / top / each.relative_to("/")
                with suppress(OSError, ValueError):
                    yield _Group(int((folder / limit).read_text("utf-8")), folder / "memory.stat", counted)


def _numbers(path: Path) -> dict[str, int]:
    lines = map(str.split, path.read_text("utf-8").splitlines())
    return {words[0]: int(words[1]) for words in lines if words[1:] and words[1].isdecimal()}
