"""The heaviest paths of a heap, with their names."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from artdump.core.cache import once
from artdump.core.paths import Link, Path, Step
from artdump.heap.census import sum_by
from artdump.heap.class_names import stable_name
from artdump.heap.slots import SlotNames
from artdump.retention.owners import trie
from artdump.retention.owners.conventions import Conventions, folding_for
from artdump.retention.owners.labels import Labels
from artdump.retention.owners.sharers import Sharers
from artdump.retention.owners.stack_roots import without_redundant_stack_roots
from artdump.retention.owners.ties import with_ties_settled
from artdump.retention.view import Retention
from artdump_parsers.compute import progress
from artdump_parsers.compute.blocks import for_each_block, side_by_side
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Integers, Longs
from artdump_parsers.model.classes import STRING
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.notices import Notice

FEW = 3
"""More objects than this are a crowd, rather than each a thing of its own."""

_MOST_NAMED = 5000
_USUAL_NODES = (1 << 17) - 3
_MOST_WAYS = 1 << 17
# Among more sharers than this, no three are to blame for a crowd of strings or arrays.
_MANY_SHARERS = 12


@dataclass(eq=False)
class Owner:
    """A path. Its bytes include those of every longer one."""

    parent: "Owner | None"
    step: Step
    """The path's last."""
    key: str
    """Tells it from its siblings, and is the same in another dump of the app."""
    is_own_code: bool
    java_bytes: int
    native_bytes: int
    instances: int
    """Those that the path's last step leads to."""
    class_name: str
    """Of the heaviest of them."""
    is_one_class: bool
    is_leaf: bool
    """Whether those are strings or primitive arrays."""
    children: list["Owner"] = field(default_factory=list)
    is_capture: bool = False
    """Whether the last step is what one of the app's lambdas or inner classes captured."""
    is_known_by_sharers: bool = False
    """For shared strings, arrays and collections. Their siblings of one class have the same key."""

    @property
    def link(self) -> Link:
        return self.step.link

    @property
    def path(self) -> Path:
        return Path([*(self.parent.path if self.parent else ()), self.step])

    @property
    def shared_start(self) -> "Owner | None":
        """The last shared objects on this path."""
        return self if self.link is Link.SHARED else self.parent and self.parent.shared_start


class OwnerTree(NamedTuple):
    starts: list[Owner]
    java_bytes: int
    native_bytes: int
    """Both of all that is held."""
    notices: tuple[Notice, ...] = ()


