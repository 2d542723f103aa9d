"""The field paths that hold the heap."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.objects import reachability
from artdump.analyses.parameters import Retain
from artdump.retention.levels import level_named
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


@analysis(
    Schema(
        "owners",
        {
            "path": Unit.PATH,
            "retained_bytes": Unit.BYTES,
            "native_bytes": Unit.BYTES,
            "instances": Unit.COUNT,
            "class": Unit.TEXT,
            "mixed": Unit.BOOLEAN,
            "shared_by": Unit.TEXT,
            "steps": Unit.TEXT,
            "id": Unit.ID,
            "total_bytes": Unit.BYTES,
        },
    ),
    Schema(
        "owner_tree",
        {
            "node": Unit.NUMBER,
            "parent": Unit.NUMBER,
            "step": Unit.TEXT,
            "retained_bytes": Unit.BYTES,
            "native_bytes": Unit.BYTES,
            "instances": Unit.COUNT,
            "class": Unit.TEXT,
            "id": Unit.ID,
        },
        arguments={"tree": True},
    ),
    *reachability.tables,
    command=Command(
        "The field paths that hold the heap.", ["app.hprof", "app.hprof --mapping mapping.txt --limit 50"]
    ),
    on_page={"tree": True},
)
def owners(
    session: "Session",
    *,
    retain: Retain = "soft",
    tree: Annotated[bool, Option("Add the table of every path.", is_offered=False)] = False,
) -> "Result":
    """Rank the field paths that hold the heap. What several paths hold is shown as shared by them."""
    from artdump.retention.owners.tables import owners_table, tree_table

    found = session.android.owners(level_named(retain))
    tables = {"owners": owners_table(found), **({"owner_tree": tree_table(found)} if tree else {})}
    return session.result(tables | dict(reachability(session)), found.notices, "owners")
