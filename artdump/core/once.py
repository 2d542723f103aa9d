"""A cached property for what several threads may ask for at the same time."""

from collections.abc import Callable
from threading import Lock
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class once(Generic[T]):
    """`cached_property` has one lock for all instances in Python 3.11, and none from 3.12."""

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
