"""A tree of paths, as columns that compiled code fills. It grows as needed, so no path is ever left out."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import NULL, Bools, Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel

ROOT = 0
CLASSES = 1
"""The node of all class objects, and of what the runtime keeps for them."""

_DEEPEST = 32
# Most heaps have few paths, and a small table stays in the processor's cache.
_FIRST_ROOM = (1 << 17) - 3
_GROWTH = 2

FOLDED = -1
"""The label of a reference that adds nothing to a path."""

# A label is a member's number, or one of these bases with a number added.
COLLECTION_LABEL_BASE = 1 << 58
"""Add a MemberKind to get the label of [], [keys] or [values]."""
ROOT_LABEL_BASE = 1 << 59
"""Add the kind of root, or a local's method, times CLASS_SPAN, and the object's class."""
SHARED_LABEL_BASE = 1 << 60
"""Add the shared objects' class; for a generic class, also their first path's node times CLASS_SPAN."""
CLASS_SPAN = 1 << 32


class Trie(NamedTuple):
    """The nodes, and a hash table from a node and a label to a child or, for recursion, an ancestor."""

    length: Longs
    """The nodes in use, and the table's entries."""
    parents: Indexes
    labels: Longs
    depths: Bytes
    entry_nodes: Indexes
    """One more than the node, so that 0 is free."""
    entry_labels: Longs
    entry_results: Indexes


def is_contents(labels: Longs) -> Bools:
    return (labels >= COLLECTION_LABEL_BASE) & (labels < ROOT_LABEL_BASE)


def new_trie(expected: int) -> Trie:
    """A trie with only ROOT and CLASSES. `expected` entries keep that of a small heap small."""
    trie = _empty_trie(min(expected, _FIRST_ROOM) + 2)
    trie.labels[: CLASSES + 1], trie.depths[CLASSES] = FOLDED, 1
    return trie


def grown(trie: Trie) -> Trie:
    """A copy with more room, in which the nodes keep their numbers."""
    larger = _empty_trie(_GROWTH * len(trie.parents))
    for name in ("length", "parents", "labels", "depths"):
        column = getattr(trie, name)
        getattr(larger, name)[: len(column)] = column
    _copy_entries(trie, larger)
    return larger


def _empty_trie(nodes: int) -> Trie:
    entries = 2 << nodes.bit_length()
    return Trie(
        np.array([2, 0]),
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.uint8),
        np.zeros(entries, np.int32),
        np.empty(entries, np.int64),
        np.empty(entries, np.int32),
    )


@helper
def _entry(trie: Trie, node: int, label: int) -> int:
    """The place of this pair in the table, or the free one that it would get."""
    mixed = (np.uint64(label) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(node)) * np.uint64(
        0xD6E8FEB86659FD93
    )
    place = np.int64(mixed >> np.uint64(33)) & (len(trie.entry_nodes) - 1)
    while trie.entry_nodes[place] and (
        trie.entry_nodes[place] != node + 1 or trie.entry_labels[place] != label
    ):
        place = (place + 1) & (len(trie.entry_nodes) - 1)
    return place  # type: ignore[return-value]


@helper
def _recurring(trie: Trie, is_own_member: Bools, node: int, field: int) -> int:
    """Where the path has this field already, as in a tree of views; otherwise ROOT."""
    while node != ROOT and trie.labels[node] != field:
        label = trie.labels[node]
        # Two wrappers with the app's own field between them, such as two Lazy, hold unrelated things.
        if label >= SHARED_LABEL_BASE or (
            0 <= label < COLLECTION_LABEL_BASE and is_own_member[label] and not is_own_member[field]
        ):
            return ROOT
        node = trie.parents[node]
    return node


@kernel
def _copy_entries(old: Trie, new: Trie) -> None:
    for place in range(len(old.entry_nodes)):
        if old.entry_nodes[place]:
            free = _entry(new, np.int64(old.entry_nodes[place]) - 1, old.entry_labels[place])  # type: ignore[arg-type]
            new.entry_nodes[free], new.entry_labels[free] = old.entry_nodes[place], old.entry_labels[place]
            new.entry_results[free] = old.entry_results[place]


@helper
def has_room(trie: Trie, entries: int) -> bool:
    return trie.length[1] + 2 + entries <= len(trie.parents)  # type: ignore[no-any-return]


@helper
def find_child(trie: Trie, node: int, label: int) -> int:
    """Where the label leads from the node; NULL if no path goes that way."""
    if label == FOLDED:
        return node
    place = _entry(trie, node, label)
    return trie.entry_results[place] if trie.entry_nodes[place] else NULL


@helper
def child(trie: Trie, is_own_member: Bools, node: int, label: int) -> int:
    """Finds or adds it, given room for one entry. Past the limit of depth, it is the node itself."""
    if label == FOLDED:
        return node
    place = _entry(trie, node, label)
    if trie.entry_nodes[place]:
        return trie.entry_results[place]  # type: ignore[no-any-return]
    found = _recurring(trie, is_own_member, node, label) if label < COLLECTION_LABEL_BASE else ROOT
    if found == ROOT and trie.depths[node] >= _DEEPEST:
        found = node
    elif found == ROOT:
        found = trie.length[0]
        trie.length[0] += 1
        trie.parents[found], trie.labels[found], trie.depths[found] = node, label, trie.depths[node] + 1
    trie.entry_nodes[place], trie.entry_labels[place], trie.entry_results[place] = node + 1, label, found
    trie.length[1] += 1
    return found
