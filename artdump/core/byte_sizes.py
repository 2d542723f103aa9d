"""Sizes as users type them, in a flag or in a budget."""

import re

_SIZE = re.compile(r"\s*(\d{1,20}(?:\.\d+)?)\s*(?:([KMGT])(i?B|i)?|B)?\s*", re.IGNORECASE)


def parse_size(text: str) -> int | None:
    """MB is 10^6 bytes. MiB is 2^20, and so is a bare M, as in `java -Xmx`. None if it is no size."""
    match = _SIZE.fullmatch(text)
    if match is None:
        return None
    number, prefix, ending = match.groups(default="")
    base = 1000 if ending.upper() == "B" else 1024
    unit: int = base ** (1 + "KMGT".index(prefix.upper())) if prefix else 1
    return round(float(number) * unit)
