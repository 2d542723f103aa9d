"""The sizes of a core's first two cache levels."""

import re
from typing import NamedTuple

from artdump_parsers.errors import UsageError

_KIB = 1024
_UNITS = {"": 1, "K": _KIB, "M": _KIB**2}
_LEVEL = r"(\d{1,10})([KM]?):(\d{1,4})"
_SIZES = re.compile(rf"{_LEVEL},{_LEVEL}(?:,(\d{{1,4}}))?")
_LINE_BYTES = 64
_LINE_CHOICES = (16, 32, 64, 128, 256)
_MOST_BYTES = _KIB**3


class Caches(NamedTuple):
    name: str
    l1_bytes: int
    l1_ways: int
    l2_bytes: int
    l2_ways: int
    line_bytes: int = _LINE_BYTES


# The Cortex-A55 and Cortex-A76 of the RK3588, from rk3588-base.dtsi in Linux.
PRESETS = {
    "small": Caches("small", 32 * _KIB, 4, 128 * _KIB, 4),
    "big": Caches("big", 64 * _KIB, 4, 512 * _KIB, 8),
}


def caches_named(name: str) -> Caches:
    """A preset, or sizes and ways such as "32K:4,512K:8", with the line's bytes as an optional third part."""
    if name in PRESETS:
        return PRESETS[name]
    match = _SIZES.fullmatch(str(name).upper())
    if not match:
        raise UsageError(
            f"there is no cache {name!r}; choose small, big or none, or give sizes and ways as 32K:4,512K:8."
        )
    l1, l1_unit, l1_ways, l2, l2_unit, l2_ways, given_line = match.groups()
    first, second = (int(l1) * _UNITS[l1_unit], int(l1_ways)), (int(l2) * _UNITS[l2_unit], int(l2_ways))
    line = int(given_line or _LINE_BYTES)
    if line not in _LINE_CHOICES:
        raise UsageError(f"a cache line must have one of {_LINE_CHOICES} bytes, not {line}.")
    for size, ways in (first, second):
        if not ways or not 0 < size <= _MOST_BYTES or size % (ways * line):
            raise UsageError(
                f"in the cache {name!r}, each size must be a multiple of ways x {line}, up to 1024M."
            )
    return Caches(name, *first, *second, line)
