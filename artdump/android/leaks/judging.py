"""Applies rules to many objects at once. Each answer is no, yes, or that the input cannot tell."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from artdump.android.conventions import CONVENTIONS
from artdump.android.leaks.rules import Condition, Rule
from artdump.android.stripping import can_compare
from artdump.core.cache import once
from artdump.heap.model import HeapModel
from artdump.heap.values import Numbers, Values
from artdump.retention.owners.conventions import library_classes
from artdump_parsers.compute.columns import MISSING, NULL, Bools, Bytes, Indexes, Longs, concatenated_ranges

# Rules that refer to themselves follow chains, such as of parent views, that a damaged heap may close.
_MOST_NESTING = 64
_NO_SUCH_FIELD = -3
_OWN_FIELDS, _REPEATED = "*", "*"
_DEEPEST_OWN_FIELD = 3
_LAZY = ("kotlin.SynchronizedLazyImpl", "kotlin.UnsafeLazyImpl", "kotlin.SafePublicationLazyImpl")


class Answer(IntEnum):
    """In an order that makes `and` the least, and `or` the greatest."""

    NO = 0
    UNKNOWN = 1
    YES = 2


def _answers(is_true: Bools, is_known: Bools) -> Bytes:
    return np.where(is_known, is_true * Answer.YES.value, Answer.UNKNOWN.value).astype(np.uint8)


class Judge:
    def __init__(self, heap: HeapModel, values: Values, rules: Sequence[Rule]) -> None:
        self._heap, self._values, self.rules = heap, values, rules
        self._applied: dict[Rule, tuple[Indexes, Bytes]] = {}

    def apply(self, rule: Rule) -> tuple[Indexes, Bytes]:
        """The objects that the rule is about, and for each whether it holds."""
        if rule not in self._applied:
            # A rule that is about its own subjects finds none.
            self._applied[rule] = np.empty(0, np.int32), np.empty(0, np.uint8)
            if len(objects := self._values.instances_of(*rule.classes)):
                self._applied[rule] = self._of_subjects(rule, objects, self._holds(rule, objects, 0))
        return self._applied[rule]

    def _of_subjects(self, rule: Rule, objects: Indexes, answers: Bytes) -> tuple[Indexes, Bytes]:
        found = []
        for path in rule.subjects or [()]:
            rows, subjects = np.arange(len(objects)), objects
            if path[:1] == (_OWN_FIELDS,):
                rows, subjects = self._in_own_fields(objects, np.flatnonzero(answers))
                subjects = self._follow(subjects, path[1:], None)
            else:
                subjects = self._follow(subjects, path, rule)
            is_lost = (subjects == MISSING) | (subjects == _NO_SUCH_FIELD) & (len(rule.subjects) == 1)
            own = np.where(is_lost, np.minimum(answers[rows], Answer.UNKNOWN.value), answers[rows])
            is_kept = is_lost | (subjects >= 0)
            if rule.subject_matches:
                own = np.minimum(own, self._matches(rule.subject_matches, subjects, 0))
                is_kept = (subjects >= 0) & (own != Answer.NO)
            found.append((np.where(is_lost, objects[rows], subjects)[is_kept], own[is_kept]))
        subjects, answers = map(np.concatenate, zip(*found, strict=True))
        return subjects, answers

    def _in_own_fields(self, objects: Indexes, rows: Longs) -> tuple[Longs, Indexes]:
        """What the app's fields of these rows hold, also by way of a binding, a holder or a delegate."""
        heap, (starts, targets) = self._heap, self._heap.references
        is_library = library_classes(heap, CONVENTIONS)
        has_library_fields = heap.classes.hierarchy.any(is_library & (heap.classes.own_slot_counts > 0))
        is_holder = ~has_library_fields & ~heap.classes.is_array | heap.classes.extending(*_LAZY)
        inherited = heap.classes.hierarchy.sum(heap.classes.own_slot_counts * is_library)
        holders, found = objects[rows], []
        firsts = starts[holders] + inherited[heap.objects.classes[holders]]
        for _ in range(_DEEPEST_OWN_FIELD):
            counts = starts[holders + 1] - firsts
            rows, held = np.repeat(rows, counts), targets[concatenated_ranges(firsts, counts)]
            found.append((rows[held >= 0], held[held >= 0]))
            goes_on = (held >= 0) & is_holder[heap.objects.classes[np.maximum(held, 0)]]
            rows, holders = rows[goes_on], held[goes_on]
            firsts = starts[holders].astype(np.int64)
        rows, held = map(np.concatenate, zip(*found, strict=True))
        return rows, held

    def _holds(self, rule: Rule, objects: Indexes, depth: int) -> Bytes:
        answers = np.full(len(objects), Answer.YES, np.uint8)
        for condition in rule.conditions:
            if len(open_rows := np.flatnonzero(answers)):
                answers[open_rows] = np.minimum(
                    answers[open_rows], self._meets(condition, rule, objects[open_rows], depth)
                )
        return answers

    def _meets(self, condition: Condition, rule: Rule, objects: Indexes, depth: int) -> Bytes:
        # Where the input has no values at all, a field that it does not list may still exist.
        may_be_absent = condition.if_absent is not None and self._heap.origin.has_values
        if_absent = (Answer.YES if condition.if_absent else Answer.NO) if may_be_absent else Answer.UNKNOWN
        answers, left = np.full(len(objects), if_absent, np.uint8), np.arange(len(objects))
        for path in condition.paths:
            is_field = bool(path) and not path[-1].endswith(_REPEATED)
            holders = self._follow(objects[left], path[:-1] if is_field else path, rule)
            owners = (
                self._declaring(holders, path[-1], rule if len(path) == 1 else None) if is_field else None
            )
            is_absent = (holders == _NO_SUCH_FIELD) | (
                False if owners is None else (holders >= 0) & (owners < 0)
            )
            found = self._test(condition, holders, owners, path[-1:], depth)
            # A path that breaks off at null meets no condition.
            answers[left[~is_absent]] = np.where(holders == NULL, Answer.NO.value, found)[~is_absent]
            left = left[is_absent]
        return answers

    def _test(
        self, condition: Condition, holders: Indexes, owners: Longs | None, last: tuple[str, ...], depth: int
    ) -> Bytes:
        test, operand = condition.test, condition.operand
        if test in ("equals", "differs", "above") and not isinstance(operand, tuple):
            if owners is None:
                return np.full(len(holders), Answer.UNKNOWN, np.uint8)
            numbers, is_known = self._numbers(holders, owners, *last)
            is_true = {"equals": np.equal, "differs": np.not_equal, "above": np.greater}[test](
                numbers, operand
            )
            return _answers(is_true, is_known)

        targets = holders if owners is None else self._references(holders, owners, *last)
        is_known = targets >= NULL
        if test == "null":
            # A reference that leads out of the dump is still not null.
            is_number = False if owners is None else self._numbers(holders, owners, *last).is_known
            return _answers((targets == NULL) == operand, (is_known | (holders >= 0)) & ~np.array(is_number))
        if test.endswith("instance_of"):
            return _answers(self._values.is_instance(targets, *operand) == (test == "instance_of"), is_known)
        if test == "matches":
            return self._matches(operand, targets, depth)
        if test.endswith("subject_of"):
            applied = [self.apply(each) for each in self.rules if each.name == operand]
            is_subject = np.isin(targets, np.concatenate([one[met == Answer.YES] for one, met in applied]))
            return _answers(is_subject == (test == "subject_of"), is_known)
        if test == "absent_from":
            contents = self._contents(*operand.rpartition(".")[::2])
            return _answers(
                ~np.isin(targets, [] if contents is None else contents), is_known & (contents is not None)
            )
        distinct, which = np.unique(targets, return_inverse=True)
        texts = self._values.texts(distinct)
        is_equal = np.array([text in operand for text in texts], np.bool_)[which]
        has_text = can_compare(self._heap, self._values, distinct, operand)[which]
        return _answers(is_equal == (test == "equals"), has_text | (targets == NULL))

    def _matches(self, name: str, objects: Indexes, depth: int) -> Bytes:
        distinct, which = np.unique(objects, return_inverse=True)
        answers = _answers(np.zeros(len(distinct), np.bool_), distinct >= NULL)
        for rule in self.rules if depth < _MOST_NESTING else ():
            if rule.name == name and len(
                rows := np.flatnonzero(
                    self._values.is_instance(distinct, *rule.classes) & (answers != Answer.YES)
                )
            ):
                answers[rows] = np.maximum(answers[rows], self._holds(rule, distinct[rows], depth + 1))
        return answers[which]

    def _follow(self, objects: Indexes, path: tuple[str, ...], rule: Rule | None) -> Indexes:
        for position, name in enumerate(path):
            if name.endswith(_REPEATED):
                objects = self._follow_to_the_end(objects, name.removesuffix(_REPEATED))
                continue
            owners = self._declaring(objects, name, rule if position == 0 else None)
            targets = np.where(owners >= 0, self._references(objects, owners, name), _NO_SUCH_FIELD)
            objects = np.where(objects >= 0, targets, objects).astype(np.int32)
        return objects

    def _follow_to_the_end(self, objects: Indexes, name: str) -> Indexes:
        """The last object of each chain that has the field."""
        ends, rows = objects.copy(), np.arange(len(objects))
        for _ in range(_MOST_NESTING):
            further = self._follow(ends[rows], (name,), None)
            goes_on = self._declaring(further, name, None) >= 0
            if not len(rows := rows[goes_on]):
                break
            ends[rows] = further[goes_on]
        return ends

    def _declaring(self, objects: Indexes, name: str, rule: Rule | None) -> Longs:
        """The topmost class that gives each object this field: an app's subclass may reuse the name."""
        classes, count = self._heap.classes, len(self._heap.classes)
        owners = classes.fields.owners[classes.fields.named(name)]
        if rule is not None:
            is_named = classes.named(*rule.classes)
            is_below = classes.hierarchy.any(is_named) & ~is_named
            owners = owners[~is_below[owners]]
        keys = np.full(count, NULL, np.int64)
        keys[owners] = (count - self._depths[owners]) * count + owners
        topmost = classes.hierarchy.max(keys)[self._heap.objects.classes[np.maximum(objects, 0)]]
        return np.where((objects >= 0) & (topmost >= 0), topmost % count, NULL)

    def _references(self, objects: Indexes, owners: Longs, name: str) -> Indexes:
        targets = np.full(len(objects), MISSING, np.int32)
        for owner in np.unique(owners[owners >= 0]).tolist():
            rows = owners == owner
            targets[rows] = self._values.references(objects[rows], self._heap.classes.names[owner], name)
        return targets

    def _numbers(self, objects: Indexes, owners: Longs, name: str) -> Numbers:
        found = Numbers(np.zeros(len(objects), np.int64), np.zeros(len(objects), np.bool_))
        for owner in np.unique(owners[owners >= 0]).tolist():
            rows = owners == owner
            found.values[rows], found.is_known[rows] = self._values.numbers(
                objects[rows], self._heap.classes.names[owner], name
            )
        return found

    def _contents(self, class_name: str, field: str) -> Indexes | None:
        """What the collections in this field hold, whatever their layout. None if there is none to read."""
        heap, (starts, targets) = self._heap, self._heap.references
        reached = self._values.references(self._values.instances_of(class_name), class_name, field)
        seen = reached = np.unique(reached[reached >= 0])
        if not len(reached):
            return None
        while len(reached):
            owners, which = np.unique(heap.objects.classes[reached], return_inverse=True)
            is_collection = [
                CONVENTIONS.collections.match(heap.classes.names[each]) is not None for each in owners
            ]
            holders = reached[(np.array(is_collection) | heap.classes.is_array[owners])[which]]
            held = targets[concatenated_ranges(starts[holders], starts[holders + 1] - starts[holders])]
            if (held == MISSING).any():
                return None
            reached = np.setdiff1d(held[held >= 0], seen)
            seen = np.union1d(seen, reached)
        return seen

    @once
    def _depths(self) -> Longs:
        return self._heap.classes.hierarchy.sum(np.ones(len(self._heap.classes), np.int64))
