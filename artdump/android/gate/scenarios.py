"""The dumps of one run of `check`, each with what the budget file asks of it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from artdump.android import gaps, obfuscation
from artdump.android.gate.budgets import Budget, Budgets
from artdump.android.gate.measuring import Measurer
from artdump.android.gate.version_1.causes import OldLeaks
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.inquiry import Leaks, doubts_of, find_leaks, idle_rules
from artdump.android.process import process_name
from artdump.core.cache import once
from artdump.core.printable import well_formed
from artdump.heap.selection import classes_named, matching_classes
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice, Severity, with_severity


class Scenario:
    def __init__(self, name: str, android: AndroidHeap, budgets: Budgets) -> None:
        self.name, self.android, self._budgets = name, android, budgets
        self.measurer = Measurer(android, budgets.budgets)
        self.loss = next(iter(with_severity(android.notices, Severity.LOSS)), None)

    @once
    def process(self) -> str | None:
        return self.android.heap.origin.process or process_name(self.android.values)

    @once
    def absent(self) -> list[str]:
        """The classes that are expected to be gone, and were never loaded."""
        return [
            each for each in self._budgets.expect_gone if not matching_classes(self.android.heap, each).any()
        ]

    @once
    def leaks(self) -> Leaks:
        present = [each for each in self._budgets.expect_gone if each not in self.absent]
        return find_leaks(self.android, present, self._budgets.rule_files)

    @once
    def doubts(self) -> list[Notice]:
        why = obfuscation.why_renamed(self.android.heap) if self.absent else None
        return doubts_of(self.leaks) + (
            [gaps.cannot_tell(f"whether {self.absent[0]} is gone", why)] if why else []
        )

    @once
    def old_fingerprints(self) -> dict[str, list[str]]:
        """By leak, those that version 1 gave its objects. Without any, it saw no leak there."""
        if self._budgets.version > 1 or self._budgets.accepted is None or not self.leaks.causes:
            return {}
        leaked, prints = OldLeaks(self.leaks).fingerprints()
        return {
            cause.fingerprint: sorted(set(prints[np.isin(leaked, cause.objects)]))
            for cause in self.leaks.causes
        }


def scenarios_of(heaps: Sequence[AndroidHeap], budgets: Budgets) -> list[Scenario]:
    """Each goes by its file's name, and by its folder's too where that is not enough."""
    paths = [PurePath(each.heap.origin.path) for each in heaps]
    uses = Counter(path.name for path in paths)
    names = [well_formed(path.name if uses[path.name] == 1 else "/".join(path.parts[-2:])) for path in paths]
    return [Scenario(*each, budgets) for each in zip(names, heaps, strict=True)]


def is_absent(budget: Budget, scenarios: Sequence[Scenario]) -> bool:
    """Whether it names nothing in any of them, although all are whole."""
    return not budget.is_optional and all(
        not each.loss and each.measurer.measure(budget) is None for each in scenarios
    )


def require_names(budgets: Budgets, scenarios: Sequence[Scenario], limits: Sequence[Budget]) -> None:
    """A name that matches nothing in any dump would pass for ever."""
    first = scenarios[0]
    for budget in limits:
        if is_absent(budget, scenarios):
            advice = (
                first.measurer.naming_advice
                if budget.scope == "class"
                else " Copy a path from `artdump owners`."
            )
            where = "these dumps" if scenarios[1:] else "this dump"
            raise UsageError(
                f"{budgets.path}: {budget.heading} matches nothing in {where}."
                f"{advice} If it need not be there, add `optional = true`."
            )
    if not budgets.checks_leaks or any(each.loss for each in scenarios):
        return
    for name in first.absent:
        if all(name in each.absent for each in scenarios):
            classes_named(first.android.heap, name)
    for notice in idle_rules(first.leaks):
        if all(
            notice in idle_rules(each.leaks) and not obfuscation.why_renamed(each.android.heap)
            for each in scenarios
        ):
            raise UsageError(
                f"{budgets.path}: {notice}. If it need not be loaded, add `optional = true` to the rule."
            )
