"""Folds every held object into a tree of paths, in compiled code.

An object's path is its shortest one, with collection internals, chains and recursion folded away. It is
shared if something that it does not dominate holds it by another path; it then starts a branch of its own,
under its dominator's. So that takes two rounds: one to have paths to compare, and one to move what is shared.
"""

from typing import NamedTuple

import numpy as np

from artdump.heap.slots import SlotTable, described_class, member_of
from artdump.retention.graph import LOOK_AHEAD, Graph, level_of, slot_count, target_of
from artdump.retention.owners.conventions import Folding, MemberKind
from artdump_parsers.compute.columns import NULL, Bools, Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import helper, kernel, prefetch

ROOT = 0
CLASSES = 1
"""The node of all class objects, and of what the runtime keeps for them."""

_DEEPEST = 32
_MOST_NODES = 1 << 21
_FOLDED = -1

# A label is a member's number, or one of these bases with a number added.
COLLECTION_LABEL_BASE = 1 << 58
"""Add a MemberKind to get the label of [], [keys] or [values]."""
ROOT_LABEL_BASE = 1 << 59
"""Add the kind of root times CLASS_SPAN, and the object's class."""
SHARED_LABEL_BASE = 1 << 60
"""Add the shared objects' class; for a generic class, also their first path's node times CLASS_SPAN."""
CLASS_SPAN = 1 << 32

PARTS_OF_A_WAY = 3


class Trie(NamedTuple):
    """Also a hash table, in which a node and a label lead to a child or, for recursion, to an ancestor."""

    length: Longs
    """The nodes in use, and the table's entries."""
    parents: Indexes
    labels: Longs
    depths: Bytes
    entry_nodes: Indexes
    """One more than the node, so that 0 is free."""
    entry_labels: Longs
    entry_results: Indexes


class Paths(NamedTuple):
    """The shortest paths, and by object the kind of root that it is, plus one."""

    order: Indexes
    parents: Indexes
    slots: Indexes
    root_kinds: Bytes


class Dominance(NamedTuple):
    positions: Indexes
    objects: Indexes
    dominators: Indexes
    firsts: Indexes
    ends: Indexes


class FoldInputs(NamedTuple):
    graph: Graph
    table: SlotTable
    folding: Folding
    weakest: int


def is_contents(label: int) -> bool:
    return COLLECTION_LABEL_BASE <= label < ROOT_LABEL_BASE


def new_trie(most_entries: int) -> Trie:
    nodes = min(most_entries + 2, _MOST_NODES)
    entries = 2 << nodes.bit_length()
    trie = Trie(
        np.array([2, 0]),
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.int64),
        np.zeros(nodes, np.uint8),
        np.zeros(entries, np.int32),
        np.empty(entries, np.int64),
        np.empty(entries, np.int32),
    )
    trie.labels[: CLASSES + 1], trie.depths[CLASSES] = _FOLDED, 1
    return trie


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


@helper
def _is_full(trie: Trie) -> bool:
    return trie.length[1] + 2 >= len(trie.parents)  # type: ignore[no-any-return]


@helper
def _child(trie: Trie, is_own_member: Bools, node: int, label: int) -> int:
    """Past the limits of depth and size, a child is folded into its parent."""
    if label == _FOLDED:
        return node
    place = _entry(trie, node, label)
    if trie.entry_nodes[place]:
        return trie.entry_results[place]  # type: ignore[no-any-return]
    if _is_full(trie):
        return node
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


@helper
def _step(inputs: FoldInputs, nodes: Indexes, holder: int, slot: int, target: int) -> tuple[int, int]:
    """The node from which a reference leads on, and its label."""
    member = member_of(inputs.table, holder, slot)
    kind, held = inputs.folding.member_kinds[member], inputs.graph.class_of[target]
    if kind == MemberKind.STATIC.value:
        return ROOT, member
    label = member
    if kind == MemberKind.NOTHING.value or (
        kind == MemberKind.PLUMBING.value and inputs.folding.is_container[held]
    ):
        label = _FOLDED
    elif kind >= MemberKind.ELEMENTS.value:
        label = (
            _FOLDED
            if inputs.folding.is_internal[held] or nodes[holder] == CLASSES
            else COLLECTION_LABEL_BASE + kind
        )
    elif held == inputs.graph.class_of[holder]:
        label = _FOLDED
    return nodes[holder], label


@helper
def _root_label(inputs: FoldInputs, paths: Paths, target: int) -> int:
    kind = np.int64(paths.root_kinds[target]) - 1
    return ROOT_LABEL_BASE + kind * CLASS_SPAN + inputs.graph.class_of[target]  # type: ignore[no-any-return]


