"""Checks the library's arguments, which may come out of a DataFrame as floats or NumPy numbers."""

import os
from collections.abc import Iterable, Sequence
from numbers import Real

from artdump_parsers.errors import AnyPath, UsageError


def whole_number(name: str, value: object, least: int | None = None) -> int | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not float(value).is_integer():
        raise UsageError(f"{name} must be a whole number, not {value!r}.")
    number = int(float(value))
    if least is not None and number < least:
        raise UsageError(f"{name} must be at least {least}, not {number}.")
    return number


def path_list(given: AnyPath | Iterable[AnyPath] | None) -> list[str]:
    return [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given or ())]


def one_of(name: str, value: object, choices: Sequence[str]) -> int:
    """The value's place among the choices."""
    if value not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}; not {value!r}.")
    return choices.index(value)
