"""Which classes are libraries and which are collections, and so how a reference reads in a path."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.slots import FIRST_FIELD, Member, SlotNames
from artdump_parsers.compute.columns import Bools, Bytes
from artdump_parsers.model.classes import STRING, Classes, Role


class MemberKind(IntEnum):
    """What following a reference adds to a path."""

    NAMED = 0
    PLUMBING = 1
    """A field of a collection: nothing, if it leads to more of the collection."""
    ELEMENTS = 2
    KEYS = 3
    VALUES = 4
    STATIC = 5
    """A path starts afresh."""
    NOTHING = 6


CONTENTS_NAMES = {MemberKind.ELEMENTS: "[]", MemberKind.KEYS: "[keys]", MemberKind.VALUES: "[values]"}

CAPTURE_PREFIXES = ("this$", "val$", "f$", "arg$", "$", "L$", "p$")
"""How javac, kotlinc and the desugarers name what an inner class, a lambda or a coroutine captures."""

_FEWEST_COPIES, _FEWEST_SCRIPTS, _MOST_IN_A_SCRIPT = 3, 5, 50
_PAYLOADS = {
    MemberKind.KEYS: ("key", "k"),
    MemberKind.VALUES: ("value", "val", "v"),
    MemberKind.ELEMENTS: ("item", "element", "data", "e"),
}


@dataclass(frozen=True)
class Conventions:
    """Each pattern is matched at the start of a class's name."""

    libraries: re.Pattern[str]
    collections: re.Pattern[str]
    """Those nested in one of them, such as its nodes, are its internals."""
    pools: re.Pattern[str]
    """They run tasks on threads of their own."""


class Folding(NamedTuple):
    member_kinds: Bytes
    is_container: Bools
    """By class: an array, a collection or a part of one."""
    is_internal: Bools
    is_generic: Bools
    """By class: its name says nothing of what an instance is for."""
    is_own_member: Bools
    """By member: one of the app's classes declares it."""
    is_pool: Bools
    is_anchor: Bools
    """By class: whether its statics start paths. The others belong to whatever pins their loader."""


def library_classes(heap: HeapModel, conventions: Conventions) -> Bools:
    """A mask of the classes that are not the app's own. One without a name, as in an image, is among them."""
    return heap.classes.names.matching(conventions.libraries) | heap.classes.is_unnamed


def library_declarers(heap: HeapModel, names: SlotNames, conventions: Conventions) -> Bools:
    """As `library_classes`, for all of `names.class_names`."""
    moved = [conventions.libraries.match(each) is not None for each in names.class_names[len(heap.classes) :]]
    return np.append(library_classes(heap, conventions), np.array(moved, np.bool_))


def pool_classes(classes: Classes, conventions: Conventions) -> Bools:
    return classes.hierarchy.any(classes.names.matching(conventions.pools))


def folding_for(heap: HeapModel, names: SlotNames, conventions: Conventions) -> Folding:
    classes, fields = heap.classes, heap.classes.fields
    is_collection = classes.names.matching(conventions.collections) & ~classes.is_array
    is_internal = np.zeros(len(classes), np.bool_)
    for row in np.flatnonzero(is_collection).tolist():
        is_internal[row] = (
            re.search(r"\$\w*(Node|Entry|Link|Bin|Segment|Index)$", classes.names[row]) is not None
        )
    is_internal = classes.hierarchy.any(is_internal)

    of_fields = np.where(is_collection[fields.owners], MemberKind.PLUMBING, MemberKind.NAMED)
    for row in np.flatnonzero((is_internal & is_collection)[fields.owners]).tolist():
        of_fields[row] = next(
            (kind for kind, own in _PAYLOADS.items() if fields.name(row) in own), of_fields[row]
        )
    of_fields[classes.named(STRING)[fields.owners]] = MemberKind.NOTHING
    member_kinds = np.full(names.member_count, MemberKind.NOTHING, np.uint8)
    member_kinds[Member.ELEMENT] = MemberKind.ELEMENTS
    member_kinds[FIRST_FIELD : names.first_static] = of_fields
    member_kinds[names.first_static :] = np.where(
        classes.statics.roles == Role.DECLARED.value, MemberKind.STATIC, MemberKind.NOTHING
    )
    is_container = classes.hierarchy.any(is_collection) | classes.is_array
    is_generic = is_collection | classes.is_array | classes.named(STRING)
    declaring = names.declaring_classes(np.arange(names.member_count))
    is_own_member = np.append(~library_declarers(heap, names, conventions), False)[declaring]
    is_anchor = ~_of_many_loaders(heap)
    member_kinds[FIRST_FIELD:][~is_anchor[np.append(fields.owners, classes.statics.owners)]] = (
        MemberKind.NOTHING
    )
    return Folding(
        member_kinds,
        is_container,
        is_internal,
        is_generic,
        is_own_member,
        pool_classes(classes, conventions),
        is_anchor,
    )


def _of_many_loaders(heap: HeapModel) -> Bools:
    """The classes of plugins and scripts: those that several loaders define, or many small ones of a kind."""
    classes = heap.classes
    rows = np.flatnonzero((classes.loaders >= 0) & ~classes.is_array)
    loaders, which, sizes = np.unique(classes.loaders[rows], return_inverse=True, return_counts=True)
    if len(loaders) < _FEWEST_COPIES:
        return np.zeros(len(classes), np.bool_)
    copies = Counter(classes.names[row] for row in rows.tolist())
    is_copied = np.array([copies[classes.names[row]] >= _FEWEST_COPIES for row in rows.tolist()])
    kinds, is_small = heap.objects.classes[loaders], sizes <= _MOST_IN_A_SCRIPT
    is_one_of_many = is_small & (np.bincount(kinds, is_small)[kinds] >= _FEWEST_SCRIPTS)
    return np.isin(classes.loaders, loaders[is_one_of_many | (2 * np.bincount(which, is_copied) > sizes)])
