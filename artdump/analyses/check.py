"""Holds heaps against a budget file, which it may first write. That side effect makes it no `Analysis`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from artdump.android.gate import checking
from artdump.android.gate.baselines import Summary, read_summaries, summary_text
from artdump.android.gate.budgets import Budgets, read_budgets
from artdump.android.gate.scenarios import Scenario, scenarios_of
from artdump.core.atomic import replacing
from artdump.core.outputs import check_replaceable
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.errors import AnyPath, InputError, UsageError


def check(
    sessions: Sequence[Session],
    baselines: Sequence[Session | AnyPath],
    budget: AnyPath | None,
    update: bool,
    save_baseline: AnyPath | None = None,
) -> Result:
    """A baseline that is a path is a saved summary."""
    path = None if budget is None else os.fspath(budget)
    if update and path is None:
        raise UsageError("name the budget file to update.")
    budgets = Budgets(path) if path is None or (update and not Path(path).exists()) else read_budgets(path)
    # The first summary has to come from somewhere.
    is_own_baseline = (
        save_baseline is not None and not baselines and any(each.is_growth for each in budgets.budgets)
    )
    checking.require_fitting_baseline(budgets, bool(baselines) or is_own_baseline)
    heaps, dumped = (
        [each.android for each in sessions],
        [each for each in baselines if isinstance(each, Session)],
    )
    earlier: list[Scenario | Summary] = [
        one for each in baselines if not isinstance(each, Session) for one in read_summaries(each)
    ]
    updates = {}
    with ExitStack() as stack:
        for session in (*sessions, *dumped):
            stack.enter_context(session.watch.guarding())
        if update and path is not None:
            updates["updates"] = _update(path, budgets, sessions)
            budgets = read_budgets(path)
        scenarios = scenarios_of(heaps, budgets)
        earlier += scenarios if is_own_baseline else scenarios_of([each.android for each in dumped], budgets)
        tables, notices = checking.check(budgets, scenarios, earlier)
        summary = None if save_baseline is None else _summary(scenarios, budgets)
    if save_baseline is not None and summary:
        check_replaceable(os.fspath(save_baseline), budgets.files)
        with replacing(os.fspath(save_baseline)) as file:
            file.write(summary.encode())
    return Result(tables | updates, notices, main_table="checks")


def _update(path: str, budgets: Budgets, sessions: Sequence[Session]) -> pd.DataFrame:
    # tomlkit is slow to import.
    from artdump.android.gate.updating import Update, updated_text

    text, updates = updated_text(budgets, scenarios_of([each.android for each in sessions], budgets))
    for session in sessions:
        session.watch.verify()
    with replacing(path) as file:
        file.write(text.encode())
    return pd.DataFrame(updates, columns=list(Update._fields), dtype="string")


def _summary(scenarios: Sequence[Scenario], budgets: Budgets) -> str:
    for each in scenarios:
        if each.loss:
            cause = f"{each.loss.cause}, so it would make a false baseline"
            raise InputError(each.android.heap.origin.path, cause, "Use a whole dump")
    return summary_text(scenarios, budgets)
