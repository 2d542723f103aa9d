"""What the rules say of each object."""

from collections.abc import Sequence

import numpy as np

from artdump.android.heap import AndroidHeap
from artdump.android.leaks.judging import Answer, Judge
from artdump.android.leaks.rules import Rule, Verdict
from artdump.core.cache import once
from artdump_parsers.compute.columns import NULL, Bools, Indexes


class Verdicts:
    def __init__(self, android: AndroidHeap, rules: Sequence[Rule]) -> None:
        self._heap, self.rules = android.heap, rules
        self.judge = Judge(android.heap, android.values, rules)
        self.leak_rules = [rule for rule in rules if rule.verdict is Verdict.LEAK]
        self.accused = np.unique(np.concatenate([np.empty(0, np.int32), *map(self.meeting, self.leak_rules)]))
        """The objects that meet a rule for leaks, whether or not anything holds them."""

    def meeting(self, rule: Rule) -> Indexes:
        objects, answers = self.judge.apply(rule)
        met: Indexes = objects[answers == Answer.YES]
        return met

    @once
    def places(self) -> Indexes:
        """By object: the place of the rule that decides it, or NULL. A leak outranks a label."""
        places = np.full(len(self._heap.objects), NULL, np.int32)
        for verdict in (Verdict.ALIVE, Verdict.GONE, Verdict.LEAK):
            for place, rule in reversed(list(enumerate(self.rules))):
                if rule.verdict is verdict:
                    places[self.meeting(rule)] = place
        return places

    def among(self, *verdicts: Verdict) -> Bools:
        """A mask of the objects that were given one of these verdicts."""
        return np.array([*(rule.verdict in verdicts for rule in self.rules), False])[self.places]
