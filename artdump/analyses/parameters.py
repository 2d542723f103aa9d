"""Parameters that mean the same in several analyses."""

from typing import Annotated

from artdump.collector.choices import EXTENT_NAMES
from artdump.retention.levels import LEVEL_NAMES
from artdump.session.analysis import Option
from artdump_parsers.model.spaces import SPACE_NAMES

Retain = Annotated[str, Option("The weakest references that still hold an object.", LEVEL_NAMES)]
Like = Annotated[
    str | None, Option("Use that tool's objects, edges and sizes, to reconcile with it.", ["ahat"])
]
InSpace = Annotated[str | None, Option("Only objects in this space.", SPACE_NAMES)]
Values = Annotated[bool, Option("Include strings' contents, which may be private.")]
Limit = Annotated[int | None, Option("At most this many rows. A command sets it from --limit.", least=0)]
Collection = Annotated[
    str | None,
    Option(
        "What to replay: full (the default) skips the boot image, partial skips the zygote too,"
        " everything (the default for ART images) skips nothing.",
        EXTENT_NAMES,
    ),
]
ClearSoft = Annotated[bool, Option("Clear soft references, rather than keep their referents.")]
