"""Gives every held object its place in the tree of paths."""

from typing import Any

import numpy as np

from artdump.core.paths import ARROW
from artdump.heap.census import sum_by
from artdump.heap.slots import SlotNames
from artdump.retention.dominators import sum_upwards
from artdump.retention.owners import folding, trie
from artdump.retention.owners.conventions import Conventions, Folding
from artdump.retention.owners.labels import Labels
from artdump.retention.search import Search
from artdump.retention.stacks import Stacks, method_words
from artdump.retention.ties import settle_by_member
from artdump.retention.view import Retention
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import for_each_block, side_by_side
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Integers, Longs
from artdump_parsers.model.snapshot import RootKind


class FoldedHeap:
    """The tree of paths, in which a parent has a lower number than its child.

    `nodes` is by object; `parents`, `labels` and `depths` are by node.
    """

    def __init__(
        self,
        retention: Retention,
        names: SlotNames,
        rules: Folding,
        stacks: Stacks,
        conventions: Conventions,
        separates_shared: bool = True,
    ) -> None:
        self._retention, view = retention, retention.view
        self.view = view
        roots = view.roots_of(np.unique(view.roots.objects[view.roots.frames >= 0]))
        frames = {
            each: frame
            for each, frame in zip(roots.objects.tolist(), stacks.frames_of(roots), strict=True)
            if frame
        }
        methods, numbers = np.unique([method_words(each) for each in frames.values()], return_inverse=True)
        self._locals = np.array(list(frames), np.int32), len(RootKind) + numbers.astype(np.int64)
        own = {method_words(each) for each in frames.values() if stacks.is_own(each)}
        self.words = Labels(view.heap, names, conventions, {each: each in own for each in methods.tolist()})
        self.folding = rules
        self._inputs = folding.FoldInputs(view.graph, names.table, self.folding, retention.weakest.value)
        self._shared_under = nothing = np.empty(0, np.int32)
        with progress.stage("Folding paths"):
            if not separates_shared:
                self._paths = self._shortest_paths(retention.paths)
                side_by_side(lambda: self._fold(nothing), self.words.prepare)
                return

            def first_round() -> trie.Trie:
                search = self._retention.paths.with_own_paths()
                settle_by_member(view.graph, names, search, retention.weakest)
                self._paths = self._shortest_paths(search)
                return self._fold(nothing)

            self._find_shared(side_by_side(first_round, self._weigh)[0])
            side_by_side(lambda: self._fold(self.nodes), self.words.prepare)

    def texts(self, nodes: Integers) -> Any:
        """Each one's path, or None for NULL, in a fold that has nothing shared."""
        is_needed = np.zeros(len(self.parents), np.bool_)
        above = nodes[nodes >= 0]
        while len(above := above[~is_needed[above]]):
            is_needed[above], above = True, self.parents[above]
        needed = np.flatnonzero(is_needed[1:]) + 1
        texts = self.words.texts(self.labels[needed])
        parents, depths = np.searchsorted(needed, self.parents[needed]), self.depths[needed]
        # Paths that begin alike share that work.
        for depth in range(2, int(depths.max(initial=0)) + 1):
            rows = np.flatnonzero(depths == depth)
            texts[rows] = texts[parents[rows]] + ARROW + texts[rows]
        return np.append(texts, np.array([None]))[np.where(nodes >= 0, np.searchsorted(needed, nodes), -1)]

    def lineages(self, nodes: Integers) -> Indexes:
        """A row for each node: the nodes of its path, and then ROOT, at least once."""
        found = np.full((len(nodes), int(self.depths.max()) + 1), trie.ROOT, np.int32)
        rows = np.flatnonzero(nodes)
        while len(rows):
            found[rows, self.depths[nodes[rows]] - 1] = nodes[rows]
            nodes = self.parents[nodes]
            rows = np.flatnonzero(nodes)
        return found

    def bytes_by_node(self) -> tuple[Longs, Longs]:
        """Java bytes and native bytes, with those of every longer path."""
        native, count = self.view.native, len(self.parents)
        java = sum_by(self.nodes, self.view.sizes, count)
        natives = sum_by(self.nodes[native.objects], native.sizes, count)
        for totals in (java, natives):
            sum_upwards(self.parents, totals)
        return java, natives

    def contents(self, nodes: Longs) -> tuple[Longs, Longs, Bools]:
        """For each: how many objects its label leads to, the heaviest, and whether all have its class."""
        counts, heaviest = np.zeros(len(nodes), np.int64), np.full(len(nodes), -1, np.int64)
        examples, is_mixed = np.zeros(len(nodes), np.int64), np.zeros(len(nodes), np.bool_)
        folding.survey(
            self.nodes,
            self._places_in(nodes),
            self._is_entry,
            self._inputs.graph.class_of,
            self._dominance.positions,
            self._weights,
            counts,
            heaviest,
            examples,
            is_mixed,
        )
        return counts, examples, ~is_mixed

    def entries(self, nodes: Integers) -> Indexes:
        """The objects that these nodes' labels lead to."""
        return np.flatnonzero((self._places_in(nodes)[self.nodes] >= 0) & self._is_entry).astype(np.int32)

    def ways_into(self, shared: Longs) -> Longs:
        """A row for each way in which these nodes' objects are held from outside.

        Its columns are their node, the holder's node, the label that leads on from it, and the references.
        """
        if not len(shared):
            return np.empty((0, folding.PARTS_OF_A_WAY + 1), np.int64)
        is_listed = self._shared_under >= 0
        is_listed[is_listed] = self._places_in(shared)[self.nodes[is_listed]] >= 0
        # A reference or a root adds two parts at most to its target's first.
        ways = trie.new_trie(2 * (len(self._inputs.graph.targets) + len(self.nodes)) + len(shared))
        counts = np.zeros(len(ways.parents), np.int64)
        folding.list_sharers(self._inputs, self._paths, self._dominance, self.nodes, is_listed, ways, counts)
        ends = np.flatnonzero(ways.depths[: ways.length[0]] == folding.PARTS_OF_A_WAY)
        parts = ways.labels[np.stack([ways.parents[ways.parents[ends]], ways.parents[ends], ends])]
        return np.column_stack([*(parts - trie.ROOT_LABEL_BASE - 1), counts[ends]])

    def _weigh(self) -> None:
        # No other analysis needs this tree, so it goes when the fold does.
        tree = self._retention.new_tree()
        self._dominance = folding.Dominance(tree.positions, tree.objects, tree.dominators, *tree.spans())
        self._weights = tree.retained(self.view.sizes, *self.view.native)

    def _shortest_paths(self, search: Search) -> folding.ShortestPaths:
        view = self._retention.view
        root_kinds = np.zeros(len(view.objects), np.uint8)
        root_kinds[search.adopted] = 1 + view.roots_of(search.adopted).kinds
        root_kinds[view.roots.objects[::-1]] = 1 + view.roots.kinds[::-1]
        order = search.order_down_to(self._retention.weakest)
        return folding.ShortestPaths(order, search.parents, search.slots, root_kinds, *self._locals)

    def _fold(self, first_nodes: Indexes) -> trie.Trie:
        count = len(self.view.objects)
        self.nodes: Indexes = np.full(count, NULL, np.int32)
        self._is_entry = np.zeros(count, np.bool_)
        given = self._inputs, self._paths, self._shared_under, first_nodes
        paths = trie.new_trie(count)
        folding.fold(*given, paths, self.nodes, self._is_entry)
        # The entries are not kept.
        used = slice(int(paths.length[0]))
        self.parents, self.labels, self.depths = paths.parents[used], paths.labels[used], paths.depths[used]
        return paths

    def _find_shared(self, paths: trie.Trie) -> None:
        self._shared_under = np.full(len(self.nodes), NULL, np.int32)
        compared = self._inputs, self._paths, self._dominance, paths, self.nodes, self._shared_under
        for_each_block(
            "Sharing", len(self.nodes), lambda first, end: folding.find_shared(*compared, first, end)
        )

    def _places_in(self, nodes: Integers) -> Indexes:
        """By node, with a last one for the objects that have none: its place among these, or NULL."""
        places = np.full(len(self.parents) + 1, NULL, np.int32)
        places[nodes] = np.arange(len(nodes))
        return places
