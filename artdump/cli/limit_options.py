"""The flags that raise the limits on an input."""

import re
from typing import Any

import click

from artdump import Limits

_SIZE = re.compile(r"(\d{1,20}(?:\.\d+)?) ?(?:([KMGT])i?)?B?", re.IGNORECASE | re.ASCII)
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}
_DEFAULTS = Limits()


def _bytes_in(text: Any) -> int:
    match = _SIZE.fullmatch(str(text))
    size = int(float(match[1]) * _UNITS[(match[2] or "").upper()]) if match else 0
    if size < 1:
        raise ValueError(f"{text!r} is not a size such as 500M or 64G.")
    return size


def _count_option(flag: str, default: int, what: str) -> Any:
    text = f"Refuse {what}. By default, {default:,}."
    return click.option(flag, type=click.IntRange(min=1), default=default, metavar="N", help=text)


LIMIT_OPTIONS = (
    click.option(
        "--max-unpacked",
        type=_bytes_in,
        default=_DEFAULTS.max_unpacked,
        metavar="SIZE",
        help=f"Refuse a file that unpacks to more. By default, {_DEFAULTS.max_unpacked >> 30}G.",
    ),
    _count_option("--max-objects", _DEFAULTS.max_objects, "more objects"),
    _count_option("--max-depth", _DEFAULTS.max_depth, "a deeper class hierarchy"),
    _count_option("--max-name-length", _DEFAULTS.max_name_length, "longer names"),
)
