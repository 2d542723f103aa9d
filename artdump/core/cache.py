"""Computes each thing once, however many threads ask for it at the same time."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Generic, TypeVar

T = TypeVar("T")

# What `path`, `show`, `leaks` and `duplicates` need between them, and one to spare.
_MOST_LARGE_ITEMS = 8


@dataclass
class _Entry:
    is_large: bool
    lock: Lock = field(default_factory=Lock)
    is_done: bool = False
    value: Any = None


class Cache:
    """Has a lock for each key. Only items as large as the heap's own tables are ever evicted."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        """The one that was asked for last comes last."""
        self._lock = Lock()

    def get(self, key: Hashable, compute: Callable[[], T], *, is_large: bool = False) -> T:
        with self._lock:
            entry = self._entries[key] = self._entries.pop(key, _Entry(is_large))
            for oldest in [each for each, one in self._entries.items() if one.is_large][:-_MOST_LARGE_ITEMS]:
                del self._entries[oldest]
        with entry.lock:
            if not entry.is_done:
                entry.value, entry.is_done = compute(), True
        value: T = entry.value
        return value

    def __contains__(self, key: Hashable) -> bool:
        """Whether it can be had without waiting."""
        entry = self._entries.get(key)
        return entry is not None and entry.is_done

    def clear(self) -> None:
        self._entries = {}


class once(Generic[T]):
    """For the parts of one item. `cached_property` locks all instances in Python 3.11, and none from 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, _owner: Any = None) -> T:
        if instance is None:
            # As `help` and `inspect` ask.
            return self  # type: ignore[return-value]
        known, name = vars(instance), self._compute.__name__
        with known.setdefault(f"{name} lock", Lock()):
            if name not in known:
                known[name] = self._compute(instance)
        value: T = known[name]
        return value

    @staticmethod
    def has_begun(instance: Any, name: str) -> bool:
        return f"{name} lock" in vars(instance)
