"""One run of `check`: gathers the verdicts, or writes budgets that the heap keeps."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from artdump.android.gate import verdicts
from artdump.android.gate.budgets import GROWTH, Budget, Budgets, read_budgets, updated_text
from artdump.android.gate.measuring import Measurer
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.inquiry import doubts_of, find_leaks, idle_rules
from artdump.android.leaks.tables import leak_tables
from artdump.core.result import Result
from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.notices import Notice, Severity, warning, with_severity

_OWNERS_IN_A_NEW_FILE = 5


def update_budgets(heap: AndroidHeap, path: str) -> str:
    """The text of a budget file that this heap passes."""
    is_new = not Path(path).exists()
    budgets = Budgets(path) if is_new else read_budgets(path)
    if why := _first_loss(heap):
        raise InputError(
            heap.heap.origin.path, f"{why}, so its figures would make false budgets", "Use a whole dump"
        )
    measurer, accepted = Measurer(heap, budgets.budgets), None
    if budgets.checks_leaks:
        found = find_leaks(heap, budgets.expect_gone, budgets.rule_files)
        accepted = _accepted(budgets, _causes(found), doubts_of(found))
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
    return updated_text(path, wanted, lambda each: verdicts.measured(budgets, each, measurer), accepted)


def check(heap: AndroidHeap, baseline: AndroidHeap | None, budgets: Budgets) -> Result:
    sides = {"dump": heap, "baseline": baseline}
    partial = {name: why for name, side in sides.items() if side and (why := _first_loss(side))}
    measurer = Measurer(heap, budgets.budgets)
    growths = [each for each in budgets.budgets if each.measure.startswith(GROWTH)]
    earlier = Measurer(baseline, growths) if baseline else None
    rows, notices = verdicts.budget_rows(budgets, measurer, earlier, not partial)
    notices += verdicts.sharing_warnings(budgets, measurer)
    if budgets.checks_leaks:
        found = find_leaks(heap, budgets.expect_gone, budgets.rule_files)
        causes, doubts = _causes(found), doubts_of(found)
        rows += verdicts.leak_rows(budgets, causes, doubts, not partial)
        gone = [] if partial or doubts else sorted(set(budgets.accepted) - set(causes.fingerprint))
        notices += [*idle_rules(found), *doubts, *map(_may_be_fixed, gone)]
    rows += [verdicts.partial_row(name, why) for name, why in partial.items()]
    if not rows:
        raise UsageError(
            f"{budgets.path} sets no budget and turns off the check for leaks. Give it one or the other."
        )
    of_baseline = (*baseline.notices, *earlier.notices) if baseline and earlier else ()
    of_inputs = [
        *heap.notices,
        *measurer.notices,
        *(each.prefixed("in the baseline, ") for each in of_baseline),
    ]
    return Result({"checks": verdicts.checks_table(rows)}, [*of_inputs, *notices])


def _first_loss(heap: AndroidHeap) -> Notice | None:
    return next(iter(with_severity(heap.notices, Severity.LOSS)), None)


def _causes(leaks: Leaks) -> pd.DataFrame:
    return leak_tables(leaks, with_cuts=False)["causes"]


def _may_be_fixed(fingerprint: str) -> Notice:
    return warning("leak_gone", f"the accepted leak {fingerprint} is not in this dump, so it may be fixed")


def _accepted(budgets: Budgets, causes: pd.DataFrame, doubts: Sequence[Notice]) -> dict[str, str]:
    """Comments by fingerprint. A leak that this dump cannot show may still be there, so it stays."""
    found = {each["fingerprint"]: verdicts.describe_cause(each) for each in causes.to_dict("records")}
    return dict.fromkeys(budgets.accepted if doubts else (), "") | found
