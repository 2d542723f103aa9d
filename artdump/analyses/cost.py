"""The flags field under other layouts, and changes of the user's own."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.census import PRICE_COLUMNS, overhead, summary
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


@analysis(
    *summary.tables,
    *overhead.tables,
    Schema(
        "layouts",
        {"layout": Unit.TEXT, "class_struct_bytes": Unit.BYTES, "in_use": Unit.BOOLEAN, **PRICE_COLUMNS},
    ),
    Schema("change", {"space": Unit.TEXT, "kind": Unit.TEXT, "objects": Unit.COUNT, **PRICE_COLUMNS}),
    command=Command(
        "Price the flags field under other layouts, or a change of yours.",
        ["system/framework/arm64", "app.hprof --class-bytes 8", "app.hprof --header-bytes -4"],
    ),
)
def cost(
    session: "Session",
    *,
    class_bytes: Annotated[int, Option("Add N bytes to mirror::Class; negative to remove.")] = 0,
    header_bytes: Annotated[int, Option("Add N bytes to every object's header; negative to remove.")] = 0,
) -> "Result":
    """Say what the flags field would cost this heap under each of ART's class layouts, or what a larger
    or smaller mirror::Class or object header would.
    """
    from artdump.flags.what_if_tables import change_table, layouts_table, what_if_notices

    tables = {
        **summary(session),
        **overhead(session),
        "layouts": layouts_table(session.flagged),
        "change": change_table(session.flagged, class_bytes, header_bytes),
    }
    notices = what_if_notices(session.heap, header_bytes)
    return session.result(tables, notices, "change" if class_bytes or header_bytes else "layouts")
