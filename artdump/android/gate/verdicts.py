"""Holds one dump against its budgets."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from artdump.android import gaps
from artdump.android.gate.baselines import Amounts
from artdump.android.gate.budgets import Budget, Budgets
from artdump.android.gate.headroom import with_headroom
from artdump.android.gate.scenarios import Scenario
from artdump.android.leaks.causes import Cause
from artdump.android.leaks.tables import descriptions
from artdump.core.byte_sizes import parse_size
from artdump_parsers.notices import Notice

PASSED, FAILED, ACCEPTED, CANNOT_TELL = "passed", "failed", "accepted", "cannot_tell"
_NAMED_PARTS = 3


class Row(NamedTuple):
    check: str
    status: str
    subject: str | None = None
    measure: str | None = None
    limit: int | None = None
    actual: int | None = None
    detail: str | None = None
    doubt: Notice | None = None


def budget_row(
    budgets: Budgets, budget: Budget, scenario: Scenario, baseline: Amounts | None, is_whole: bool
) -> Row:
    """A partial dump passes no budget, and fails one only by a lower bound."""
    measurer, limit = scenario.measurer, budget.limit
    earlier = baseline if budget.is_growth else None
    amount = _as_version_1_meant(budgets, budget, scenario)
    if amount is None and (amount := measurer.measure(budget)) is None and is_whole:
        amount = 0
    if why := measurer.why_unknown(budget) or (earlier and earlier.why_unknown(budget)):
        amount = None
    else:
        why = measurer.why_too_low(budget)
    if earlier and amount is not None:
        before = earlier.measure(budget) or 0
        amount -= before
        limit = limit if budget.percentage is None else math.floor(before * budget.percentage / 100)
    is_sure = is_whole and not why
    # An owner is also credited with what it shared with a holder that was lost.
    is_lower_bound = not budget.is_growth and budget.scope != "owner"
    row = Row(budget.scope, PASSED if is_sure else CANNOT_TELL, budget.subject, budget.measure, limit, amount)
    if amount is not None and amount > limit and (is_sure or is_lower_bound):
        return row._replace(status=FAILED, detail=_what_grew(budget, measurer, baseline))
    doubt = why and gaps.cannot_tell(f"whether {budget.heading} keeps `{budget.measure}`", why)
    return row._replace(detail=why and str(why), doubt=doubt)


def _as_version_1_meant(budgets: Budgets, budget: Budget, scenario: Scenario) -> int | None:
    """Its `--update` went by what an owner holds alone. That stands while it gives the very same limit."""
    if budgets.version > 1 or budget.scope != "owner" or budget.is_growth:
        return None
    alone = scenario.measurer.held_alone(budget) or 0
    return alone if parse_size(str(with_headroom(budget, alone))) == budget.limit else None


def _what_grew(budget: Budget, now: Amounts, baseline: Amounts | None) -> str | None:
    parts, unit = Counter(now.parts(budget)), " B" * budget.amount.endswith("bytes")
    if baseline and not baseline.why_unknown(budget):
        grown = (parts - Counter(baseline.parts(budget))).most_common(_NAMED_PARTS)
        return (
            "grew most: " + "; ".join(f"{name} +{amount:,}{unit}" for name, amount in grown)
            if grown
            else None
        )
    largest = parts.most_common(_NAMED_PARTS)
    return (
        "largest: " + "; ".join(f"{name} {amount:,}{unit}" for name, amount in largest) if largest else None
    )


def leak_rows(budgets: Budgets, scenario: Scenario, is_whole: bool) -> list[Row]:
    causes, rows = scenario.leaks.causes, []
    for cause, words in zip(causes, descriptions(scenario.leaks), strict=True):
        status, remark = _verdict(budgets, scenario, cause)
        amount = cause.java_bytes + cause.native_bytes
        rows.append(Row("leak", status, cause.fingerprint, "retained_bytes", None, amount, words + remark))
    rows += [Row("leak", CANNOT_TELL, detail=str(each), doubt=each) for each in scenario.doubts]
    status, among = (PASSED, "") if is_whole else (CANNOT_TELL, " in what was read")
    return rows or [Row("leak", status, detail=f"none was found{among}")]


def _verdict(budgets: Budgets, scenario: Scenario, cause: Cause) -> tuple[str, str]:
    accepted = budgets.accepted or {}
    if cause.fingerprint in accepted:
        # A fingerprint without its classes stands for one.
        new = sorted(set(cause.classes) - set(accepted[cause.fingerprint] or cause.classes[:1]))
        known = accepted[cause.fingerprint]
        names = ", ".join(new if known else cause.classes)
        return (FAILED, f"; that holder is accepted, but not with {names}") if new else (ACCEPTED, "")
    old = scenario.old_fingerprints.get(cause.fingerprint)
    if old is not None and (not old or not accepted.keys().isdisjoint(old)):
        return ACCEPTED, f"; version 1 of the file {'accepts' if old else 'could not see'} it"
    return FAILED, ""


def input_rows(budgets: Budgets, scenario: Scenario, baseline: Scenario | None) -> Iterator[Row]:
    for which, side in (("dump", scenario), ("baseline", baseline)):
        if side and side.loss:
            yield Row("input", CANNOT_TELL, detail=f"the {which} is partial: {side.loss}")
    if budgets.processes and scenario.process not in budgets.processes:
        wanted = f"the budgets are for {' and '.join(budgets.processes)}"
        if scenario.process:
            yield Row("input", FAILED, detail=f"{wanted}, but this is a dump of {scenario.process}")
        else:
            doubt = gaps.cannot_tell("which process this is", gaps.NAMELESS_PROCESS)
            yield Row("input", CANNOT_TELL, detail=f"{wanted}, but the dump names no process", doubt=doubt)
