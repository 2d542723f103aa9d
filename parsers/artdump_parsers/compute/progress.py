"""Lets long work say how far it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

COMPILING = "Compiling (first run only)"

Advance = Callable[[int], object]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(_label: str, _total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _amount: None)


_listener = ContextVar[Listener]("listener", default=_silent)


def stage(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Brackets a stretch of work. Call what it yields with each amount done."""
    return _listener.get()(label, total)


def listener() -> Listener:
    """For one that adds to it."""
    return _listener.get()


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    """Holds in this context, and in the threads that `compute.blocks` starts from it."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
