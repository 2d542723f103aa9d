"""One run of `check`: gathers the verdicts on all its dumps."""

from collections.abc import Sequence

import pandas as pd

from artdump.android.gate import verdicts
from artdump.android.gate.baselines import Summary, paired
from artdump.android.gate.budgets import Budgets
from artdump.android.gate.scenarios import Scenario, require_names
from artdump.android.gate.verdicts import Row
from artdump.android.leaks.tables import rules_table
from artdump.core.frames import text_column
from artdump.core.printable import well_formed
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, warning

_COLUMNS = {
    **dict.fromkeys(["check", "subject", "measure"], "string"),
    **dict.fromkeys(["limit", "actual"], "Int64"),
    **dict.fromkeys(["status", "detail", "dump"], "string"),
}
_ORDER = [verdicts.FAILED, verdicts.CANNOT_TELL, verdicts.ACCEPTED, verdicts.PASSED]
_OLD_FILE = warning(
    "old_budget_file",
    "version 1 of the budget file cannot tell a second holder or another class from an accepted leak",
    "run `artdump check --update`",
)


def require_fitting_baseline(budgets: Budgets, has_one: bool) -> None:
    growth = next((each for each in budgets.budgets if each.is_growth), None)
    if growth and not has_one:
        raise UsageError(
            f"{budgets.path}: {growth.heading} has `{growth.measure}`, which needs --baseline DUMP."
        )
    if has_one and not growth:
        raise UsageError(
            f"{budgets.path or 'without a budget file'}: no limit is on growth, so the baseline would go"
            ' unused. Add one, such as growth_bytes = "5%" under [total].'
        )
    if not budgets.budgets and not budgets.checks_leaks:
        raise UsageError(
            f"{budgets.path} sets no budget and turns off the check for leaks. Give it one or the other."
        )


def check(
    budgets: Budgets, scenarios: Sequence[Scenario], baselines: Sequence[Scenario | Summary]
) -> tuple[dict[str, pd.DataFrame], list[Notice]]:
    require_names(budgets, scenarios, budgets.budgets)
    rows, notices, rules = list[dict[str, object]](), list[Notice](), []
    for scenario, baseline in zip(
        scenarios, paired(scenarios, baselines) if baselines else [None] * len(scenarios), strict=True
    ):
        own, of_inputs = _rows(budgets, scenario, baseline)
        rows += [each._asdict() | {"dump": scenario.name} for each in own]
        of_dump = [*of_inputs, *(each.doubt for each in own if each.doubt)]
        notices += [each.prefixed(f"{scenario.name}: " * (len(scenarios) > 1)) for each in of_dump]
        if budgets.checks_leaks:
            rules.append(rules_table(scenario.leaks).assign(dump=scenario.name).astype({"dump": "string"}))
    rows.sort(key=lambda row: _ORDER.index(str(row["status"])))
    tables = {
        "checks": pd.DataFrame(rows, columns=list(_COLUMNS), dtype=object).astype(_COLUMNS),
        "budget": pd.DataFrame(
            {"file": text_column([budgets.path and well_formed(budgets.path)]), "version": [budgets.version]}
        ),
    }
    if rules:
        tables["rules"] = pd.concat(rules, ignore_index=True)
        notices += _notices_of_accepted(budgets, scenarios)
    return tables, notices


def _rows(
    budgets: Budgets, scenario: Scenario, baseline: Scenario | Summary | None
) -> tuple[list[Row], list[Notice]]:
    dumped = baseline if isinstance(baseline, Scenario) else None
    amounts = baseline.measurer if isinstance(baseline, Scenario) else baseline
    is_whole = not scenario.loss and not (dumped and dumped.loss)
    rows = [verdicts.budget_row(budgets, each, scenario, amounts, is_whole) for each in budgets.budgets]
    rows += verdicts.leak_rows(budgets, scenario, is_whole) if budgets.checks_leaks else []
    notices = [*scenario.android.notices, *scenario.measurer.notices]
    if dumped:
        notices += [
            each.prefixed("in the baseline, ") for each in (*dumped.android.notices, *dumped.measurer.notices)
        ]
    return [*rows, *verdicts.input_rows(budgets, scenario, dumped)], notices


def _notices_of_accepted(budgets: Budgets, scenarios: Sequence[Scenario]) -> list[Notice]:
    accepted = set(budgets.accepted or ())
    found = {cause.fingerprint for each in scenarios for cause in each.leaks.causes}
    old = {
        key: prints
        for each in scenarios
        for key, prints in each.old_fingerprints.items()
        if key not in accepted
    }
    is_old = any(not prints or not accepted.isdisjoint(prints) for prints in old.values())
    is_sure = not any(each.loss or each.doubts for each in scenarios)
    gone = sorted(accepted - found.union(*old.values())) if is_sure else []
    where = "these dumps" if len(scenarios) > 1 else "this dump"
    return [_OLD_FILE] * is_old + [
        warning("leak_gone", f"the accepted leak {each} is not in {where}, so it may be fixed")
        for each in gone
    ]
