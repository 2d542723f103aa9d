"""What a heap holds, counted without following a reference."""

from typing import TYPE_CHECKING

from artdump.analyses.parameters import KindsIn
from artdump.session.analysis import analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


CLASS_COLUMNS = {
    "id": Unit.ID,
    "name": Unit.TEXT,
    "kind": Unit.TEXT,
    "flags": Unit.FLAG_WORD,
    "stored_flags": Unit.FLAG_WORD,
}
PRICE_COLUMNS = {"bytes": Unit.BYTES, "low": Unit.BYTES, "high": Unit.BYTES}


@analysis(
    Schema(
        "summary",
        {
            "file": Unit.TEXT,
            "format": Unit.TEXT,
            "runtime": Unit.TEXT,
            "snapshot": Unit.NUMBER,
            "snapshots": Unit.COUNT,
            "records": Unit.COUNT,
            "objects": Unit.COUNT,
            "bytes": Unit.BYTES,
            "classes": Unit.COUNT,
            "size_model": Unit.TEXT,
            "layout": Unit.TEXT,
            "layout_source": Unit.TEXT,
            "what_if": Unit.BOOLEAN,
            "scheme": Unit.TEXT,
            "pointer_size": Unit.BYTES,
            "flags_checked": Unit.COUNT,
            "flags_matched": Unit.COUNT,
            "input_kind": Unit.TEXT,
        },
    )
)
def summary(session: "Session") -> "Result":
    """One row: the totals, the layout in use, and how many stored flag words were matched."""
    from artdump.flags.tables import summary_table

    return session.result({"summary": summary_table(session.flagged)})


@analysis(Schema("spaces", {"space": Unit.TEXT, "objects": Unit.COUNT, "bytes": Unit.BYTES}))
def spaces(session: "Session") -> "Result":
    """Objects and bytes in the app, zygote and image spaces, garbage included."""
    from artdump.flags.tables import spaces_table

    return session.result({"spaces": spaces_table(session.heap)})


@analysis(
    Schema("flags", {"kind": Unit.TEXT, "classes": Unit.COUNT, "objects": Unit.COUNT, "bytes": Unit.BYTES})
)
def flags(session: "Session", *, space: KindsIn = None) -> "Result":
    """Classes, objects and bytes of each kind, garbage included."""
    from artdump.flags.tables import flags_table

    return session.result({"flags": flags_table(session.flagged, space)})


@analysis(Schema("overhead", {"space": Unit.TEXT, "classes": Unit.COUNT, **PRICE_COLUMNS}))
def overhead(session: "Session") -> "Result":
    """The bytes that the flags field costs in each space: expected, `low` and `high`."""
    from artdump.flags.tables import overhead_table

    return session.result({"overhead": overhead_table(session.flagged)})


@analysis(Schema("mismatches", CLASS_COLUMNS))
def mismatches(session: "Session") -> "Result":
    """The classes whose rebuilt flag word differs from the one that the runtime stored."""
    from artdump.flags.tables import mismatches_table

    return session.result({"mismatches": mismatches_table(session.flagged)})


@analysis(Schema("largest", {"name": Unit.TEXT, "instances": Unit.COUNT, "shallow_bytes": Unit.BYTES}))
def largest(session: "Session") -> "Result":
    """The three classes whose instances take the most bytes."""
    from artdump.flags.tables import largest_table

    return session.result({"largest": largest_table(session.heap)})


@analysis(
    Schema(
        "input",
        {"dangling_roots": Unit.COUNT, "dangling_references": Unit.COUNT, "mapped_classes": Unit.COUNT},
    )
)
def input(session: "Session") -> "Result":
    """What led to no object and was skipped, and how many classes a mapping named."""
    from artdump.android.gaps import input_table

    return session.result({"input": input_table(session.heap)})
