"""Which references an app's author can do something about, and which are a library's machinery."""

import fnmatch
import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from artdump.android.conventions import CONVENTIONS
from artdump.android.heap import AndroidHeap
from artdump.android.leaks.rules import Library, RuleBook
from artdump.heap.slots import FIRST_FIELD, Member
from artdump.retention.owners.conventions import CAPTURE_PREFIXES, library_declarers
from artdump_parsers.compute.columns import NULL, Bools, Indexes, concatenated_ranges

BINDER = "android.os.Binder"
_BINDINGS, _ROOT_VIEWS = ("Binding", "BindingImpl"), ("root", "rootView", "mRoot")
_POOLS = ("Executor", "ExecutorService", "ExecutorDecorator", "ListeningDecorator", "ForkJoinPool", ".Timer")


class Grip(IntEnum):
    FIELD = 0
    """The app or an SDK declares it, so it can be cleared."""
    FIXED = 1
    """Its holder has to go instead: a captured variable, or a field of a view binding or of a Binder."""
    INSIDE = 2
    """A library's own field. Its holder has to go instead, unless the platform keeps that."""
    MACHINERY = 3
    """What it leads to can be removed or cancelled."""


class Machinery:
    def __init__(self, android: AndroidHeap, book: RuleBook) -> None:
        self._android, self.libraries = android, book.libraries
        classes, names = android.heap.classes, android.names
        declaring = names.declaring_classes(np.arange(names.member_count))
        is_container = classes.names.matching(CONVENTIONS.collections) | classes.is_array
        self.is_library_declarer = library_declarers(android.heap, names, CONVENTIONS)
        self.is_library = self.is_library_declarer[: len(classes)]
        """By class, as is `is_machinery`."""
        self.library_of = np.full(names.member_count, NULL, np.int32)
        """By member, as is `grips`: the place of the library that knows how to let go of it."""
        beginnings = _beginnings(book.libraries)
        listed = [
            row for row, name in enumerate(classes.names) if name.startswith(beginnings) and name[-1] != "]"
        ]
        candidates, is_listed = np.flatnonzero(np.isin(declaring, listed)), np.zeros(len(declaring), np.bool_)
        for place, library in enumerate(book.libraries):
            own = _rows_of(library, {row: classes.names[row] for row in listed})
            members = candidates[np.isin(declaring[candidates], own)]
            if library.fields:
                members = members[[names.name(each) in library.fields for each in members.tolist()]]
            else:
                is_container[own] = self.is_library[own] = True
            is_listed[members], self.library_of[members] = True, place if library.fix else NULL
        self.is_machinery: Bools = classes.hierarchy.any(is_container)

        def declared_in(is_class: Bools) -> Bools:
            found: Bools = np.pad(is_class, (0, len(names.class_names) + 1 - len(is_class)))[declaring]
            return found

        is_fixed = declared_in(classes.extending(BINDER) | self._is_binding()) | self._is_capture()
        is_fixed[:FIRST_FIELD], is_fixed[names.first_static :] = True, False
        self.is_wordless: Bools = declared_in(is_container) | is_listed
        """By member: whether it is machinery, even if it is a capture."""
        self.is_wordless[Member.ELEMENT], is_fixed[Member.ELEMENT] = True, False
        self.grips = np.select(
            [is_fixed, self.is_wordless, declared_in(self.is_library_declarer)],
            [Grip.FIXED.value, Grip.MACHINERY.value, Grip.INSIDE.value],
            Grip.FIELD.value,
        ).astype(np.uint8)

    def static_pools(self) -> tuple[Indexes, Indexes]:
        """The app's statics that hold an executor or a timer, as members, and what they hold."""
        heap, (starts, targets) = self._android.heap, self._android.heap.references
        holders = heap.classes.objects[heap.classes.is_present & ~self.is_library]
        counts = starts[holders + 1] - starts[holders]
        places, holders = concatenated_ranges(starts[holders], counts), np.repeat(holders, counts)
        is_pool = self.is_machinery & np.array([name.endswith(_POOLS) for name in heap.classes.names])
        is_pool = heap.classes.hierarchy.any(is_pool)
        found = (targets[places] >= 0) & is_pool[heap.objects.classes[np.maximum(targets[places], 0)]]
        holders, places = holders[found], places[found]
        return self._android.names.members(holders, places - starts[holders]), targets[places]

    def _is_binding(self) -> Bools:
        """By class. A generated view binding has a root view, which a `KeyBinding` has not."""
        classes = self._android.heap.classes
        has_root = np.zeros(len(classes), np.bool_)
        has_root[
            classes.fields.owners[np.any([classes.fields.named(each) for each in _ROOT_VIEWS], axis=0)]
        ] = True
        found: Bools = classes.hierarchy.any(has_root) & np.array(
            [name.endswith(_BINDINGS) for name in classes.names]
        )
        return found

    def _is_capture(self) -> Bools:
        names, fields = self._android.names, self._android.heap.classes.fields
        is_capture = np.zeros(names.member_count, np.bool_)
        is_named = np.any([fields.names.starting_with(prefix) for prefix in CAPTURE_PREFIXES], axis=0)
        is_capture[FIRST_FIELD : names.first_static] = is_named[fields.name_rows]
        return is_capture

    def restarts(self, members: Indexes) -> Bools:
        found: Bools = np.array([*(each.restarts for each in self.libraries), False])[
            self.library_of[members]
        ]
        return found


def _beginnings(libraries: Sequence[Library]) -> tuple[str, ...]:
    return tuple(re.split(r"[*?\[]", name)[0] for library in libraries for name in library.classes)


def _rows_of(library: Library, names: dict[int, str]) -> list[int]:
    """Its pattern is slow to compile, and most heaps have few of the libraries."""
    beginnings = _beginnings([library])
    if not (rows := [row for row, name in names.items() if name.startswith(beginnings)]):
        return []
    pattern = re.compile(
        "|".join(fnmatch.translate(name + nested) for name in library.classes for nested in ("", "$*"))
    )
    return [row for row in rows if pattern.match(names[row])]
