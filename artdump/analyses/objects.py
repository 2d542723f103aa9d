"""Objects by what they retain, and by how strongly they are held."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.parameters import WHAT, InSpace, Like, Limit, Retain
from artdump.retention.levels import LEVEL_NAMES, level_named
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit
from artdump_parsers.errors import UsageError
from artdump_parsers.model.spaces import Space

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


RETAINED_COLUMNS = {"retained_bytes": Unit.BYTES, "retained_native_bytes": Unit.BYTES}
OBJECT_COLUMNS = {
    "id": Unit.ID,
    "class": Unit.TEXT,
    "represents": Unit.TEXT,
    "space": Unit.TEXT,
    "reachability": Unit.TEXT,
    "shallow_bytes": Unit.BYTES,
    "native_bytes": Unit.BYTES,
    "dominator": Unit.ID,
    **RETAINED_COLUMNS,
}
_CLASS_NAME = Option(
    "Only this class and its subclasses: a full or simple name, or a pattern with *.",
    metavar="NAME",
    flag="--class",
)


@analysis(
    Schema(
        "reachability",
        {
            "reachability": Unit.TEXT,
            "objects": Unit.COUNT,
            "bytes": Unit.BYTES,
            "native_bytes": Unit.BYTES,
            "size_model": Unit.TEXT,
        },
    )
)
def reachability(session: "Session", *, like: Like = None) -> "Result":
    """Objects, Java bytes and native bytes by how strongly they are held. They add up to the heap."""
    from artdump.core.frames import text_column
    from artdump.retention.object_tables import reachability_table

    table = reachability_table(session.android.any_retention(bool(like)))
    model = text_column([like or session.heap.sizes.model] * len(table))
    return session.result({"reachability": table.assign(size_model=model)})


_by_reachability = reachability


@analysis(
    Schema("objects", OBJECT_COLUMNS),
    Schema(
        "details",
        {"text": Unit.TEXT, "owner": Unit.PATH},
        arguments={"details": True},
    ),
    *reachability.tables,
    command=Command(
        "The objects that retain the most.",
        [
            "app.hprof",
            "app.hprof --class Bitmap --space app",
            "app.hprof --under App.CACHE",
            "app.hprof --like ahat --format csv -o objects.csv",
        ],
    ),
)
def objects(
    session: "Session",
    what: Annotated[str | int | None, WHAT] = None,
    *,
    under: Annotated[
        str | int | None,
        Option(
            "Only what this object dominates directly: an id, a path, or root for the top.", metavar="WHAT"
        ),
    ] = None,
    limit: Limit = None,
    class_name: Annotated[str | None, _CLASS_NAME] = None,
    space: InSpace = None,
    reachability: Annotated[
        str | None, Option("Only objects that are held this strongly.", LEVEL_NAMES)
    ] = None,
    retain: Retain = "soft",
    like: Like = None,
    details: Annotated[bool, Option("Add each one's value and owner.", is_offered=False)] = False,
) -> "Result":
    """List objects by their retained size: the bytes that would be freed with them. WHAT is an id, a class or
    an owner's path. In a list of the largest, a chain of nodes is one row.
    """
    from artdump.android.inspection import details_table
    from artdump.android.selection import largest_named, objects_named
    from artdump.core.batches import ROOT_DOMINATOR
    from artdump.heap.selection import classes_named
    from artdump.retention.object_tables import Filter, objects_table
    from artdump_parsers.compute.columns import NULL

    if like and not (what is under is None):
        raise UsageError("--like ahat has other objects than a path leads to. Give --class instead.")
    wanted = Filter(
        among=None if what is None else objects_named(session.android, what),
        under=None
        if under is None
        else NULL
        if under == ROOT_DOMINATOR
        else largest_named(session.android, under)[0],
        folds_chains=(limit is not None or under is not None) and not like and what is class_name is None,
        classes=None if class_name is None else classes_named(session.heap, class_name),
        space=None if space is None else Space[space.upper()],
        level=None if reachability is None else level_named(reachability),
    )
    table = objects_table(session.android.retention(level_named(retain), bool(like)), wanted, limit)
    more = {"details": details_table(session.android, table.id)} if details else {}
    return session.result(
        {"objects": table, **more, **_by_reachability(session, like=like)}, main_table="objects"
    )
