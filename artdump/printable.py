"""Keeps text from a dump or a file name from acting on the terminal that shows it."""

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """Control and other invisible characters become escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def spreadsheet_text(cell: object) -> str:
    """A cell for CSV: printable, and nothing that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return str(cell)
    text = printable(cell)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def well_formed(text: str) -> str:
    """A file name that is not valid Unicode, made fit to store and print."""
    return text.encode(errors="replace").decode()
