"""Keeps text from a dump or a file name from acting on the terminal that shows it."""

import re
from collections.abc import Sequence
from itertools import repeat

# Where the decimal mark is a comma, a spreadsheet also starts a cell at a semicolon. It takes the
# full-width signs for the plain ones. A negative number is no formula.
_FORMULA_START = re.compile(
    r'(?:^|(?<=;))(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])(?!-[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?$)',
    re.MULTILINE,
)


def printable(text: str) -> str:
    """Control and other invisible characters become escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def spreadsheet_lines(texts: Sequence[str]) -> str:
    """Cells for CSV, a line each: printable, and nothing that a spreadsheet would run as a formula."""
    escapes = {ord(each): printable(each) for each in set("".join(texts)) if not each.isprintable()}
    return _FORMULA_START.sub(
        "'", "\n".join(map(str.translate, texts, repeat(escapes)) if escapes else texts)
    )


def well_formed(text: str) -> str:
    """A file name that is not valid Unicode, made fit to store and print."""
    return text.encode(errors="replace").decode()
