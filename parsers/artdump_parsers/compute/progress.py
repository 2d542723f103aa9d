"""Lets long work say how far it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

COMPILING = "Compiling (first run only)"

Advance = Callable[[int], object]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(_label: str, _total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _amount: None)


# One for the process rather than a context variable, since worker threads report too.
_listener: Listener = _silent


def stage(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Brackets a stretch of work. Call what it yields with each amount done."""
    return _listener(label, total)


def listener() -> Listener:
    """For one that adds to it."""
    return _listener


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    global _listener
    previous, _listener = _listener, listener
    try:
        yield
    finally:
        _listener = previous