@kernel
def fold(
    inputs: FoldInputs,
    paths: Paths,
    shared_under: Indexes,
    first_nodes: Indexes,
    trie: Trie,
    nodes: Indexes,
    is_entry: Bools,
    may_grow: bool,
) -> bool:
    """Gives each object its node, and says whether it is one that the node's label leads to.

    In the second round, `shared_under` has each shared object's dominator, or itself if it has none.
    If the trie `may_grow`, it gives up and returns False when that is full.
    """
    for place, target in enumerate(paths.order):
        if may_grow and _is_full(trie):
            return False
        if place + LOOK_AHEAD < len(paths.order):
            coming = paths.order[place + LOOK_AHEAD]
            prefetch(paths.parents, coming)
            prefetch(paths.slots, coming)
            prefetch(inputs.graph.class_of, coming)
            prefetch(shared_under, coming)
            prefetch(nodes, coming)
            prefetch(is_entry, coming)
        holder, held = paths.parents[target], inputs.graph.class_of[target]
        if described_class(inputs.table, target) >= 0:
            nodes[target], is_entry[target] = CLASSES, True
            continue
        if len(shared_under) and shared_under[target] >= 0:
            dominator = shared_under[target]
            node = ROOT if dominator == target or nodes[dominator] == CLASSES else nodes[dominator]
            label = (
                SHARED_LABEL_BASE
                + held
                + (first_nodes[target] * CLASS_SPAN if inputs.folding.is_generic[held] else 0)
            )
        elif holder < 0:
            node, label = ROOT, _root_label(inputs, paths, target)
        else:
            node, label = _step(inputs, nodes, holder, paths.slots[target], target)
        nodes[target] = _child(trie, inputs.folding.is_own_member, node, label)
        is_chained = label == _FOLDED and held == inputs.graph.class_of[holder] and is_entry[holder]
        is_entry[target] = is_chained or (label != _FOLDED and trie.labels[nodes[target]] == label)
    return True


@helper
def _dominates(tree: Dominance, one: int, other: int) -> bool:
    position = tree.positions[one]
    return tree.firsts[position] <= tree.firsts[tree.positions[other]] < tree.ends[position]  # type: ignore[no-any-return]


@kernel
def find_shared(
    inputs: FoldInputs,
    paths: Paths,
    tree: Dominance,
    trie: Trie,
    nodes: Indexes,
    shared_under: Indexes,
    first: int,
    end: int,
) -> None:
    """Over a block of holders. What it writes depends on the target alone, so blocks may run at once."""
    graph = inputs.graph
    for holder in range(first, end):
        for slot in range(slot_count(graph, holder) if nodes[holder] >= 0 else 0):
            target = target_of(graph, holder, slot)
            if target < 0 or level_of(graph, holder, slot) > inputs.weakest:
                continue
            is_on_path = paths.parents[target] == holder and paths.slots[target] == slot
            if is_on_path or shared_under[target] >= 0 or described_class(inputs.table, target) >= 0:
                continue
            own = nodes[target]
            node, label = _step(inputs, nodes, holder, slot, target)
            if label != _FOLDED:
                place = _entry(trie, node, label)
                node = trie.entry_results[place] if trie.entry_nodes[place] else NULL
            if node == own or _dominates(tree, target, holder):
                continue
            # Whatever dominates it within its own node, or its own collection, owns it.
            dominator = tree.objects[tree.dominators[tree.positions[target]]]
            above = NULL if dominator < 0 else nodes[dominator]
            if above != own and not (
                COLLECTION_LABEL_BASE <= trie.labels[own] < ROOT_LABEL_BASE and above == trie.parents[own]
            ):
                shared_under[target] = target if dominator < 0 else dominator


@kernel
def list_sharers(
    inputs: FoldInputs,
    paths: Paths,
    tree: Dominance,
    nodes: Indexes,
    is_listed: Bools,
    ways: Trie,
    counts: Longs,
) -> None:
    """Counts, for the objects that `is_listed`, each way in which they are held.

    A way is three levels of `ways`: their node, the holder's node, and the label. All are offset by
    ROOT_LABEL_BASE, which keeps them from being taken for recursion.
    """
    graph = inputs.graph
    for holder in range(len(nodes)):
        # Slot -1 stands for being a root.
        for slot in range(-1, slot_count(graph, holder) if nodes[holder] >= 0 else -1):
            target = holder if slot < 0 else target_of(graph, holder, slot)
            if target < 0 or not is_listed[target]:
                continue
            if slot < 0 and paths.root_kinds[target]:
                node, label = ROOT, _root_label(inputs, paths, target)
            elif (
                slot < 0 or level_of(graph, holder, slot) > inputs.weakest or _dominates(tree, target, holder)
            ):
                continue
            else:
                node, label = _step(inputs, nodes, holder, slot, target)
            way = ROOT
            for part in (np.int64(nodes[target]), np.int64(node), np.int64(label)):
                way = _child(ways, inputs.folding.is_own_member, way, ROOT_LABEL_BASE + 1 + part)  # type: ignore[arg-type]
            counts[way] += 1


@kernel
def survey(
    nodes: Indexes,
    rows: Indexes,
    is_entry: Bools,
    class_of: Indexes,
    positions: Indexes,
    retained: Longs,
    counts: Longs,
    heaviest: Longs,
    classes: Longs,
    is_mixed: Bools,
) -> None:
    """For each row of entries: their count, the class of the heaviest, and whether any has another.

    `rows` is by node, with a last one for the objects that have none.
    """
    for target in range(len(nodes)):
        row = rows[nodes[target]]
        if row >= 0 and is_entry[target]:
            is_mixed[row] |= counts[row] > 0 and classes[row] != class_of[target]
            counts[row] += 1
            if retained[positions[target]] > heaviest[row]:
                heaviest[row], classes[row] = retained[positions[target]], class_of[target]
