"""One object or one class, looked at closely."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.objects import OBJECT_COLUMNS, RETAINED_COLUMNS
from artdump.analyses.parameters import WHAT, Limit, Values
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
_TARGET_COLUMNS = {
    "value": Unit.TEXT,
    "class": Unit.TEXT,
    "represents": Unit.TEXT,
    "text": Unit.TEXT,
    "size": Unit.COUNT,
    **RETAINED_COLUMNS,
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
    what: Annotated[str | int, WHAT],
    *,
    all: Annotated[bool, Option("Also list a smallest set of references that must all be cut.")] = False,
    retain: Annotated[str, Option("The weakest references that --all has to cut.", LEVEL_NAMES)] = "strong",
    values: Values = False,
    limit: Annotated[int | None, Option("Name only this many paths.", least=0, is_offered=False)] = None,
) -> "Result":
    """Show the shortest strong path from a root to WHAT: an object's id, a class or an owner's path.
    Several objects are grouped by path. For an object that has no strong path, the strongest is shown.
    """
    from artdump.android.selection import objects_named
    from artdump.heap.selection import classes_named
    from artdump.retention.path_tables import class_objects_table, cuts_table, find_cut, path_tables

    targets = objects_named(session.android, what)
    writer, notices = session.android.writer(Level.PHANTOM, values), []
    tables = path_tables(
        writer, session.android.shortest_paths(session.android.retention(Level.PHANTOM)), targets, limit
    )
    if not len(targets):
        tables["class_objects"] = class_objects_table(session.heap, classes_named(session.heap, str(what)))
    if all:
        cut = find_cut(writer, level_named(retain), targets)
        tables["cuts"] = cuts_table(writer, cut)
        notices += [] if cut else [_NO_CUT]
    return session.result(tables, notices, "steps")


@analysis(
    Schema(
        "object",
        {
            **OBJECT_COLUMNS,
            "length": Unit.COUNT,
            "roots": Unit.TEXT,
            "text": Unit.TEXT,
            "owned_bytes": Unit.BYTES,
            "size": Unit.COUNT,
        },
    ),
    Schema(
        "fields",
        {
            "name": Unit.TEXT,
            "declared_in": Unit.TEXT,
            "type": Unit.TEXT,
            **_TARGET_COLUMNS,
        },
    ),
    Schema(
        "entries",
        {
            **{
                "key" if name == "value" else f"key_{name}": unit
                for name, unit in _TARGET_COLUMNS.items()
                if name != "size"
            },
            **_TARGET_COLUMNS,
        },
    ),
    Schema("referrers", {**REFERENCE_COLUMNS, "reachability": Unit.TEXT}),
    Schema("stack", {"class": Unit.TEXT, "method": Unit.TEXT, "file": Unit.TEXT, "line": Unit.NUMBER}),
    command=Command(
        "One object's fields, entries and referrers.", ["app.hprof 0x12c00000", "app.hprof App.CONFIG"]
    ),
)
def show(
    session: "Session",
    id: Annotated[str | int, WHAT],
    *,
    limit: Limit = None,
    values: Annotated[
        bool, Option("Show values, as by default, or only references.", flag="--values/--no-values")
    ] = True,
) -> "Result":
    """Show one object: its value, entries, fields, statics or elements, who refers to it, and where it was
    allocated if the dump says. ID may also be a class or an owner's path, for the largest of its objects.
    Values may be private.
    """
    from artdump.android.inspection import (
        entries_table,
        fields_table,
        object_table,
        referrers_table,
        stack_table,
        without_values,
    )
    from artdump.android.selection import largest_named
    from artdump.core.frames import nullable
    from artdump.heap.renaming import clear_frame

    heap, android = session.heap, session.android
    index, count = largest_named(android, id)
    if limit is None and (length := heap.objects.lengths[index]) > _MOST_ELEMENTS_UNASKED:
        raise UsageError(
            f"{id} has {length:,} elements, which may not fit in memory as text. Give --limit N."
        )
    writer = android.writer(Level.SOFT)
    frames = [clear_frame(each, session.mapping) for each in heap.snapshot.contents.allocation_stack(index)]
    entries, size = entries_table(android, index, limit)
    tables = {
        "object": object_table(android, index, limit).assign(size=nullable([size])),
        "fields": fields_table(android, writer, index, limit),
        "entries": entries,
        "referrers": referrers_table(writer, index, limit),
        "stack": stack_table(frames),
    }
    if not values:
        tables |= {name: without_values(tables[name]) for name in ("object", "fields", "entries")}
    notices = [_NO_VALUES] * (not heap.origin.has_values)
    if count > 1:
        cause = f"{id} stands for {count:,} objects, and this is the largest"
        notices.append(warning("one_of_many", cause, "`artdump objects` lists them"))
    return session.result(tables, notices, "fields")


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
    from artdump.heap.instances import instances_table
    from artdump.heap.selection import classes_in_use

    wanted = classes_in_use(session.heap, class_name)
    return session.result(
        {"instances": instances_table(session.heap, session.android.values, wanted, values)}
    )
