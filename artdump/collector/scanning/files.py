"""Finds a scanner by its name, or in a user's Python file."""

import os
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from artdump.collector.scanning.scanner import Scanner
from artdump.collector.scanning.shipped import SHIPPED
from artdump_parsers.errors import UsageError

ScannerSource = Scanner | str | os.PathLike[str]


OWN_NAMES = ("before", "after")
"""These stand for the scanners of whichever collector is replayed."""


def find_scanner(source: ScannerSource) -> Scanner | str:
    """One of OWN_NAMES stays a name."""
    if isinstance(source, Scanner) or source in OWN_NAMES:
        return source
    if isinstance(source, str) and source in SHIPPED:
        return SHIPPED[source]
    # Only what is plainly meant as Python is run.
    if not isinstance(source, str | os.PathLike) or Path(source).suffix != ".py":
        names = ", ".join([*OWN_NAMES, *SHIPPED])
        raise UsageError(f"there is no scanner {source!r}; choose from {names}, or a .py file.")
    return _run(Path(source))


def one_line(error: BaseException) -> str:
    text = " ".join(str(error.msg if isinstance(error, SyntaxError) else error).split()).rstrip(".?")
    return f"{text}." if isinstance(error, UsageError) else f"{type(error).__name__}: {text}."


def _run(path: Path) -> Scanner:
    if not path.is_file():
        raise UsageError(f"{path}: there is no such scanner file.")
    try:
        # What the file prints must not end up in the JSON.
        with redirect_stdout(sys.stderr):
            scanner = runpy.run_path(str(path)).get("scanner")
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise UsageError(f"{path}{f', line {line}' if line else ''}: {one_line(error)}") from error
    if not isinstance(scanner, Scanner):
        raise UsageError(f"{path}: it must set `scanner` to a Scanner, such as AFTER.scanning(...).")
    is_unnamed = scanner._parent is not None and scanner.name == scanner._parent.name
    return scanner.named(path.stem) if is_unnamed else scanner
