"""What growth is measured from: an earlier dump, or a summary of one that is fit to commit."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from artdump.android.gate.budgets import MEASURES, Budget, Budgets
from artdump.android.gate.scenarios import Scenario
from artdump.core.settings_file import read_text
from artdump_parsers.errors import AnyPath, InputError, UsageError
from artdump_parsers.notices import Notice, warning

_MARK, _VERSION = "artdump_baseline", 1
_SUFFIXES = re.compile(r"(-\d+)?(\.(hprof|pftrace|gz|xz|bz2|zst|zip))*$")
_NOT_SAVED = warning("not_in_baseline", "the baseline does not have it", "save the baseline again")


class Amounts(Protocol):
    def measure(self, budget: Budget) -> int | None: ...

    def parts(self, budget: Budget) -> dict[str, int]: ...

    def why_unknown(self, budget: Budget) -> Notice | None: ...


class Summary:
    """Of one dump. It has names of classes and fields, and sizes, but no values."""

    def __init__(self, saved: Any) -> None:
        self.name = str(saved["name"])
        self._amounts = {
            str(key): (
                int(each["amount"]),
                {str(name): int(amount) for name, amount in each["parts"].items()},
            )
            for key, each in saved["amounts"].items()
        }

    def measure(self, budget: Budget) -> int | None:
        return self._amounts.get(_key(budget), (None, {}))[0]

    def parts(self, budget: Budget) -> dict[str, int]:
        return self._amounts.get(_key(budget), (0, {}))[1]

    def why_unknown(self, budget: Budget) -> Notice | None:
        return None if _key(budget) in self._amounts else _NOT_SAVED


def is_summary(path: AnyPath) -> bool:
    return Path(path).suffix.lower() == ".json"


def read_summaries(path: AnyPath) -> list[Summary]:
    try:
        saved = json.loads(read_text(path))
        if saved[_MARK] > _VERSION:
            raise UsageError(f"{os.fspath(path)}: a newer artdump wrote it. Update artdump.")
        first, *others = map(Summary, saved["dumps"])
    except UsageError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(path, "this is no baseline", "Write one with --save-baseline") from error
    return [first, *others]


def summary_text(scenarios: Sequence[Scenario], budgets: Budgets) -> str:
    wanted = [*(Budget("total", None, each) for each in MEASURES), *budgets.budgets]
    dumps = [
        {
            "name": each.name,
            "amounts": {
                _key(budget): {
                    "amount": each.measurer.measure(budget) or 0,
                    "parts": each.measurer.parts(budget),
                }
                for budget in wanted
                if not each.measurer.why_unknown(budget)
            },
        }
        for each in scenarios
    ]
    return json.dumps({_MARK: _VERSION, "dumps": dumps}, indent=1) + "\n"


def paired(
    scenarios: Sequence[Scenario], baselines: Sequence[Scenario | Summary]
) -> list[Scenario | Summary]:
    """Each dump's baseline: the only one, the one of its name but for a pid, or else the one in its place."""
    if len(baselines) == 1:
        return [baselines[0]] * len(scenarios)
    by_name = {_SUFFIXES.sub("", each.name): each for each in baselines}
    found = [by_name.get(_SUFFIXES.sub("", each.name)) for each in scenarios]
    if len(by_name) == len(baselines) and None not in found:
        return [each for each in found if each]
    if len(baselines) != len(scenarios):
        raise UsageError(
            "give one baseline for all dumps, or one for each: with its name, or in the same order."
        )
    return list(baselines)


def _key(budget: Budget) -> str:
    return f"{budget.heading} {budget.amount}"
