"""Holds a heap against its budgets."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from artdump.android import gaps
from artdump.android.gate.budgets import GROWTH, Budget, Budgets
from artdump.android.gate.measuring import Measurer
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, warning

PASSED, FAILED, ACCEPTED, CANNOT_TELL = "passed", "failed", "accepted", "cannot_tell"
_COLUMNS = {
    "check": "string",
    "subject": "string",
    "measure": "string",
    "limit": "Int64",
    "actual": "Int64",
    "status": "string",
    "detail": "string",
}

Row = tuple[str, str | None, str | None, int | None, int | None, str, str | None]


def checks_table(rows: Sequence[Row]) -> pd.DataFrame:
    """The verdicts, with what needs attention first."""
    order = [FAILED, CANNOT_TELL, ACCEPTED, PASSED]
    ordered = sorted(rows, key=lambda row: order.index(row[5]))
    return pd.DataFrame(ordered, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS)


def measured(budgets: Budgets, budget: Budget, measurer: Measurer) -> int:
    amount = measurer.measure(budget)
    if amount is None:
        advice = " Copy a path from `artdump owners`."
        if budget.scope == "class":
            advice = measurer.naming_advice
        raise UsageError(f"{budgets.path}: {budget.heading} matches nothing in this dump.{advice}")
    return amount


def require_baseline(budgets: Budgets, has_one: bool) -> None:
    for budget in budgets.budgets:
        if budget.measure.startswith(GROWTH) and not has_one:
            raise UsageError(
                f"{budgets.path}: {budget.heading} has `{budget.measure}`, which needs --baseline DUMP."
            )


def budget_rows(
    budgets: Budgets, measurer: Measurer, baseline: Measurer | None, is_whole: bool
) -> tuple[list[Row], list[Notice]]:
    """A verdict for each budget. A partial dump passes none, and fails one only by a lower bound."""
    rows, doubts = list[Row](), list[Notice]()
    for budget in budgets.budgets:
        amount = measured(budgets, budget, measurer) if is_whole else measurer.measure(budget)
        is_growth = budget.measure.startswith(GROWTH)
        used = filter(None, (measurer, baseline if is_growth else None))
        if why := next(filter(None, (each.why_unknown(budget) for each in used)), None):
            amount = None
        else:
            why = measurer.why_too_low(budget)
        if is_growth and baseline and amount is not None:
            amount -= baseline.measure(budget) or 0
        is_sure = is_whole and not why
        # An owner is also credited with what it shared with a holder that was lost.
        is_lower_bound = not is_growth and budget.scope != "owner"
        is_over = amount is not None and amount > budget.limit and (is_sure or is_lower_bound)
        status = FAILED if is_over else PASSED if is_sure else CANNOT_TELL
        rows.append((*budget, amount, status, why and str(why)))
        if why and status == CANNOT_TELL:
            doubts.append(gaps.cannot_tell(f"whether {budget.heading} keeps `{budget.measure}`", why))
    return rows, doubts


def partial_row(which: str, why: Notice) -> Row:
    return ("input", None, None, None, None, CANNOT_TELL, f"the {which} is partial: {why}")


def sharing_warnings(budgets: Budgets, measurer: Measurer) -> list[Notice]:
    return [
        warning(
            "shared_bytes",
            f"{budget.heading} leaves out {shared:,} bytes that this owner holds together with others",
        )
        for budget in budgets.budgets
        if not budget.measure.startswith(GROWTH) and (shared := measurer.shared_bytes(budget)) > budget.limit
    ]


def describe_cause(cause: dict[Any, Any]) -> str:
    return str(cause["class"]) + ("" if pd.isna(cause["suspect"]) else f", held by {cause['suspect']}")


def leak_rows(budgets: Budgets, causes: pd.DataFrame, doubts: Sequence[Notice], is_whole: bool) -> list[Row]:
    rows: list[Row] = [
        (
            "leak",
            cause["fingerprint"],
            "retained_bytes",
            None,
            cause["retained_bytes"] + cause["retained_native_bytes"],
            ACCEPTED if cause["fingerprint"] in budgets.accepted else FAILED,
            describe_cause(cause),
        )
        for cause in causes.to_dict("records")
    ]
    rows += [("leak", None, None, None, None, CANNOT_TELL, str(each)) for each in doubts]
    status, among = (PASSED, "") if is_whole else (CANNOT_TELL, " in what was read")
    return rows or [("leak", None, None, None, None, status, f"none was found{among}")]
