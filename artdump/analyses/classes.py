"""The class histogram."""

from typing import TYPE_CHECKING, Annotated

from artdump.analyses.census import CLASS_COLUMNS, summary
from artdump.analyses.inspection import REFERENCE_COLUMNS, ROOT_COLUMNS
from artdump.analyses.objects import RETAINED_COLUMNS
from artdump.analyses.parameters import Like, Retain
from artdump.retention.levels import level_named
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


_TABLE_NAMES = {"class": "classes", "package": "packages", "loader": "loaders"}
_NAMING = {
    "class": CLASS_COLUMNS,
    "package": {"package": Unit.TEXT, "classes": Unit.COUNT},
    "loader": {"id": Unit.ID, "loader": Unit.TEXT, "classes": Unit.COUNT},
}
_SHAPE = {
    "space": Unit.TEXT,
    "superclass": Unit.TEXT,
    "loader": Unit.TEXT,
    "loader_id": Unit.ID,
    "instance_size": Unit.BYTES,
    "reference_bitmap": Unit.FLAG_WORD,
}
_AMOUNTS = {"instances": Unit.COUNT, "shallow_bytes": Unit.BYTES, **RETAINED_COLUMNS}


@analysis(
    *(
        Schema(
            name,
            {**_NAMING[by], **_AMOUNTS, **(_SHAPE if by == "class" else {})},
            arguments={"by": by, "retained": True},
        )
        for by, name in _TABLE_NAMES.items()
    ),
    *(
        Schema(name, columns, arguments={"examples": True})
        for name, columns in {
            "examples": {"class_id": Unit.ID, "id": Unit.ID, **RETAINED_COLUMNS, "owner": Unit.PATH},
            "example_steps": {"example": Unit.ID, **ROOT_COLUMNS, "step": Unit.NUMBER, **REFERENCE_COLUMNS},
        }.items()
    ),
    *summary.tables,
    command=Command(
        "Instances, bytes and flags of each class.",
        [
            "app.hprof --limit 10",
            "app.hprof --retained --by package",
            "app.hprof --format csv -o classes.csv",
        ],
    ),
    on_page={"retained": True, "examples": True},
)
def classes(
    session: "Session",
    *,
    retained: Annotated[bool, Option("Add what each class's instances retain, counting none twice.")] = False,
    by: Annotated[str, Option("What a row stands for.", list(_TABLE_NAMES))] = "class",
    retain: Retain = "soft",
    like: Like = None,
    examples: Annotated[bool, Option("Add the largest instances of each.", is_offered=False)] = False,
) -> "Result":
    """List the classes with their flags, their instances and those instances' bytes, the largest first."""
    from artdump.android.examples import example_tables
    from artdump.retention.class_tables import histogram

    retention = session.android.retention(level_named(retain), bool(like)) if retained or like else None
    table = histogram(
        session.flagged, by, retention.view if retention and like else None, retention if retained else None
    )
    more = example_tables(session.android) if examples else {}
    return session.result({_TABLE_NAMES[by]: table, **more, **summary(session)}, main_table=_TABLE_NAMES[by])
