"""Turns the labels of the tree of paths into steps."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from artdump.core.cache import once
from artdump.core.paths import Link, Step
from artdump.heap.class_names import simple_name, stable_name, unmerged_name
from artdump.heap.model import HeapModel
from artdump.heap.slots import FIRST_FIELD, SlotNames
from artdump.retention.owners import trie
from artdump.retention.owners.conventions import (
    CAPTURE_PREFIXES,
    CONTENTS_NAMES,
    Conventions,
    MemberKind,
    library_declarers,
)
from artdump_parsers.compute.columns import NULL, Bools, Longs
from artdump_parsers.model.snapshot import RootKind

_CLASS_OBJECTS = Step(Link.GROUP, "(class objects)")


class Labels:
    def __init__(
        self, heap: HeapModel, names: SlotNames, conventions: Conventions, methods: dict[str, bool]
    ) -> None:
        """`methods` are those of local variables, in order of number, and whether each is the app's."""
        self._methods = list(methods.items())
        self._heap, self._names, self._conventions = heap, names, conventions
        self._steps: dict[int, Step] = {}

    def prepare(self) -> None:
        """Does ahead of time the work for each class."""
        _ = self._class_prefixes, self._clashing_statics, self._is_library

    def step(self, label: int) -> Step:
        """Shared objects have only their class, since a label does not tell their sharers."""
        return self._steps.get(label) or self._steps.setdefault(label, self._new_step(label))

    def texts(self, labels: Longs, is_qualified: Bools | bool = False) -> Any:
        """As `str` of each one's step. A field that `is_qualified` has its class in front."""
        names = self._names
        distinct, which = np.unique(labels, return_inverse=True)
        is_member = (distinct >= 0) & (distinct < trie.COLLECTION_LABEL_BASE)
        is_member &= ~np.isin(distinct, list(self._clashing_statics))
        plain = np.empty(len(distinct), object)
        plain[is_member] = names.names(distinct[is_member])
        plain[~is_member] = [str(self.step(each)) for each in distinct[~is_member].tolist()]
        texts = plain[which]
        rows = np.flatnonzero(
            is_member[which] & (labels >= FIRST_FIELD) & (is_qualified | (labels >= names.first_static))
        )
        texts[rows] = self._class_prefixes[names.declaring_classes(labels[rows])] + texts[rows]
        return texts

    def _new_step(self, label: int) -> Step:
        if label < 0:
            return _CLASS_OBJECTS
        if label < self._names.first_static:
            return Step(Link.FIELD, self._names.name(label))
        if label < trie.COLLECTION_LABEL_BASE:
            short, full = self._names.qualified_name(label), self._full_name(label)
            return Step(
                Link.STATIC, full if label in self._clashing_statics else short, aliases=(short, full)
            )
        if label < trie.ROOT_LABEL_BASE:
            return Step(Link.CONTENTS, CONTENTS_NAMES[MemberKind(label - trie.COLLECTION_LABEL_BASE)])
        name = simple_name(self._class_name(label))
        if label < trie.SHARED_LABEL_BASE:
            if method := self._method_of(label):
                plain = Step(Link.ROOT, name, RootKind.JAVA_FRAME)
                return plain._replace(method=method[0], aliases=(str(plain),))
            return Step(Link.ROOT, name, RootKind((label - trie.ROOT_LABEL_BASE) // trie.CLASS_SPAN))
        return Step(Link.CLASS, name)

    def key(self, label: int) -> str:
        """A text that the label has in another dump of the app too."""
        step = self.step(label)
        if step.link is Link.STATIC:
            return step.aliases[-1]
        if self._class_of(label) < 0:
            return str(step)
        if step.link is Link.FIELD:
            return self._full_name(label)
        return f"{self._class_name(label)} {step if step.link is Link.ROOT else 'shared'}"

    def is_own_code(self, label: int) -> bool:
        if (method := self._method_of(label)) and method[1]:
            return True
        return (row := self._class_of(label)) >= 0 and not self._is_library[row]

    def are_own_code(self, labels: Longs) -> Bools:
        is_member = (labels >= 0) & (labels < trie.COLLECTION_LABEL_BASE)
        found = np.append(~self._is_library, False)[self._names.declaring_classes(labels * is_member)]
        others, which = np.unique(labels[~is_member], return_inverse=True)
        found[~is_member] = np.array(list(map(self.is_own_code, others.tolist())), np.bool_)[which]
        return found

    def is_capture(self, label: int) -> bool:
        if label >= self._names.first_static or not self.is_own_code(label):
            return False
        return "$$Lambda" in self._class_name(label) or self._names.name(label).startswith(CAPTURE_PREFIXES)

    def _method_of(self, label: int) -> tuple[str, bool] | None:
        number = (label - trie.ROOT_LABEL_BASE) // trie.CLASS_SPAN - len(RootKind)
        return self._methods[number] if number >= 0 and label < trie.SHARED_LABEL_BASE else None

    def _class_of(self, label: int) -> int:
        """The class that declares a field, or that a root or shared objects have."""
        if label >= trie.ROOT_LABEL_BASE:
            return label % trie.CLASS_SPAN
        return self._names.declaring_class(label) if 0 <= label < trie.COLLECTION_LABEL_BASE else NULL

    def _full_name(self, member: int) -> str:
        return f"{stable_name(self._names.declaring_name(member))}.{self._names.name(member)}"

    def _class_name(self, label: int) -> str:
        return stable_name(self._names.class_names[self._class_of(label)])

    @once
    def _class_prefixes(self) -> Any:
        return np.array([f"{simple_name(unmerged_name(each))}." for each in self._names.class_names], object)

    @once
    def _is_library(self) -> Bools:
        return library_declarers(self._heap, self._names, self._conventions)

    @once
    def _clashing_statics(self) -> set[int]:
        """Those that would read like a static of a class in another package."""
        classes = self._heap.classes
        simple = list(map(simple_name, classes.names))
        counts = np.fromiter(map(Counter(simple).__getitem__, simple), np.int64, len(simple))
        has_namesake = classes.statics.is_slot & (counts > 1)[classes.statics.owners]
        by_word = defaultdict(list)
        for member in (self._names.first_static + np.flatnonzero(has_namesake)).tolist():
            by_word[self._names.qualified_name(member)].append(member)
        return {
            member
            for alike in by_word.values()
            if len(set(map(self._full_name, alike))) > 1
            for member in alike
        }
