"""The limit that `--update` sets for an amount."""

import math

from artdump.android.gate.budgets import Budget

_HEADROOM = 1.1


def with_headroom(budget: Budget, amount: int) -> int | str:
    """A class's count of instances is meant exactly; everything else wavers from run to run."""
    if budget.measure == "instances":
        return amount if budget.scope == "class" else math.ceil(amount * _HEADROOM)
    limit = amount * _HEADROOM
    return f"{math.ceil(limit / 2**20)} MiB" if limit >= 10 * 2**20 else f"{math.ceil(limit / 2**10)} KiB"
