"""Keeps text from a dump or a file name from acting on the terminal that shows it."""


def printable(text: str) -> str:
    """Control and other invisible characters become escapes, such as `\\x1b`."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def well_formed(text: str) -> str:
    """A file name that is not valid Unicode, made fit to store and print."""
    return text.encode(errors="replace").decode()
