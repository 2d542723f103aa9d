"""Identifies everything that a kernel's machine code depends on.

That is more than its own source: imported constants, helpers, and the order of named tuples' fields.
"""

import hashlib
from collections.abc import Callable, Iterator
from enum import EnumMeta
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

Function = Callable[..., Any]


def helpers_of(function: Function) -> list[Function]:
    """The helpers that the function calls, directly or not."""
    found = [function]
    for caller in found:
        for _, value in _globals_used(caller):
            if getattr(value, "is_kernel_helper", False) and value not in found:
                found.append(value)
    return found[1:]


def fingerprint(function: Function) -> str:
    parts: list[object] = []
    for each in (function, *helpers_of(function)):
        parts += [_describe(each.__code__), [_describe(hint) for hint in each.__annotations__.values()]]
        parts += [_describe(cell.cell_contents) for cell in each.__closure__ or ()]
        parts += [(name, _describe(value)) for name, value in _globals_used(each)]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def numba_version() -> str:
    """Some text that holds it. Importing Numba, or even importlib.metadata, would slow every run."""
    try:
        return (
            Path(str(getattr(find_spec("numba"), "origin", ""))).with_name("_version.py").read_text("utf-8")
        )
    except (OSError, ValueError):
        from importlib.metadata import version

        return version("numba")


def _globals_used(function: Function) -> Iterator[tuple[str, Any]]:
    names = function.__code__.co_names
    for name in names:
        if name in function.__globals__:
            value = function.__globals__[name]
            yield name, value
            if isinstance(value, ModuleType):
                yield from ((member, vars(value)[member]) for member in names if member in vars(value))


def _describe(value: Any) -> object:
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [_describe(constant) for constant in value.co_consts]
    if isinstance(value, EnumMeta):
        return repr(list(value))
    if isinstance(value, type) and hasattr(value, "_fields"):
        return [(name, _describe(hint)) for name, hint in value.__annotations__.items()]
    if callable(value) or isinstance(value, ModuleType):
        return getattr(value, "__name__", None)
    return value.tolist() if hasattr(value, "tolist") else repr(value)
