"""The first look at a heap."""

from typing import TYPE_CHECKING

from artdump.analyses.objects import RETAINED_COLUMNS
from artdump.session.analysis import analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


@analysis(
    Schema(
        "findings",
        {
            "kind": Unit.TEXT,
            "subject": Unit.TEXT,
            **RETAINED_COLUMNS,
            "id": Unit.ID,
            "text": Unit.TEXT,
            "command": Unit.TEXT,
            "key": Unit.TEXT,
        },
    ),
    Schema(
        "held", {"file": Unit.TEXT, **RETAINED_COLUMNS, "threw_in": Unit.TEXT, "leaks_known": Unit.BOOLEAN}
    ),
    on_page={},
)
def triage(session: "Session") -> "Result":
    """Say what fills the heap: where memory piles up, then leaks and waste."""
    import pandas as pd

    from artdump.android.findings import (
        UNFINALIZED,
        findings_table,
        leak_findings,
        owner_findings,
        waste_findings,
        worth_a_mention,
    )
    from artdump.android.leaks.inquiry import doubts_of, find_leaks
    from artdump.android.threads import frame_that_threw
    from artdump.core.frames import text_column
    from artdump.core.printable import well_formed
    from artdump.retention.levels import Level
    from artdump.retention.stacks import frame_words
    from artdump_parsers.compute.blocks import side_by_side

    android = session.android
    leaks = find_leaks(android, (), ())
    owners, others = side_by_side(
        lambda: owner_findings(android), lambda: [*leak_findings(leaks), *waste_findings(android)]
    )
    tree, doubts, frame = android.owners(Level.SOFT), doubts_of(leaks), frame_that_threw(android)
    unowned = [each for each in owners if each.subject == UNFINALIZED]
    java = tree.java_bytes + sum(each.retained_bytes for each in unowned)
    native = tree.native_bytes + sum(each.retained_native_bytes for each in unowned)
    held = {
        "file": text_column([well_formed(session.heap.origin.path)]),
        "retained_bytes": java,
        "retained_native_bytes": native,
        "threw_in": text_column([frame and frame_words(frame)]),
        "leaks_known": not doubts,
    }
    findings = [*owners, *worth_a_mention(others, java + native)]
    tables = {"findings": findings_table(findings), "held": pd.DataFrame(held)}
    return session.result(tables, [each.as_warning() for each in doubts], "findings")
