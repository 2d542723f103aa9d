"""The field paths that hold the heap."""

from typing import TYPE_CHECKING

from artdump.analyses.objects import reachability
from artdump.analyses.parameters import Retain
from artdump.retention.levels import level_named
from artdump.session.analysis import Command, analysis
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
        },
    ),
    *reachability.tables,
    command=Command(
        "The field paths that hold the heap.", ["app.hprof", "app.hprof --mapping mapping.txt --limit 50"]
    ),
    on_page={},
)
def owners(session: "Session", *, retain: Retain = "soft") -> "Result":
    """Rank the field paths that hold the heap. What several paths hold is shown as shared by them."""
    from artdump.retention.owners.tables import owners_table

    tree = session.android.owners(level_named(retain))
    return session.result({"owners": owners_table(tree), **reachability(session)}, tree.notices, "owners")
