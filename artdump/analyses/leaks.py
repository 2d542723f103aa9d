"""Objects that should be gone."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from artdump.analyses.inspection import CUT_COLUMNS, REFERENCE_COLUMNS, ROOT_COLUMNS
from artdump.analyses.objects import RETAINED_COLUMNS
from artdump.core.arguments import path_list
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit
from artdump_parsers.errors import AnyPath

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


_LEAKED = {"id": Unit.ID, "class": Unit.TEXT, "rule": Unit.TEXT, "why": Unit.TEXT}
_EXPECT_GONE = Option("No instance of this class should be left.", metavar="CLASS", is_repeated=True)
_RULES = Option("A TOML file with more rules.", metavar="FILE", is_repeated=True, is_file=True)


@analysis(
    Schema("leaks", {"leak": Unit.NUMBER, **_LEAKED, "fingerprint": Unit.TEXT, **RETAINED_COLUMNS}),
    Schema(
        "causes",
        {
            "leak": Unit.NUMBER,
            "fingerprint": Unit.TEXT,
            **_LEAKED,
            "objects": Unit.COUNT,
            "suspect": Unit.PATH,
            **ROOT_COLUMNS,
            "note": Unit.TEXT,
            **RETAINED_COLUMNS,
            "origin": Unit.TEXT,
        },
    ),
    Schema(
        "steps",
        {
            "leak": Unit.NUMBER,
            "step": Unit.NUMBER,
            **REFERENCE_COLUMNS,
            "suspect": Unit.BOOLEAN,
            "verdict": Unit.TEXT,
            "note": Unit.TEXT,
        },
    ),
    Schema("cuts", {"leak": Unit.NUMBER, **CUT_COLUMNS, "fix": Unit.TEXT}),
    Schema(
        "rules", {"rule": Unit.TEXT, "examined": Unit.COUNT, "leaked": Unit.COUNT, "cannot_tell": Unit.TEXT}
    ),
    command=Command(
        "Destroyed activities, fragments and more that are still held.",
        ["app.hprof", "app.hprof --expect-gone CheckoutPresenter --mapping mapping.txt"],
    ),
    on_page={},
)
def leaks(
    session: "Session",
    *,
    expect_gone: Annotated[str | Iterable[str], _EXPECT_GONE] = (),
    rules: Annotated[AnyPath | Iterable[AnyPath], _RULES] = (),
) -> "Result":
    """Find destroyed Activities, Fragments, Views, Services and ViewModels that are still strongly held,
    and objects that LeakCanary was watching, grouped by cause. To fail a build on them, use `check`.
    """
    from artdump.android.leaks.inquiry import doubts_of, find_leaks, idle_rules
    from artdump.android.leaks.tables import leak_tables

    found = find_leaks(session.android, path_list(expect_gone), path_list(rules))
    return session.result(leak_tables(found), [*idle_rules(found), *doubts_of(found)], "leaks")


@analysis(
    Schema(
        "leak_count",
        {"leaks": Unit.COUNT, "objects": Unit.COUNT, "examined": Unit.COUNT, "undecided_rules": Unit.COUNT},
    )
)
def leak_count(session: "Session") -> "Result":
    """How many leaks there are, without their sizes and cuts. Null where that cannot be told."""
    from artdump.android.leaks.inquiry import find_leaks
    from artdump.android.leaks.tables import count_table

    return session.result({"leak_count": count_table(find_leaks(session.android, (), ()))})
