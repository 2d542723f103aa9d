"""One object or one class, looked at closely."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.objects import OBJECT_COLUMNS
from artdump.analyses.parameters import Limit, Values
from artdump.retention.levels import LEVEL_NAMES, Level, level_named
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import warning

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


REFERENCE_COLUMNS = {
    "id": Unit.ID,
    "class": Unit.TEXT,
    "represents": Unit.TEXT,
    "reference": Unit.TEXT,
    "declared_in": Unit.TEXT,
}
ROOT_COLUMNS = {"root": Unit.TEXT, "thread": Unit.TEXT}
CUT_COLUMNS = {
    **REFERENCE_COLUMNS,
    "target": Unit.ID,
    "target_class": Unit.TEXT,
    **ROOT_COLUMNS,
    "via": Unit.PATH,
}

_MOST_ELEMENTS_UNASKED = 1 << 24
_NO_CUT = warning("no_cut", "no cut frees an object in an image, which never dies")
_NO_VALUES = warning(
    "no_contents", "a heap graph has no primitive fields, array contents or text", "an HPROF dump has them"
)


@analysis(
    Schema(
        "paths",
        {
            "path": Unit.NUMBER,
            "instances": Unit.COUNT,
            "shallow_bytes": Unit.BYTES,
            "reachability": Unit.TEXT,
            "owner": Unit.PATH,
            "id": Unit.ID,
            "class": Unit.TEXT,
            "length": Unit.COUNT,
            **ROOT_COLUMNS,
        },
    ),
    Schema("steps", {"path": Unit.NUMBER, "step": Unit.NUMBER, **REFERENCE_COLUMNS}),
    Schema("class_objects", {"id": Unit.ID, "represents": Unit.TEXT}),
    Schema("cuts", CUT_COLUMNS),
    command=Command(
        "Why an object, or a class's instances, are alive.",
        ["app.hprof 0x12c00000", "app.hprof MainActivity --all"],
    ),
)
def path(
    session: "Session",
    what: Annotated[str | int, Option("An object's id, or a class.")],
    *,
    all: Annotated[bool, Option("Also list a smallest set of references that must all be cut.")] = False,
    retain: Annotated[str, Option("The weakest references that --all has to cut.", LEVEL_NAMES)] = "strong",
    values: Values = False,
) -> "Result":
    """Show the shortest strong path from a root to WHAT: an object's id, or a class, whose instances are
    grouped by path. For an object that has no strong path, the strongest is shown.
    """
    from artdump.heap.selection import classes_named, objects_named
    from artdump.retention.path_tables import class_objects_table, cuts_table, find_cut, path_tables

    targets = objects_named(session.heap, what)
    writer, notices = session.android.writer(Level.PHANTOM, values), []
    tables = path_tables(writer, session.android.shortest_paths(Level.PHANTOM), targets)
    if not len(targets):
        tables["class_objects"] = class_objects_table(session.heap, classes_named(session.heap, str(what)))
    if all:
        cut = find_cut(writer, level_named(retain), targets)
        tables["cuts"] = cuts_table(writer, cut)
        notices += [] if cut else [_NO_CUT]
    return session.result(tables, notices, "steps")


@analysis(
    Schema("object", {**OBJECT_COLUMNS, "length": Unit.COUNT, "roots": Unit.TEXT, "text": Unit.TEXT}),
    Schema(
        "fields",
        {
            "name": Unit.TEXT,
            "declared_in": Unit.TEXT,
            "type": Unit.TEXT,
            "value": Unit.TEXT,
            "class": Unit.TEXT,
            "represents": Unit.TEXT,
            "text": Unit.TEXT,
        },
    ),
    Schema("referrers", {**REFERENCE_COLUMNS, "reachability": Unit.TEXT}),
    Schema("stack", {"class": Unit.TEXT, "method": Unit.TEXT, "file": Unit.TEXT, "line": Unit.NUMBER}),
    command=Command("One object's fields, referrers and allocation stack.", ["app.hprof 0x12c00000"]),
    shows_values=True,
)
def show(
    session: "Session", id: Annotated[str | int, Option("Such as 0x12c00000.")], *, limit: Limit = None
) -> "Result":
    """Show one object: its fields, statics or elements, its text if it is a string, who refers to it, and
    where it was allocated if the dump says. Strings may hold private data.
    """
    from artdump.heap.renaming import clear_frame
    from artdump.heap.selection import object_with_id
    from artdump.retention.inspection import fields_table, object_table, referrers_table, stack_table

    heap, android = session.heap, session.android
    index = object_with_id(heap, id)
    if limit is None and (length := heap.objects.lengths[index]) > _MOST_ELEMENTS_UNASKED:
        raise UsageError(
            f"{id} has {length:,} elements, which may not fit in memory as text. Give --limit N."
        )
    writer = android.writer(Level.SOFT)
    frames = [clear_frame(each, session.mapping) for each in heap.snapshot.contents.allocation_stack(index)]
    tables = {
        "object": object_table(android.retention(Level.SOFT), android.values, index),
        "fields": fields_table(writer, android.values, index, limit),
        "referrers": referrers_table(writer, index, limit),
        "stack": stack_table(frames),
    }
    return session.result(tables, [] if heap.origin.has_values else [_NO_VALUES], "fields")


@analysis(
    Schema("instances", {"id": Unit.ID, "class": Unit.TEXT, "space": Unit.TEXT, "shallow_bytes": Unit.BYTES})
)
def instances(
    session: "Session",
    class_name: Annotated[str, Option("A full or simple name, or a pattern with *.")],
    *,
    values: Values = False,
) -> "Result":
    """A class's instances, garbage included. Each field adds a column to those declared."""
    from artdump.heap.selection import classes_named
    from artdump.retention.inspection import instances_table

    wanted = classes_named(session.heap, class_name)
    return session.result(
        {"instances": instances_table(session.heap, session.android.values, wanted, values)}
    )
