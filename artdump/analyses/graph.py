"""The tables that are as long as the heap. They come in batches."""

from typing import TYPE_CHECKING

from artdump.analyses.objects import OBJECT_COLUMNS
from artdump.analyses.parameters import Retain
from artdump.retention.levels import level_named
from artdump.session.analysis import analysis
from artdump.session.schemas import Schema, Unit
from artdump_parsers.notices import warning

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


@analysis(
    Schema("objects", {"id": Unit.ID, "class": Unit.TEXT, "class_id": Unit.ID, **OBJECT_COLUMNS}),
    Schema(
        "references",
        {
            "holder": Unit.ID,
            "target": Unit.ID,
            "field": Unit.TEXT,
            "element": Unit.NUMBER,
            "declaring_class": Unit.TEXT,
            "strength": Unit.TEXT,
        },
    ),
    Schema("roots", {"id": Unit.ID, "kind": Unit.TEXT, "thread_serial": Unit.NUMBER, "frame": Unit.NUMBER}),
)
def graph(session: "Session", *, retain: Retain = "soft") -> "Result":
    """Every object in order of id, every reference between two objects, and every root."""
    from artdump.retention.graph_tables import object_batches, reference_batches, root_batches

    return session.result(
        {
            "objects": lambda: object_batches(session.android.retention(level_named(retain))),
            "references": lambda: reference_batches(session.android.view, session.android.names),
            "roots": lambda: root_batches(session.android.view),
        }
    )


@analysis(Schema("strings", {"id": Unit.ID, "value": Unit.TEXT}, is_private=True))
def strings(session: "Session") -> "Result":
    """Every string's contents."""
    from artdump.retention.graph_tables import string_batches

    origin, notices = session.heap.origin, []
    if not origin.has_values:
        notices.append(
            warning("no_contents", "this input holds no contents, so the table `strings` is empty")
        )
    elif origin.stripped_by:
        cause = f"the table `strings` has a null for each text that {origin.stripped_by} removed"
        notices.append(warning("contents_removed", cause))
    return session.result({"strings": lambda: string_batches(session.heap, session.android.values)}, notices)