class FoldedHeap:
    """Every held object's place in the tree of paths."""

    def __init__(
        self, retention: Retention, names: SlotNames, conventions: Conventions, separates_shared: bool = True
    ) -> None:
        self._retention = without_redundant_stack_roots(retention) if separates_shared else retention
        heap = retention.view.heap
        self._labels, self._classes = Labels(heap, names, conventions), heap.classes
        self._inputs = trie.FoldInputs(
            retention.view.graph, names.table, folding_for(heap, names, conventions), retention.weakest.value
        )
        self.notices: tuple[Notice, ...] = ()
        self._shared_under = nothing = np.empty(0, np.int32)
        with progress.stage("Folding paths"):
            if not separates_shared:
                self._paths = self._shortest_paths()
                self._fold(nothing)
                return

            def first_round() -> None:
                self._paths = with_ties_settled(self._inputs, self._shortest_paths(), self._retention.levels)
                self._fold(nothing)

            side_by_side(first_round, lambda: (self._dominance, self._weights))
            retention.take_levels_from(self._retention)
            self._shared_under = np.full(len(self.nodes), NULL, np.int32)
            compared = self._inputs, self._paths, self._dominance, self._trie, self.nodes, self._shared_under
            for_each_block(
                "Sharing", len(self.nodes), lambda first, end: trie.find_shared(*compared, first, end)
            )
            self._fold(self.nodes)

    def path_of(self, node: int) -> Path:
        steps = []
        while node != trie.ROOT:
            steps.append(self._labels.step(int(self._trie.labels[node])))
            node = int(self._trie.parents[node])
        return Path(reversed(steps))

    def owners(self) -> OwnerTree:
        """The heaviest paths."""
        view, count = self._retention.view, int(self._trie.length[0])
        native = view.native
        java = self._rolled_up(sum_by(self.nodes, view.sizes, count))
        natives = self._rolled_up(sum_by(self.nodes[native.objects], native.sizes, count))
        # A parent is at least as heavy as its child and has a lower number, so it is never left out.
        weights = java + natives
        kept = np.sort(np.argsort(-weights[1:], kind="stable")[:_MOST_NAMED] + 1)
        kept = kept[weights[kept] > 0]
        surveyed, ways_in = side_by_side(lambda: self._contents(kept), lambda: self._sharers(kept))
        instances, class_rows, is_one_class = surveyed
        sharers = ways_in.ranked(dict(zip(kept.tolist(), instances.tolist(), strict=True)))

        classes, named = self._classes, dict[int, Owner]()
        is_leaf = (classes.is_array & ~classes.is_object_array) | classes.named(STRING)
        for row, node in enumerate(kept.tolist()):
            parent, label = named.get(int(self._trie.parents[node])), int(self._trie.labels[node])
            step, is_own_code, is_generic = self._labels.step(label), self._labels.is_own_code(label), False
            if label >= trie.SHARED_LABEL_BASE:
                ways = sharers.get(node, [])
                paths, is_generic = (
                    ways_in.paths_of(ways),
                    bool(self._inputs.folding.is_generic[class_rows[row]]),
                )
                is_wide = is_generic and int(instances[row]) > FEW and len(paths) > _MANY_SHARERS
                step = Step(Link.SHARED, step.name, sharers=paths, is_widely_shared=is_wide)
                is_own_code |= not is_wide and any(way.is_own_code for way in ways[:1])
            amounts = int(java[node]), int(natives[node]), int(instances[row])
            contents = (
                stable_name(classes.names[class_rows[row]]),
                bool(is_one_class[row]),
                bool(is_leaf[class_rows[row]]),
            )
            named[node] = Owner(
                parent,
                step,
                self._labels.key(label),
                is_own_code,
                *amounts,
                *contents,
                is_capture=self._labels.is_capture(label),
                is_known_by_sharers=is_generic,
            )
            if parent:
                parent.children.append(named[node])
        return OwnerTree(
            [owner for owner in named.values() if owner.parent is None],
            int(java[trie.ROOT]),
            int(natives[trie.ROOT]),
        )

    @once
    def _dominance(self) -> trie.Dominance:
        tree = self._retention.tree
        return trie.Dominance(tree.positions, tree.objects, tree.dominators, *tree.spans)

    @once
    def _weights(self) -> Longs:
        return self._retention.weights()

    def _shortest_paths(self) -> trie.Paths:
        view, search = self._retention.view, self._retention.paths
        root_kinds = np.zeros(len(view.objects), np.uint8)
        root_kinds[search.adopted] = 1 + RootKind.VM_INTERNAL
        root_kinds[view.roots.objects[::-1]] = 1 + view.roots.kinds[::-1]
        order = search.order[: np.count_nonzero(search.levels <= self._retention.weakest.value)]
        return trie.Paths(order, search.parents, search.slots, root_kinds)

    def _fold(self, first_nodes: Indexes) -> None:
        count = len(self._retention.view.objects)
        self.nodes: Indexes = np.full(count, NULL, np.int32)
        self._is_entry = np.zeros(count, np.bool_)
        # Most heaps have few paths, and a small table stays in the processor's cache.
        for room in sorted({min(count + 1, _USUAL_NODES), count + 1}):
            self._trie = trie.new_trie(room)
            folded = self._trie, self.nodes, self._is_entry
            if trie.fold(self._inputs, self._paths, self._shared_under, first_nodes, *folded, room <= count):
                break

    def _rolled_up(self, totals: Longs) -> Longs:
        depths = self._trie.depths[: len(totals)]
        for depth in range(int(depths.max()), 0, -1):
            nodes = np.flatnonzero(depths == depth)
            np.add.at(totals, self._trie.parents[nodes], totals[nodes])
        return totals

    def _row_of_nodes(self, kept: Integers) -> Indexes:
        rows = np.full(int(self._trie.length[0]) + 1, NULL, np.int32)
        rows[kept] = np.arange(len(kept))
        return rows

    def _contents(self, kept: Longs) -> tuple[Longs, Longs, Bools]:
        """By kept node: how many objects its label leads to, their heaviest's class, and if all have it."""
        retention = self._retention
        counts, heaviest = np.zeros(len(kept), np.int64), np.full(len(kept), -1, np.int64)
        class_rows, is_mixed = np.zeros(len(kept), np.int64), np.zeros(len(kept), np.bool_)
        trie.survey(
            self.nodes,
            self._row_of_nodes(kept),
            self._is_entry,
            self._inputs.graph.class_of,
            retention.tree.positions,
            self._weights,
            counts,
            heaviest,
            class_rows,
            is_mixed,
        )
        return counts, class_rows, ~is_mixed

    def _sharers(self, kept: Longs) -> Sharers:
        """For each kept node of shared objects: the paths that hold them."""
        sharers = Sharers(self._trie, self._labels)
        wanted = kept[self._trie.labels[kept] >= trie.SHARED_LABEL_BASE]
        if not len(wanted):
            return sharers
        is_listed = self._shared_under >= 0
        is_listed[is_listed] = self._row_of_nodes(wanted)[self.nodes[is_listed]] >= 0
        ways = trie.new_trie(_MOST_WAYS)
        counts = np.zeros(len(ways.parents), np.int64)
        trie.list_sharers(self._inputs, self._paths, self._dominance, self.nodes, is_listed, ways, counts)
        ends = np.flatnonzero(ways.depths == trie.PARTS_OF_A_WAY)
        parts = ways.labels[np.stack([ways.parents[ways.parents[ends]], ways.parents[ends], ends])]
        for shared, node, label, count in zip(
            *(parts - trie.ROOT_LABEL_BASE - 1).tolist(), counts[ends].tolist(), strict=True
        ):
            sharers.add(shared, node, label, count)
        return sharers
