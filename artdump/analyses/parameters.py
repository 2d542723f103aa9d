"""Parameters that mean the same in several analyses."""

from typing import Annotated

from artdump.collector.choices import COLLECTOR_NAMES, EXTENT_NAMES
from artdump.retention.levels import LEVEL_NAMES
from artdump.session.analysis import Option
from artdump_parsers.model.spaces import SPACE_NAMES

WHAT = Option(
    "An object's id such as 0x12c00000, a class, or a path as `owners` prints it.", is_argument=True
)
Retain = Annotated[str, Option("The weakest references that still hold an object.", LEVEL_NAMES)]
Like = Annotated[
    str | None, Option("Use that tool's objects, edges and sizes, to reconcile with it.", ["ahat"])
]
InSpace = Annotated[str | None, Option("Only objects in this space.", SPACE_NAMES)]
KindsIn = Annotated[str | None, Option("Count the kinds of object in this space alone.", SPACE_NAMES)]
Values = Annotated[
    bool, Option("Include text from the heap, such as strings and threads' names, which may be private.")
]
Limit = Annotated[int | None, Option("At most this many rows. A command sets it from --limit.", least=0)]
Collector = Annotated[
    str | None,
    Option(
        "Mark-sweep, concurrent copying or mark-compact. By default, the one that ran this heap.",
        COLLECTOR_NAMES,
    ),
]
Collection = Annotated[
    str | None,
    Option(
        "What to replay: full (the default) skips images, and under cc and cmc the zygote; partial always"
        " skips both; everything (the default for ART images) skips nothing.",
        EXTENT_NAMES,
    ),
]
ClearSoft = Annotated[
    bool | None,
    Option(
        "Clear soft references, or keep their referents. By default, only cms clears them.",
        flag="--clear-soft/--keep-soft",
    ),
]
