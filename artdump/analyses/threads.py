"""Threads and their stacks."""

from typing import TYPE_CHECKING

from artdump.analyses.objects import RETAINED_COLUMNS
from artdump.analyses.parameters import Values
from artdump.session.analysis import Command, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session

_LARGEST_LOCAL = {"local": Unit.ID, "local_class": Unit.TEXT}


@analysis(
    Schema(
        "threads",
        {
            "id": Unit.ID,
            "thread": Unit.TEXT,
            "class": Unit.TEXT,
            "thread_serial": Unit.NUMBER,
            **RETAINED_COLUMNS,
            "frames": Unit.COUNT,
            "threw": Unit.BOOLEAN,
            **_LARGEST_LOCAL,
        },
    ),
    Schema(
        "frames",
        {
            "thread_id": Unit.ID,
            "depth": Unit.NUMBER,
            "method": Unit.TEXT,
            "file": Unit.TEXT,
            "line": Unit.NUMBER,
            **RETAINED_COLUMNS,
            **_LARGEST_LOCAL,
        },
    ),
    command=Command("Each thread's stack, and what its locals retain.", ["app.hprof", "app.hprof --values"]),
)
def threads(session: "Session", *, values: Values = False) -> "Result":
    """List the threads: the one that ran out of memory, and then those that retain most. A JVM's dump has
    their stacks; ART's has only their local variables.
    """
    from artdump.android.threads import thread_tables

    return session.result(thread_tables(session.android, values), main_table="threads")
