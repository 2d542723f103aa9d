"""Looks for leaks by the shipped rules and a user's own, and says what they could not judge."""

from collections.abc import Iterable

import numpy as np

from artdump.android import gaps
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.causes import Leaks
from artdump.android.leaks.rules import Rule, read_rules
from artdump.heap.selection import classes_named, is_pattern, matching_classes
from artdump_parsers.errors import AnyPath


def find_leaks(
    android: AndroidHeap, expect_gone: Iterable[str], rule_files: Iterable[AnyPath], is_mapped: bool
) -> Leaks:
    heap = android.heap
    named = [
        Rule(
            "expected-gone",
            tuple(heap.classes.names[row] for row in np.flatnonzero(classes_named(heap, each, is_mapped))),
            why="you expect it to be gone",
            is_from_pattern=is_pattern(each),
        )
        for each in expect_gone
        # The class may be in what was lost, and the result is partial anyway.
        if not heap.snapshot.losses or matching_classes(heap, each).any()
    ]
    return Leaks(android, [*read_rules(rule_files), *named])


def doubts_of(leaks: Leaks) -> list[str]:
    if gaps.is_rootless(leaks.android.heap.snapshot):
        return [gaps.ROOTLESS]
    by_doubt: dict[str, list[str]] = {}
    for outcome in leaks.outcomes:
        if outcome.doubt:
            by_doubt.setdefault(outcome.doubt, []).append(outcome.name)
    return [doubt_sentence(names, doubt, len(leaks.outcomes)) for doubt, names in by_doubt.items()]


def doubt_sentence(rules: list[str], doubt: str, all_rules: int) -> str:
    which = "any rule" if len(rules) == all_rules else f"the rules for {', '.join(rules)}"
    return f"cannot tell by {which}: {doubt}"


def idle_rules(leaks: Leaks) -> list[str]:
    """Only warnings, since a class may well not be loaded yet."""
    return [
        f"the rule `{rule.name}` judges nothing: no class here has the full name {rule.classes[0]}"
        for rule in leaks.rules
        if rule.is_users and rule.classes and not leaks.android.heap.classes.named(*rule.classes).any()
    ]
