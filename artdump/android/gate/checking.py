"""One run of `check`: reads the budgets, updates them if asked to, and gathers the verdicts."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from artdump.android.gate import verdicts
from artdump.android.gate.budgets import GROWTH, Budget, Budgets, read_budgets, updated_text
from artdump.android.gate.measuring import Measurer
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.inquiry import doubts_of, find_leaks, idle_rules
from artdump.android.leaks.tables import leak_tables
from artdump.core.atomic import replacing
from artdump.core.result import Result
from artdump.core.watched_inputs import require_unchanged
from artdump_parsers.errors import InputError, UsageError

_OWNERS_IN_A_NEW_FILE = 5


class Checked(NamedTuple):
    android: AndroidHeap
    has_mapping: bool
    complete: bool
    warnings: list[str]
    """If it is not complete, the first says why."""


def check(heap: Checked, baseline: Checked | None, path: str | None, update: bool) -> Result:
    if update and path is None:
        raise UsageError("name the budget file to update.")
    is_new = path is None or (update and not Path(path).exists())
    budgets = Budgets(path) if is_new or path is None else read_budgets(path)
    verdicts.require_baseline(budgets, has_one=baseline is not None)
    measurer = Measurer(heap.android, heap.has_mapping)
    causes, doubts, idle = None, [], []
    if budgets.checks_leaks:
        found = find_leaks(heap.android, budgets.expect_gone, budgets.rule_files, heap.has_mapping)
        causes, doubts, idle = (
            leak_tables(found, with_cuts=False)["causes"],
            doubts_of(found),
            idle_rules(found),
        )
    if update and path is not None:
        _require_whole(heap)
        _write(
            path, budgets, is_new, measurer, None if causes is None else _accepted(budgets, causes, doubts)
        )
        budgets = read_budgets(path)

    partial = {
        name: each for name, each in (("dump", heap), ("baseline", baseline)) if each and not each.complete
    }
    rows = verdicts.budget_rows(budgets, measurer, baseline and Measurer(baseline.android), not partial)
    warnings = [
        *heap.warnings,
        *(f"in the baseline, {each}" for each in (baseline.warnings if baseline else ())),
        *idle,
        *verdicts.sharing_warnings(budgets, measurer),
        *doubts,
    ]
    if causes is not None:
        rows += verdicts.leak_rows(budgets, causes, doubts, not partial)
        gone = [] if partial or doubts else sorted(set(budgets.accepted) - set(causes.fingerprint))
        warnings += [f"the accepted leak {each} is not in this dump, so it may be fixed" for each in gone]
    rows += [verdicts.partial_row(name, each.warnings[0]) for name, each in partial.items()]
    if not rows:
        raise UsageError(
            f"{path} sets no budget and turns off the check for leaks. Give it one or the other."
        )
    checks = verdicts.checks_table(rows)
    return Result(
        {"checks": checks}, complete=verdicts.CANNOT_TELL not in set(checks.status), warnings=warnings
    )


def _require_whole(heap: Checked) -> None:
    if not heap.complete:
        cause = f"{heap.warnings[0]}, so its figures would make false budgets"
        raise InputError(heap.android.heap.origin.path, cause, "Use a whole dump")


def _accepted(budgets: Budgets, causes: pd.DataFrame, doubts: Sequence[str]) -> dict[str, str]:
    """Comments by fingerprint. A leak that this dump cannot show may still be there, so it stays."""
    found = {each["fingerprint"]: verdicts.describe_cause(each) for each in causes.to_dict("records")}
    return dict.fromkeys(budgets.accepted if doubts else (), "") | found


def _write(
    path: str, budgets: Budgets, is_new: bool, measurer: Measurer, accepted: dict[str, str] | None
) -> None:
    # Growth is a policy, which no one dump can tell.
    wanted = [each for each in budgets.budgets if not each.measure.startswith(GROWTH)]
    if is_new:
        owners = measurer.largest_own_statics(_OWNERS_IN_A_NEW_FILE)
        subjects = [("total", None), *(("owner", each) for each in owners)]
        possible = [
            Budget(*subject, measure) for subject in subjects for measure in ("bytes", "native_bytes")
        ]
        wanted = [each for each in possible if measurer.measure(each)]
    wanted = [each for each in wanted if not measurer.why_unknown(each)]
    text = updated_text(path, wanted, lambda each: verdicts.measured(budgets, each, measurer), accepted)
    require_unchanged(is_complete=True)
    with replacing(path) as file:
        file.write(text.encode())
