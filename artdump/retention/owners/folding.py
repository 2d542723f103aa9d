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
from artdump.retention.owners.trie import (
    CLASS_SPAN,
    CLASSES,
    COLLECTION_LABEL_BASE,
    FOLDED,
    ROOT,
    ROOT_LABEL_BASE,
    SHARED_LABEL_BASE,
    Trie,
    child,
    find_child,
)
from artdump_parsers.compute.columns import NULL, Bools, Bytes, Indexes, Integers, Longs
from artdump_parsers.compute.kernels import helper, kernel, prefetch

PARTS_OF_A_WAY = 3


class ShortestPaths(NamedTuple):
    order: Indexes
    parents: Indexes
    slots: Indexes
    root_kinds: Bytes
    """By object: the kind of root that it is, plus one."""
    locals: Indexes
    """Those whose methods are known, rising."""
    methods: Longs
    """For each, its method's number, counted on from the kinds of root."""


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


@helper
def label_of(inputs: FoldInputs, holder: int, member: int, target: int) -> int:
    kind, held = inputs.folding.member_kinds[member], inputs.graph.class_of[target]
    if kind == MemberKind.STATIC.value:
        return member
    if kind == MemberKind.NOTHING.value or (
        kind == MemberKind.PLUMBING.value and inputs.folding.is_container[held]
    ):
        return FOLDED
    if kind >= MemberKind.ELEMENTS.value:
        return FOLDED if inputs.folding.is_internal[held] else COLLECTION_LABEL_BASE + int(kind)
    return FOLDED if held == inputs.graph.class_of[holder] else member


@helper
def _step(inputs: FoldInputs, nodes: Indexes, holder: int, slot: int, target: int) -> tuple[int, int]:
    """The node from which a reference leads on, and its label."""
    member = member_of(inputs.table, holder, slot)
    if inputs.folding.member_kinds[member] == MemberKind.STATIC.value:
        return ROOT, member
    label = label_of(inputs, holder, member, target)
    return nodes[holder], FOLDED if label >= COLLECTION_LABEL_BASE and nodes[holder] == CLASSES else label


@helper
def _is_anchor(inputs: FoldInputs, target: int) -> bool:
    described = described_class(inputs.table, target)
    return described >= 0 and inputs.folding.is_anchor[described]


@helper
def _root_label(inputs: FoldInputs, paths: ShortestPaths, target: int) -> int:
    kind, place = np.int64(paths.root_kinds[target]) - 1, np.searchsorted(paths.locals, target)
    if place < len(paths.locals) and paths.locals[place] == target:
        kind = paths.methods[place]
    return ROOT_LABEL_BASE + kind * CLASS_SPAN + inputs.graph.class_of[target]  # type: ignore[no-any-return]


@helper
def _prefetch_for_fold(
    inputs: FoldInputs,
    paths: ShortestPaths,
    shared_under: Indexes,
    trie: Trie,
    nodes: Indexes,
    is_entry: Bools,
    place: int,
) -> None:
    """An object's columns, then its holder's, and then those of its holder's node."""
    far, class_of = paths.order[place + 3 * LOOK_AHEAD], inputs.graph.class_of
    prefetch(paths.parents, far)
    prefetch(paths.slots, far)
    prefetch(class_of, far)
    prefetch(shared_under, far)
    prefetch(nodes, far)
    prefetch(is_entry, far)
    holder = paths.parents[paths.order[place + 2 * LOOK_AHEAD]]
    prefetch(nodes, holder)
    prefetch(class_of, holder)
    prefetch(is_entry, holder)
    holder = paths.parents[paths.order[place + LOOK_AHEAD]]
    prefetch(trie.first_entries, nodes[holder])
    prefetch(trie.labels, nodes[holder])
    prefetch(inputs.table.members, inputs.table.field_starts[class_of[holder]])


@kernel
def fold(
    inputs: FoldInputs,
    paths: ShortestPaths,
    shared_under: Indexes,
    first_nodes: Indexes,
    trie: Trie,
    nodes: Indexes,
    is_entry: Bools,
) -> None:
    """Gives each object its node, and says whether it is one that the node's label leads to.

    In the second round, `shared_under` has each shared object's dominator, or itself if it has none.
    """
    for place in range(len(paths.order)):
        target = paths.order[place]
        if place + 3 * LOOK_AHEAD < len(paths.order):
            _prefetch_for_fold(inputs, paths, shared_under, trie, nodes, is_entry, place)
        holder, held = paths.parents[target], inputs.graph.class_of[target]
        if _is_anchor(inputs, target):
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
        nodes[target] = child(trie, inputs.folding.is_own_member, node, label)
        is_chained = label == FOLDED and held == inputs.graph.class_of[holder] and is_entry[holder]
        is_entry[target] = is_chained or (label != FOLDED and trie.labels[nodes[target]] == label)


@helper
def _dominates(tree: Dominance, one: int, other: int) -> bool:
    position = tree.positions[one]
    return tree.firsts[position] <= tree.firsts[tree.positions[other]] < tree.ends[position]  # type: ignore[no-any-return]


@helper
def _start_of(trie: Trie, node: int) -> int:
    while trie.parents[node] != ROOT:
        node = trie.parents[node]
    return node


@kernel
def find_shared(
    inputs: FoldInputs,
    paths: ShortestPaths,
    tree: Dominance,
    trie: Trie,
    nodes: Indexes,
    shared_under: Indexes,
    first: int,
    end: int,
) -> None:
    """Marks the shared objects that a block of holders refers to.

    What it writes depends on the target alone, so blocks may run at once.
    """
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
            if find_child(trie, node, label) == own or _dominates(tree, target, holder):
                continue
            # Whatever dominates it within its own node, or its own collection, owns it.
            dominator = tree.objects[tree.dominators[tree.positions[target]]]
            above = NULL if dominator < 0 else nodes[dominator]
            # What only roots of one row hold, such as the threads of a pool, is that row's.
            if (
                dominator < 0
                and _start_of(trie, node) == _start_of(trie, own)
                and trie.labels[_start_of(trie, own)] >= ROOT_LABEL_BASE
            ):
                continue
            if above != own and not (
                COLLECTION_LABEL_BASE <= trie.labels[own] < ROOT_LABEL_BASE and above == trie.parents[own]
            ):
                shared_under[target] = target if dominator < 0 else dominator


@kernel
def list_sharers(
    inputs: FoldInputs,
    paths: ShortestPaths,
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
        end = slot_count(graph, holder) if nodes[holder] >= 0 else -1
        for slot in range(-1, end):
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
                way = child(ways, inputs.folding.is_own_member, way, ROOT_LABEL_BASE + 1 + part)  # type: ignore[arg-type]
            counts[way] += 1


@kernel
def survey(
    nodes: Indexes,
    rows: Indexes,
    is_entry: Bools,
    class_of: Indexes,
    positions: Indexes,
    retained: Integers,
    counts: Longs,
    heaviest: Longs,
    examples: Longs,
    is_mixed: Bools,
) -> None:
    """For each row of entries: their count, the heaviest, and whether any has another class.

    `rows` is by node, with a last one for the objects that have none.
    """
    for target in range(len(nodes)):
        row = rows[nodes[target]]
        if row >= 0 and is_entry[target]:
            is_mixed[row] |= counts[row] > 0 and class_of[examples[row]] != class_of[target]
            counts[row] += 1
            if retained[positions[target]] > heaviest[row]:
                heaviest[row], examples[row] = retained[positions[target]], target
