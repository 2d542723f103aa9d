"""Names a leak by the fields that hold it, in words that stay the same from one run or build to the next."""

import hashlib
import re

import numpy as np

from artdump.heap.class_names import looks_obfuscated, stable_name
from artdump.heap.model import HeapModel
from artdump.heap.slots import SlotNames
from artdump.retention.owners.conventions import MemberKind
from artdump_parsers.compute.columns import Bools, Bytes, Indexes

_ANONYMOUS = re.compile(r"\$\d+")
# R8 needs a third character in a large app. People start a class's name with a capital.
_LONGER_MADE_UP_CLASS = re.compile(r"(^|\.)[a-z][a-zA-Z\d]{2}(\$[a-zA-Z\d]{1,3})*$")
# Which end of a queue is nearer to an item is chance.
_FRONT_OF_QUEUE = {"tail": "head", "mTail": "mHead", "android.os.MessageQueue.mLast": "mMessages"}
_DIGITS = 12


def fingerprint_of(words: list[str]) -> str:
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:_DIGITS]


class StableNames:
    def __init__(
        self, heap: HeapModel, names: SlotNames, member_kinds: Bytes, is_obfuscated_app: bool
    ) -> None:
        self._heap, self._names, self._is_obfuscated_app = heap, names, is_obfuscated_app
        self.is_named: Bools = np.isin(member_kinds, (MemberKind.NAMED, MemberKind.STATIC))
        """By member."""

    def of_class(self, row: int) -> str:
        name = self._heap.classes.names[row]
        return "?" if _is_made_up(name) else _ANONYMOUS.sub("$", stable_name(name))

    def of_member(self, member: int) -> str:
        row, name = self._names.declaring_class(member), self._names.name(member)
        class_name = self._heap.classes.names[row]
        # People write short names too, such as `vm`.
        if looks_obfuscated(name) and (self._is_obfuscated_app or _is_made_up(class_name)):
            name = "?"
        name = _FRONT_OF_QUEUE.get(f"{class_name}.{name}") or _FRONT_OF_QUEUE.get(name, name)
        return f"{self.of_class(row)}.{_ANONYMOUS.sub('$', stable_name(name))}"

    def hash_of_class(self, row: int) -> int:
        return int(fingerprint_of([self.of_class(row)]), 16)

    def hash_of_member(self, member: int) -> int:
        """0 for one that no fingerprint names."""
        return int(fingerprint_of([self.of_member(member)]), 16) if self.is_named[member] else 0

    def significant_references(
        self, holders: Indexes, slots: Indexes, targets: Indexes
    ) -> tuple[Indexes, Bools]:
        """Each reference's member, and whether it counts: collections' insides and chains' links do not."""
        class_of, members = self._heap.objects.classes, self._names.members(holders, slots)
        return members, self.is_named[members] & (class_of[holders] != class_of[targets])


def _is_made_up(class_name: str) -> bool:
    return looks_obfuscated(class_name) or _LONGER_MADE_UP_CLASS.search(class_name) is not None
