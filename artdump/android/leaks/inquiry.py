"""Looks for leaks by the shipped rules and a user's own, and says what they could not judge."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from artdump.android import gaps, obfuscation
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.causes import Cause, Causes
from artdump.android.leaks.holding import lasting_view
from artdump.android.leaks.judging import Answer
from artdump.android.leaks.rules import Rule, RuleBook, read_rules
from artdump.android.leaks.verdicts import Verdicts
from artdump.android.stripping import ZEROED
from artdump.core.cache import once
from artdump.heap.selection import classes_named, is_pattern, matching_classes
from artdump.retention.levels import Level
from artdump.retention.search import Search
from artdump.retention.view import View
from artdump_parsers.compute.columns import Indexes
from artdump_parsers.errors import AnyPath
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

EXPECTED_GONE = "expected-gone"


class RuleOutcome(NamedTuple):
    name: str
    instances: int
    leaked: int
    doubt: Notice | None
    """Why the input cannot tell."""


class Leaks:
    def __init__(self, android: AndroidHeap, book: RuleBook) -> None:
        self.android, self.book, self._heap = android, book, android.heap
        self.verdicts = Verdicts(android, book.rules)

    @once
    def view(self) -> View:
        return lasting_view(self.android, self.verdicts, self.book.references)

    @once
    def _search(self) -> Search:
        return self.view.search(keeps_paths=False)

    def _held(self, objects: Indexes) -> Indexes:
        return objects[self._search.levels[objects] == Level.STRONG] if len(objects) else objects

    @once
    def found(self) -> Causes | None:
        if not len(self._held(self.verdicts.accused)):
            return None
        return Causes(self.android, self.view, self.book, self.verdicts, self._search, self.is_obfuscated)

    @property
    def causes(self) -> list[Cause]:
        return self.found.all if self.found else []

    @once
    def outcomes(self) -> list[RuleOutcome]:
        found, judge = [], self.verdicts.judge
        for name in dict.fromkeys(rule.name for rule in self.verdicts.leak_rules):
            rules = [rule for rule in self.verdicts.leak_rules if rule.name == name]
            objects, answers = map(np.concatenate, zip(*map(judge.apply, rules), strict=True))
            leaked = self._held(np.unique(objects[answers == Answer.YES]))
            undecided = self._held(np.setdiff1d(objects[answers == Answer.UNKNOWN], leaked))
            why = self._why_unseen(rules)
            if len(undecided):
                amount = counted(len(undecided), "object")
                why = warning("missing_fields", f"the input lacks the fields to judge {amount}")
            found.append(RuleOutcome(name, len(np.unique(objects)), len(leaked), why))
        return found

    def _why_unseen(self, rules: Sequence[Rule]) -> Notice | None:
        """Why instances might have leaked although none was found."""
        if self._heap.origin.is_image:
            return warning("not_running", "an image is no running process")
        if self.android.is_zeroed and any(rule.conditions for rule in rules):
            return ZEROED
        names = [name for rule in rules for name in rule.classes]
        of_jetpack = [name for name in names if name.startswith("androidx.")]
        if self._heap.classes.named(*of_jetpack or names).any() and not any(
            each.is_from_pattern for each in rules
        ):
            return None
        # The platform's classes keep their names, and LeakCanary asks R8 to keep its own.
        may_be_renamed = of_jetpack or any(rule.is_users or rule.is_from_pattern for rule in rules)
        return (may_be_renamed and self._why_renamed) or self._why_unnamed

    @once
    def _why_renamed(self) -> Notice | None:
        return obfuscation.why_renamed(self._heap)

    @property
    def is_obfuscated(self) -> bool:
        return self._why_renamed is obfuscation.OBFUSCATED

    @once
    def _why_unnamed(self) -> Notice | None:
        return gaps.why_unnamed(self._heap)


def find_leaks(android: AndroidHeap, expect_gone: Iterable[str], rule_files: Iterable[AnyPath]) -> Leaks:
    heap = android.heap
    named = tuple(
        Rule(
            EXPECTED_GONE,
            tuple(heap.classes.names[row] for row in np.flatnonzero(classes_named(heap, each))),
            why="you expect it to be gone",
            is_from_pattern=is_pattern(each),
        )
        for each in expect_gone
        # The class may be in what was lost, and the result is partial anyway.
        if not heap.snapshot.losses or matching_classes(heap, each).any()
    )
    book = read_rules(rule_files) | RuleBook(named)
    return android.cache.get((Leaks, book), lambda: Leaks(android, book), is_large=True)


def doubts_of(leaks: Leaks) -> list[Notice]:
    if gaps.is_rootless(leaks.android.heap.snapshot):
        return [gaps.ROOTLESS]
    rules_by_cause: dict[Notice, list[str]] = {}
    for outcome in leaks.outcomes:
        if outcome.doubt:
            rules_by_cause.setdefault(outcome.doubt, []).append(outcome.name)
    return [
        gaps.cannot_tell(
            "by any rule" if len(rules) == len(leaks.outcomes) else f"by the rules for {', '.join(rules)}",
            cause,
        )
        for cause, rules in rules_by_cause.items()
    ]


def idle_rules(leaks: Leaks) -> list[Notice]:
    """For the names in a user's rules that match no class. It may be misspelt, or not loaded yet."""
    return [
        warning("idle_rule", f"the rule `{rule.name}` names {name}, but no class here has that full name")
        for rule in leaks.book.rules
        if rule.is_users and not rule.is_optional
        for name in _class_names(rule)
        if not leaks.android.heap.classes.named(name).any()
    ]


def _class_names(rule: Rule) -> Iterator[str]:
    yield from rule.classes
    for condition in rule.conditions:
        if condition.test.endswith("instance_of"):
            yield from condition.operand
        elif condition.test == "absent_from":
            yield condition.operand.rpartition(".")[0]
