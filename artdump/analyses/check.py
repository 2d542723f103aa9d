"""Holds a heap against a budget file, which it may first write. That side effect makes it no `Analysis`."""

from contextlib import nullcontext
from pathlib import Path

from artdump.android.gate import checking
from artdump.android.gate.budgets import Budgets, read_budgets
from artdump.android.gate.verdicts import require_baseline
from artdump.core.atomic import replacing
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.errors import UsageError


def check(session: Session, baseline: Session | None, path: str | None, update: bool) -> Result:
    if update and path is None:
        raise UsageError("name the budget file to update.")
    budgets = Budgets(path) if path is None or (update and not Path(path).exists()) else read_budgets(path)
    require_baseline(budgets, has_one=baseline is not None)
    if update and path is not None:
        with session.watch.guarding():
            text = checking.update_budgets(session.android, path)
        with replacing(path) as file:
            file.write(text.encode())
        budgets = read_budgets(path)
    with session.watch.guarding(), baseline.watch.guarding() if baseline else nullcontext():
        return checking.check(session.android, baseline.android if baseline else None, budgets)
