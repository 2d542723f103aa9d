"""Looks for leaks by the shipped rules and a user's own, and says what they could not judge."""

from collections.abc import Iterable

import numpy as np

from artdump.android import gaps
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.rules import Rule, read_rules
from artdump.heap.selection import classes_named, is_pattern, matching_classes
from artdump_parsers.errors import AnyPath
from artdump_parsers.notices import Notice, warning


def find_leaks(android: AndroidHeap, expect_gone: Iterable[str], rule_files: Iterable[AnyPath]) -> Leaks:
    heap = android.heap
    named = [
        Rule(
            "expected-gone",
            tuple(heap.classes.names[row] for row in np.flatnonzero(classes_named(heap, each))),
            why="you expect it to be gone",
            is_from_pattern=is_pattern(each),
        )
        for each in expect_gone
        # The class may be in what was lost, and the result is partial anyway.
        if not heap.snapshot.losses or matching_classes(heap, each).any()
    ]
    rules = (*read_rules(rule_files), *named)
    return android.cache.get((Leaks, rules), lambda: Leaks(android, rules), is_large=True)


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
    """Warns of a user's rules that match no class. That is no error, since it may not be loaded yet."""
    return [
        warning(
            "idle_rule",
            f"the rule `{rule.name}` judges nothing: no class here has the full name {rule.classes[0]}",
        )
        for rule in leaks.rules
        if rule.is_users and rule.classes and not leaks.android.heap.classes.named(*rule.classes).any()
    ]
