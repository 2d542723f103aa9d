"""What a user chooses for a replay. The command line lists these before it has imported NumPy."""

from enum import Enum
from typing import NamedTuple

from artdump.core.arguments import one_of


class Collector(Enum):
    CMS = "cms"
    CC = "cc"
    CMC = "cmc"

    @property
    def title(self) -> str:
        return {"cms": "mark-sweep", "cc": "concurrent copying", "cmc": "mark-compact"}[self.value]


class Extent(Enum):
    FULL = "full"
    PARTIAL = "partial"
    EVERYTHING = "everything"


class Build(Enum):
    RELEASE = "release"
    DEBUG = "debug"
    NO_INLINE = "no-inline"


COLLECTOR_NAMES = tuple(each.value for each in Collector)
EXTENT_NAMES = tuple(each.value for each in Extent)
BUILD_NAMES = tuple(each.value for each in Build)


class Request(NamedTuple):
    """What to replay. None leaves a choice to the input."""

    collector: Collector | None = None
    extent: Extent | None = None
    clear_soft: bool | None = None

    @classmethod
    def of(cls, collector: str | None, collection: str | None, clear_soft: bool | None) -> "Request":
        return cls(
            None if collector is None else list(Collector)[one_of("collector", collector, COLLECTOR_NAMES)],
            None if collection is None else list(Extent)[one_of("collection", collection, EXTENT_NAMES)],
            None if clear_soft is None else bool(clear_soft),
        )
