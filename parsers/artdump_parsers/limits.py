"""How much an input may ask of us. Parsers call the checks; the caller of a parser sets the limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields
from numbers import Integral

from artdump_parsers.errors import AnyPath, InputError, UsageError


@dataclass(frozen=True, kw_only=True)
class Limits:
    """An input that is past one of these is refused. The defaults are far above any real Android heap.

    Attributes:
        max_unpacked: Bytes that one compressed file, archive or pipe may put into scratch space.
        max_objects: Object records in one heap.
        max_depth: Superclasses above one class.
        max_name_length: Bytes in the name of a class or a field.
    """

    max_unpacked: int = 32 << 30
    max_objects: int = 500_000_000
    max_depth: int = 1_000
    max_name_length: int = 4_096

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, Integral) or int(value) < 1:
                raise UsageError(f"{field.name} must be a whole number from 1 up, not {value!r}.")


class LimitError(InputError):
    """An input is past a limit. Code that carries on after damage must let this through."""


_in_force = ContextVar("limits", default=Limits())  # noqa: B039


def in_force() -> Limits:
    """A new thread starts with the defaults, so check in the thread that was asked to read."""
    return _in_force.get()


@contextmanager
def applied(limits: Limits | None) -> Iterator[None]:
    """None keeps those in force."""
    if not isinstance(limits, Limits | None):
        raise UsageError(f"limits must be an artdump.Limits, not {limits!r}.")
    token = _in_force.set(limits or in_force())
    try:
        yield
    finally:
        _in_force.reset(token)


def check_unpacked(path: AnyPath, size: int) -> None:
    """`size` is what has been unpacked so far, or what a header says will be."""
    if size > (most := in_force().max_unpacked):
        raise _past(path, f"it unpacks to more than the limit of {most:,} bytes", "--max-unpacked")


def check_objects(path: AnyPath, count: int) -> None:
    """`count` is how many have been found so far."""
    if count > (most := in_force().max_objects):
        raise _past(path, f"it has more than the limit of {most:,} objects", "--max-objects")


def check_depth(path: AnyPath, deepest: int) -> None:
    if deepest > (most := in_force().max_depth):
        cause = f"a class in it has {deepest:,} superclasses, and the limit is {most:,}"
        raise _past(path, cause, "--max-depth")


def check_name_length(path: AnyPath, longest: int) -> None:
    if longest > (most := in_force().max_name_length):
        cause = f"a name in it is {longest:,} bytes long, and the limit is {most:,}"
        raise _past(path, cause, "--max-name-length")


def _past(path: AnyPath, cause: str, flag: str) -> LimitError:
    return LimitError(path, cause, f"If you trust the file, raise {flag}")
