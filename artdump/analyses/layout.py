"""The sizes and offsets of ART's types, in the runtime that wrote a heap."""

from typing import TYPE_CHECKING, Annotated

from artdump.session.analysis import Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.flags.type_tables import ReleaseNames
    from artdump.session.session import Session


@analysis(
    Schema(
        "releases",
        {
            "release": Unit.TEXT,
            "title": Unit.TEXT,
            "source": Unit.TEXT,
            "oldest_fit": Unit.TEXT,
            "pointer_size": Unit.BYTES,
            "pointer_source": Unit.TEXT,
        },
    ),
    Schema(
        "types",
        {
            "name": Unit.TEXT,
            "size": Unit.BYTES,
            "release": Unit.TEXT,
            "pointer_size": Unit.BYTES,
            "memory": Unit.TEXT,
            "ambiguous": Unit.BOOLEAN,
        },
    ),
    Schema(
        "fields",
        {
            "type": Unit.TEXT,
            "release": Unit.TEXT,
            "offset": Unit.BYTES,
            "size": Unit.BYTES,
            "kind": Unit.TEXT,
            "name": Unit.TEXT,
            "is_flags": Unit.BOOLEAN,
            "change": Unit.TEXT,
        },
    ),
)
def layout(
    session: "Session",
    type: Annotated[str | None, Option("Such as mirror::Class or class.")] = None,
    *,
    android: Annotated["ReleaseNames", Option("A release to set beside the heap's own.")] = None,
    pointer_size: Annotated[int | None, Option("Bytes in a native pointer.")] = None,
) -> "Result":
    """The size and members of one of ART's C++ types, or of all."""
    from artdump.flags.type_tables import heap_tables, layout_result

    # Any one file of a set shows the layout, whereas a cut dump may have lost the evidence.
    notices = [each.as_warning() if session.heap.origin.is_image else each for each in session.notices]
    return layout_result(heap_tables(session.flagged, type, android, pointer_size), notices)
