"""Words for classes and fields that stay the same from one run or build to the next, and their hashes.

Budget files store fingerprints, so a change in any word needs a new version of that format.
"""

import hashlib
import re
from collections.abc import Callable

import numpy as np

from artdump.core.cache import once
from artdump.heap.class_names import looks_obfuscated, stable_name, top_level_name, unmerged_name
from artdump.heap.model import HeapModel
from artdump.heap.slots import SlotNames
from artdump_parsers.compute.columns import NULL, Bools, Ids, Integers, Longs

_ANONYMOUS = re.compile(r"\$\d+")
# R8 needs a third character in a large app. People start a class's name with a capital.
_LONGER_MADE_UP_CLASS = re.compile(r"(^|\.)[a-z][a-zA-Z\d]{2}(\$[a-zA-Z\d]{1,3})*$")
# Which end of a queue is nearer to an item is chance.
_END_OF_A_QUEUE = re.compile(r"(?i)[ms_]?(head|tail|first|last|front|rear)(node)?$")
# Kotlin names a lambda's class after the function that it stands in.
_FUNCTION = re.compile(r"\$[a-z]\w*")
_LINKS = ("next", "mNext", "prev", "mPrev", "previous", "left", "right")
_NODES = -2
DIGITS = 12


def fingerprint_of(*words: str) -> str:
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:DIGITS]


def hash_of(word: str) -> int:
    return int(fingerprint_of(word), 16)


def hashes_by(word_of: Callable[[int], str], keys: Integers) -> Ids:
    distinct, which = np.unique(keys, return_inverse=True)
    return np.array([hash_of(word_of(key)) for key in distinct.tolist()], np.uint64)[which]


class StableNames:
    def __init__(self, heap: HeapModel, names: SlotNames, is_library: Bools, is_obfuscated: bool) -> None:
        self._classes, self._names = heap.classes, names
        self._is_library, self._is_obfuscated = is_library, is_obfuscated

    def of_class(self, row: int) -> str:
        return class_word(self._classes.names[row])

    def of_field(self, member: int) -> str:
        name, class_name = self._names.name(member), self._names.declaring_name(member)
        # People write short names too, such as `vm`.
        is_made_up = looks_obfuscated(name) and (self._is_obfuscated or _is_made_up(class_name))
        return "?" if is_made_up else _plain(name)

    def member_hashes(self, members: Integers, target_classes: Integers) -> Ids:
        def word_of(key: int) -> str:
            member, leads_to_a_node = divmod(key, 2)
            if (row := self._names.declaring_class(member)) < 0:
                return self._names.name(member)
            is_of_a_node = member < self._names.first_static and self._families[row] == _NODES
            name = self.of_field(member)
            # People write short classes too, such as `DI`. An obfuscator would have renamed its fields.
            is_kept = name != "?" and not self._is_obfuscated
            owner = (_plain if is_kept else class_word)(self._names.declaring_name(member))
            owner = "(node)" if is_of_a_node else owner
            return f"{owner}.{'head' if leads_to_a_node and _END_OF_A_QUEUE.match(name) else name}"

        return hashes_by(word_of, 2 * members + (self._families[target_classes] == _NODES))

    def host_hashes(self, rows: Integers) -> Ids:
        """Of their top-level classes and functions, since the compiler numbers what is nested in those."""

        def word_of(row: int) -> str:
            host = top_level_name(name := self._classes.names[row])
            function = None if _is_made_up(name) else _FUNCTION.match(name, len(host))
            return class_word(host) + (function[0] if function else "")

        return hashes_by(word_of, rows)

    def families_of(self, members: Integers) -> Longs:
        """Fields of one family that a path meets twice are those of a list or a tree."""
        is_field = members < self._names.first_static
        of_fields = np.append(self._families, NULL)[self._names.declaring_classes(members * is_field)]
        return np.where(is_field, of_fields, len(self._classes) + members)

    @once
    def _families(self) -> Longs:
        """By class: its topmost superclass in the app. All nodes are one family, as lists may mix them."""
        classes, rows = self._classes, np.arange(len(self._classes))
        is_top = ~self._is_library & np.append(self._is_library, True)[np.maximum(classes.superclasses, NULL)]
        families = np.where(self._is_library, rows, classes.hierarchy.max(np.where(is_top, rows, NULL)))
        is_link = np.any([classes.fields.named(name) for name in _LINKS], axis=0) & classes.fields.is_slot
        linked = np.unique(families[classes.fields.owners[is_link]])
        # A screen may have a button of such a name.
        linked = linked[classes.slot_counts[linked] == classes.own_slot_counts[linked]]
        return np.where(np.isin(families, linked), _NODES, families)


def class_word(name: str) -> str:
    return "?" if _is_made_up(name) else _plain(name)


def _plain(name: str) -> str:
    return _ANONYMOUS.sub("$", stable_name(unmerged_name(name)))


def _is_made_up(class_name: str) -> bool:
    return looks_obfuscated(class_name) or _LONGER_MADE_UP_CLASS.search(class_name) is not None
