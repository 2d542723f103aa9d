"""Measures what a budget limits. Garbage never counts, since its amount is chance."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from artdump.android import gaps
from artdump.android.gate.budgets import GROWTH, Budget
from artdump.android.heap import AndroidHeap
from artdump.core.cache import once
from artdump.core.paths import ARROW, Link, Path
from artdump.heap.class_names import simple_name, stable_name
from artdump.heap.selection import is_pattern, matching_classes, naming_advice
from artdump.retention.levels import Level
from artdump.retention.owners.tree import Owner, OwnerTree
from artdump_parsers.compute.columns import Longs
from artdump_parsers.notices import Notice

_COLUMNS = {"bytes": 0, "native_bytes": 1, "instances": 2}
_WORTH_A_BUDGET = 0.05
_TYPED_ARROW = re.compile(r"\s*(->|→)\s*")


class Measurer:
    def __init__(self, android: AndroidHeap, budgets: Iterable[Budget]) -> None:
        self._android = android
        self._wanted = frozenset(each.subject for each in budgets if each.scope == "owner" and each.subject)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Those of the owners, if a budget is for one."""
        return self._tree.notices if self._wanted else ()

    def measure(self, budget: Budget) -> int | None:
        """The amount that the budget limits; None if its class or owner is not in this heap."""
        column = _COLUMNS[budget.measure.removeprefix(GROWTH)]
        if budget.subject is None:
            return int(self._by_class[column].sum())
        if budget.scope == "class":
            matches = matching_classes(self._android.heap, budget.subject)
            return int(self._by_class[column][matches].sum()) if matches.any() else None
        typed = _with_our_arrows(budget.subject)
        if owners := self._owners_by_spelling.get(typed):
            return sum((each.java_bytes, each.native_bytes, each.instances)[column] for each in owners)
        return 0 if self._is_static(typed) else None

    def shared_bytes(self, budget: Budget) -> int:
        """What a budget's owner holds together with others, which its limit does not see."""
        if budget.scope != "owner" or budget.subject is None or budget.measure.endswith("instances"):
            return 0
        typed = _with_our_arrows(budget.subject)
        return sum(
            each.native_bytes if budget.measure.endswith("native_bytes") else each.java_bytes
            for each, sharers in self._sharers_by_owner.items()
            if typed in sharers
        )

    def why_unknown(self, budget: Budget) -> Notice | None:
        if budget.measure.endswith("native_bytes") and not self._android.has_native_sizes:
            return gaps.NO_NATIVE_SIZES
        return None

    def why_too_low(self, budget: Budget) -> Notice | None:
        """Why the amount may fall short: a pattern misses the classes that have lost their names."""
        is_open = budget.scope == "class" and is_pattern(budget.subject or "")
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

    @once
    def _tree(self) -> OwnerTree:
        return self._android.owners(Level.SOFT, self._wanted)

    @once
    def _owners_by_spelling(self) -> dict[str, list[Owner]]:
        found = defaultdict(list)
        for owner in _walk(self._tree.starts):
            for spelling in owner.path.spellings():
                found[spelling].append(owner)
        return found

    @once
    def _sharers_by_owner(self) -> dict[Owner, set[str]]:
        """For shared objects: the spellings of the paths that hold them, and of those paths' beginnings."""
        return {
            owner: {
                text
                for path in owner.step.sharers
                for start in _beginnings(path)
                for text in start.spellings()
            }
            for owner in self._tree.starts
            if owner.step.sharers
        }

    @once
    def _by_class(self) -> tuple[Longs, Longs, Longs]:
        retention = self._android.retention(Level.SOFT)
        instances, sizes = retention.held_by_class()
        native = retention.view.native
        is_held = retention.levels[native.objects] <= Level.SOFT.value
        classes = retention.view.objects.classes[native.objects]
        return sizes, np.bincount(classes, native.sizes * is_held, len(sizes)).astype(np.int64), instances

    def _is_static(self, typed: str) -> bool:
        """Whether the heap has this static. One that is null, or owns nothing, is not among the owners."""
        classes = self._android.heap.classes
        class_name, _, field = typed.rpartition(".")
        owners = classes.statics.owners[classes.statics.named(field) & classes.statics.is_slot]
        return any(class_name in _names_of(classes.names[each]) for each in owners.tolist())


def _with_our_arrows(subject: str) -> str:
    return _TYPED_ARROW.sub(ARROW, subject.strip())


def _beginnings(path: Path) -> Iterator[Path]:
    return (Path(path[: last + 1]) for last in range(len(path)))


def _names_of(class_name: str) -> tuple[str, str]:
    return simple_name(class_name), stable_name(class_name)


def _walk(owners: list[Owner]) -> Iterator[Owner]:
    for owner in owners:
        yield owner
        yield from _walk(owner.children)
