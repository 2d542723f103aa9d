"""The strengths of references."""

from enum import IntEnum


class Level(IntEnum):
    """How strongly a reference holds, or an object is held; the strongest first."""

    STRONG = 0
    SOFT = 1
    FINALIZER = 2
    WEAK = 3
    PHANTOM = 4
    UNREACHABLE = 5


LEVEL_NAMES = tuple(level.name.lower() for level in Level)


def level_named(name: str) -> Level:
    return Level[name.upper()]
