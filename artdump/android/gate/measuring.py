"""Measures what a budget limits. Garbage never counts, since its amount is chance."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from artdump.android import gaps
from artdump.android.gate.budgets import MEASURES, Budget
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.inquiry import find_leaks
from artdump.android.leaks.rules import Verdict
from artdump.core.cache import once
from artdump.core.paths import ARROW, Link, typed_steps
from artdump.heap.class_names import stable_name
from artdump.heap.selection import is_pattern, matching_classes, naming_advice
from artdump.retention.levels import Level
from artdump.retention.owners.tree import Owner, OwnerTree
from artdump.retention.search import Search
from artdump_parsers.compute.columns import Bools, Longs
from artdump_parsers.model.classes import THREAD
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice

_WORTH_A_BUDGET = 0.05
_MOST_PARTS = 50
# Through these, whatever has a context leads to the whole process.
_PROCESS_WIDE = (
    THREAD,
    "android.app.ContextImpl",
    "android.app.LoadedApk",
    "android.content.res.Resources",
    "android.os.Looper",
)
_VIEW_MODEL = "androidx.lifecycle.ViewModel"


class _Reach(NamedTuple):
    entries: int
    by_class: Longs
    """Indexed as MEASURES, and then by class."""


class Measurer:
    def __init__(self, android: AndroidHeap, budgets: Iterable[Budget]) -> None:
        self._android, self._reaches = android, dict[str, _Reach | None]()
        self._wanted = frozenset(each.subject for each in budgets if each.scope == "owner" and each.subject)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Those of the owners, if a budget is for one."""
        return self._tree.notices if self._wanted else ()

    def measure(self, budget: Budget) -> int | None:
        """The amount that the budget limits; None if its class or owner is not in this heap."""
        if budget.scope != "owner" or budget.subject is None:
            amounts = self._amounts_by_class(budget)
            return None if amounts is None else int(amounts.sum())
        alone, reach = self.held_alone(budget), self._reach(budget.subject)
        if reach is None:
            return alone
        if budget.amount == "instances":
            return reach.entries
        return max(alone or 0, int(reach.by_class[MEASURES.index(budget.amount)].sum()))

    def held_alone(self, budget: Budget) -> int | None:
        """As `owners` has it."""
        owners = self._owners_by_spelling.get(ARROW.join(typed_steps(budget.subject or "")))
        return sum(_amount_of(each, budget) for each in owners) if owners else None

    def parts(self, budget: Budget) -> dict[str, int]:
        """The largest of what the amount is made of: owners for the total's bytes, and else classes."""
        parts = Counter[str]()
        if budget.scope == "total" and budget.amount != "instances":
            for each in self._tree.starts:
                parts[str(each.path)] += _amount_of(each, budget)
        elif (amounts := self._amounts_by_class(budget)) is not None:
            for row in np.flatnonzero(amounts).tolist():
                parts[stable_name(self._android.heap.classes.names[row])] += int(amounts[row])
        return dict((+parts).most_common(_MOST_PARTS))

    def why_unknown(self, budget: Budget) -> Notice | None:
        if budget.amount == "native_bytes" and not self._android.has_native_sizes:
            return gaps.NO_NATIVE_SIZES
        return None

    def why_too_low(self, budget: Budget) -> Notice | None:
        """Why the amount may fall short: a pattern misses the classes that have lost their names."""
        is_open = budget.scope == "class" and (
            is_pattern(budget.subject or "") or self.measure(budget) is None
        )
        return gaps.why_names_mislead(self._android.heap) if is_open else None

    @property
    def naming_advice(self) -> str:
        return naming_advice(self._android.heap)

    def largest_own_statics(self, count: int) -> list[str]:
        weights = {each: each.java_bytes + each.native_bytes for each in self._tree.starts}
        least = _WORTH_A_BUDGET * sum(weights.values())
        own = [
            each
            for each in weights
            if each.is_own_code and weights[each] >= least and each.link is Link.STATIC
        ]
        return [str(each.path) for each in sorted(own, key=weights.__getitem__, reverse=True)[:count]]

    def _amounts_by_class(self, budget: Budget) -> Longs | None:
        place = MEASURES.index(budget.amount)
        if budget.subject is None:
            return self._by_class[place]
        if budget.scope == "owner":
            reach = self._reach(budget.subject)
            return None if reach is None else reach.by_class[place]
        matches = matching_classes(self._android.heap, budget.subject)
        return self._by_class[place] * matches if matches.any() else None

    def _reach(self, path: str) -> _Reach | None:
        """All that a path leads to, short of what lives on its own account."""
        if path not in self._reaches:
            follower, view, reach = self._android.follower(), self._android.view, None
            if (objects := follower.objects_at(typed_steps(path))) is not None:
                search = Search(view.graph, keeps_paths=False)
                is_barred = self._lives_on.copy()
                is_barred[objects] = False
                search.levels[is_barred] = Level.STRONG
                search.start_from(objects)
                search.finish()
                reached = np.flatnonzero((search.levels <= Level.SOFT.value) & ~is_barred)
                classes, count = view.objects.classes[reached], len(view.heap.classes)
                amounts = [
                    np.bincount(classes, each, count)
                    for each in (view.sizes[reached], view.native.of(reached), None)
                ]
                reach = _Reach(follower.count(objects, is_barred), np.array(amounts, np.int64))
            self._reaches[path] = reach
        return self._reaches[path]

    @once
    def _lives_on(self) -> Bools:
        heap, verdicts = self._android.heap, find_leaks(self._android, (), ()).verdicts
        is_process_wide = heap.classes.extending(*_PROCESS_WIDE)[heap.objects.classes] & ~verdicts.among(
            Verdict.GONE
        )
        is_alive = verdicts.among(Verdict.ALIVE) & ~heap.classes.extending(_VIEW_MODEL)[heap.objects.classes]
        lives_on: Bools = is_alive | is_process_wide | (heap.objects.spaces == Space.IMAGE.value)
        return lives_on

    @once
    def _tree(self) -> OwnerTree:
        return self._android.owners(Level.SOFT, self._wanted)

    @once
    def _owners_by_spelling(self) -> dict[str, list[Owner]]:
        return self._tree.by_spelling()

    @once
    def _by_class(self) -> tuple[Longs, Longs, Longs]:
        retention = self._android.retention(Level.SOFT)
        instances, sizes = retention.held_by_class()
        native = retention.view.native
        is_held = retention.levels[native.objects] <= Level.SOFT.value
        classes = retention.view.objects.classes[native.objects]
        return sizes, np.bincount(classes, native.sizes * is_held, len(sizes)).astype(np.int64), instances


def _amount_of(owner: Owner, budget: Budget) -> int:
    return (owner.java_bytes, owner.native_bytes, owner.instances)[MEASURES.index(budget.amount)]
