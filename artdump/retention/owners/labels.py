"""Puts the labels of the tree of paths into words."""

import re
from collections import defaultdict
from functools import cached_property

import numpy as np

from artdump.heap.class_names import simple_name, stable_name
from artdump.heap.model import HeapModel
from artdump.heap.slots import SlotNames
from artdump.retention.owners import trie
from artdump.retention.owners.conventions import MARKERS, Conventions, Step, library_classes
from artdump_parsers.compute.columns import NULL, Bools
from artdump_parsers.model.snapshot import RootKind

CLASSES_PATH = "(class objects)"

# As javac and Kotlin name what an inner class captures.
_CAPTURED = re.compile(r"this\$\d|val\$|\$\w")

_ROOT_WORDS = {
    RootKind.JNI_GLOBAL: "JNI global",
    RootKind.JNI_LOCAL: "JNI local",
    RootKind.JAVA_FRAME: "local variable",
    RootKind.THREAD_OBJECT: "thread",
    RootKind.VM_INTERNAL: "VM",
    RootKind.JNI_MONITOR: "JNI monitor",
    RootKind.UNKNOWN: "root",
}


def root_words(kind: int) -> str:
    return _ROOT_WORDS.get(RootKind(kind), RootKind(kind).name.lower().replace("_", " "))


class Labels:
    def __init__(self, heap: HeapModel, names: SlotNames, conventions: Conventions) -> None:
        self._heap, self._names, self._conventions = heap, names, conventions

    def word(self, label: int) -> str:
        if label < 0:
            return CLASSES_PATH
        if label < trie.MARKER:
            return self.qualified_word(label) if self._is_static(label) else self._names.name(label)
        if label < trie.ROOTED:
            return MARKERS[Step(label - trie.MARKER)]
        name = simple_name(self._class_name(label))
        if label >= trie.SHARED:
            return name
        return f"({root_words((label - trie.ROOTED) // trie.CLASS_SPAN)}) {name}"

    def qualified_word(self, label: int) -> str:
        """A field has its class in front."""
        if not 0 <= label < trie.MARKER:
            return self.word(label)
        return self.key(label) if label in self._clashing_statics else self._names.qualified_name(label)

    def key(self, label: int) -> str:
        """The same in another dump of the app."""
        if self._class_of(label) < 0:
            return self.word(label)
        if label < trie.MARKER:
            return f"{self._class_name(label)}.{self._names.name(label)}"
        return f"{self._class_name(label)} {'shared' if label >= trie.SHARED else self.word(label)}"

    def is_own_code(self, label: int) -> bool:
        return self._class_of(label) >= 0 and not self._is_library[self._class_of(label)]

    def is_capture(self, label: int) -> bool:
        if label >= self._names.first_static or not self.is_own_code(label):
            return False
        return "$$Lambda" in self._class_name(label) or _CAPTURED.match(self._names.name(label)) is not None

    def _is_static(self, member: int) -> bool:
        return member >= self._names.first_static

    def _class_of(self, label: int) -> int:
        """The class that declares a field, or that a root or shared objects have."""
        if label < 0 or trie.is_marker(label):
            return NULL
        return self._names.declaring_class(label) if label < trie.MARKER else label % trie.CLASS_SPAN

    def _class_name(self, label: int) -> str:
        return stable_name(self._heap.classes.names[self._class_of(label)])

    @cached_property
    def _is_library(self) -> Bools:
        return library_classes(self._heap, self._conventions)

    @cached_property
    def _clashing_statics(self) -> set[int]:
        """Those that would read like a static of a class in another package."""
        classes = self._heap.classes
        _, which, counts = np.unique(
            np.array([simple_name(name) for name in classes.names], object),
            return_inverse=True,
            return_counts=True,
        )
        has_namesake = classes.statics.is_slot & (counts[which] > 1)[classes.statics.owners]
        by_word = defaultdict(list)
        for member in (self._names.first_static + np.flatnonzero(has_namesake)).tolist():
            by_word[self._names.qualified_name(member)].append(member)
        return {
            member for alike in by_word.values() if len(set(map(self.key, alike))) > 1 for member in alike
        }
