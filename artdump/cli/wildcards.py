"""Expands paths as a POSIX shell would have, for the Windows shells that do not."""

import glob
import os
import sys
from typing import Any

import click

SHELL_EXPANDS = sys.platform != "win32"


def expanded(_context: click.Context, argument: click.Parameter, value: Any) -> Any:
    """click's own expansion would also rewrite a class `Outer$Path`, or `LIKE '%temp%'` in a query."""
    if SHELL_EXPANDS or value is None:
        return value
    if not isinstance(value, str):
        return tuple(path for pattern in value for path in _matches(pattern))
    first, *others = _matches(value)
    if others:
        raise click.BadParameter(f"{value} matches {len(others) + 1} files. Name one.", param=argument)
    return first


def _matches(pattern: str) -> list[str]:
    if os.path.lexists(pattern):
        return [pattern]
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    # Brackets are plain characters there.
    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207
