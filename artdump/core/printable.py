"""Keeps text from a dump or a file name from acting on the terminal that shows it."""

import re
from collections.abc import Sequence
from itertools import repeat

# Where the decimal mark is a comma, a spreadsheet also starts a cell at a semicolon. It takes the
# full-width signs for the plain ones. A negative number is no formula.
FORMULA = '[ "]*[=+\\-@\uff1d\uff0b\uff0d\uff20]'
_FORMULA_START = re.compile(
    rf"(?:^|(?<=;))(?={FORMULA})(?!-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?$)", re.MULTILINE
)
_LIKE_A_GUARD = re.compile(rf"(?:^|(?<=;))'(?={FORMULA})", re.MULTILINE)
ESCAPE = r"\\(?:[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8})"
"""As `printable` writes them."""


def printable(text: str) -> str:
    """Control and other invisible characters become escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def spreadsheet_lines(texts: Sequence[str], is_reversible: bool = False) -> str:
    """Cells for CSV, a line each: printable, and nothing that a spreadsheet would run as a formula.

    If they must be reversible, what only looks like an escape or a guard is escaped in turn.
    """
    characters = set("".join(texts))
    if is_reversible and "\\" in characters:
        texts = [re.sub(f"(?={ESCAPE})\\\\", r"\\x5c", each) for each in texts]
    escapes = {ord(each): printable(each) for each in characters if not each.isprintable()}
    lines = "\n".join(map(str.translate, texts, repeat(escapes)) if escapes else texts)
    return _FORMULA_START.sub(
        "'", _LIKE_A_GUARD.sub(r"\\x27", lines) if is_reversible and "'" in characters else lines
    )


def well_formed(text: str) -> str:
    """A file name that is not valid Unicode, made fit to store and print."""
    return text.encode(errors="replace").decode()
