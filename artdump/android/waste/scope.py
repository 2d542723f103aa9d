"""Which objects can be waste: those that are held, in the space that was asked for."""

from collections.abc import Callable
from typing import TypeVar

from artdump.android.heap import AndroidHeap
from artdump.retention.levels import Level
from artdump_parsers.compute.columns import Bools
from artdump_parsers.model.spaces import Space

T = TypeVar("T")


def wanted_objects(android: AndroidHeap, space: Space | None) -> Bools:
    is_held: Bools = android.any_retention(like_ahat=False).levels <= Level.SOFT.value
    return is_held if space is None else is_held & (android.heap.objects.spaces == space)


def found_once(android: AndroidHeap, space: Space | None, find: Callable[[AndroidHeap, Bools], T]) -> T:
    """The page asks for the app's space and for all, which on a JVM are the same."""
    if space is not None and android.heap.census.objects[:, space].sum() == len(android.heap.objects):
        space = None
    return android.cache.get((find, space), lambda: find(android, wanted_objects(android, space)))
