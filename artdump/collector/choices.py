"""What a user chooses for a replay. The command line lists these before it has imported NumPy."""

from enum import Enum

from artdump.core.arguments import one_of


class Extent(Enum):
    FULL = "full"
    PARTIAL = "partial"
    EVERYTHING = "everything"


class Build(Enum):
    RELEASE = "release"
    DEBUG = "debug"
    NO_INLINE = "no-inline"


EXTENT_NAMES = tuple(each.value for each in Extent)
BUILD_NAMES = tuple(each.value for each in Build)


def extent_named(name: str) -> Extent:
    return list(Extent)[one_of("collection", name, EXTENT_NAMES)]
