"""A tree of paths, as columns that compiled code fills. It has room for all, so no path is ever left out."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import NULL, Bools, Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import helper
from artdump_parsers.model.snapshot import MOST_OBJECTS

ROOT = 0
CLASSES = 1
"""The node of all class objects, and of what the runtime keeps for them."""

_DEEPEST = 32
_MOST_LISTED = 4
_ENTRIES_A_BUCKET = 16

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
    """The nodes, and entries that lead from a node and a label to a child or, for recursion, an ancestor.

    A node lists its first few entries itself, which are then at hand when it is. The others are in a
    hash table. Entries are numbered from 1.
    """

    length: Longs
    """The nodes in use, and the entries."""
    parents: Indexes
    labels: Longs
    depths: Bytes
    first_entries: Indexes
    buckets: Indexes
    next_entries: Indexes
    entry_nodes: Indexes
    entry_labels: Longs
    entry_results: Indexes


def is_contents(labels: Longs) -> Bools:
    return (labels >= COLLECTION_LABEL_BASE) & (labels < ROOT_LABEL_BASE)


def new_trie(entries: int) -> Trie:
    """A trie with only ROOT and CLASSES. Room for the worst case costs nothing until it is touched."""
    room = min(entries + 2, MOST_OBJECTS)
    trie = Trie(
        length=np.array([2, 0]),
        parents=np.zeros(room, np.int32),
        labels=np.zeros(room, np.int64),
        depths=np.zeros(room, np.uint8),
        first_entries=np.zeros(room, np.int32),
        buckets=np.zeros(1 << (room // _ENTRIES_A_BUCKET).bit_length(), np.int32),
        next_entries=np.empty(room, np.int32),
        entry_nodes=np.empty(room, np.int32),
        entry_labels=np.empty(room, np.int64),
        entry_results=np.empty(room, np.int32),
    )
    trie.labels[: CLASSES + 1], trie.depths[CLASSES] = FOLDED, 1
    return trie


@helper
def _entry(trie: Trie, node: int, label: int) -> tuple[int, int]:
    """That of this pair, or 0; and its bucket, or NULL if it belongs on the node's own list."""
    entry, listed = trie.first_entries[node], 0
    while entry and trie.entry_labels[entry] != label:
        entry, listed = trie.next_entries[entry], listed + 1
    if entry or listed < _MOST_LISTED:
        return entry, NULL
    mixed = (np.uint64(label) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(node)) * np.uint64(
        0xD6E8FEB86659FD93
    )
    bucket = int(np.int64(mixed >> np.uint64(33)) & (len(trie.buckets) - 1))
    entry = trie.buckets[bucket]
    while entry and (trie.entry_labels[entry] != label or trie.entry_nodes[entry] != node):
        entry = trie.next_entries[entry]
    return entry, bucket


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


@helper
def find_child(trie: Trie, node: int, label: int) -> int:
    """Where the label leads from the node; NULL if no path goes that way."""
    if label == FOLDED:
        return node
    entry, _ = _entry(trie, node, label)
    return trie.entry_results[entry] if entry else NULL


@helper
def child(trie: Trie, is_own_member: Bools, node: int, label: int) -> int:
    """Finds or adds it. Past the limit of depth, it is the node itself."""
    if label == FOLDED:
        return node
    entry, bucket = _entry(trie, node, label)
    if entry:
        return trie.entry_results[entry]  # type: ignore[no-any-return]
    found = _recurring(trie, is_own_member, node, label) if label < COLLECTION_LABEL_BASE else ROOT
    if found == ROOT and trie.depths[node] >= _DEEPEST:
        found = node
    elif found == ROOT:
        found = trie.length[0]
        trie.length[0] += 1
        trie.parents[found], trie.labels[found], trie.depths[found] = node, label, trie.depths[node] + 1
    entry = trie.length[1] = trie.length[1] + 1
    trie.entry_nodes[entry], trie.entry_labels[entry], trie.entry_results[entry] = node, label, found
    if bucket == NULL:
        trie.next_entries[entry], trie.first_entries[node] = trie.first_entries[node], entry
    else:
        trie.next_entries[entry], trie.buckets[bucket] = trie.buckets[bucket], entry
    return found
