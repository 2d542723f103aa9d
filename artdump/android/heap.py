"""One heap's retention, with what Android adds to it. Each part is computed when first used."""

from typing import Any

import numpy as np

from artdump.android import gaps
from artdump.android.conventions import CONVENTIONS
from artdump.android.native_sizes import BITMAP, registered_native_sizes
from artdump.android.stripping import has_zeroed_fields
from artdump.android.thread_names import DiscreetPathWriter
from artdump.collector.immortals import immortal_as
from artdump.core.cache import Cache, once
from artdump.core.frames import text_column
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.renaming import clear_frame
from artdump.heap.slots import SlotNames
from artdump.heap.values import Values
from artdump.retention.ahat import ahat_view
from artdump.retention.levels import Level
from artdump.retention.owners.conventions import Folding, folding_for
from artdump.retention.owners.folded_heap import FoldedHeap
from artdump.retention.owners.following import Follower
from artdump.retention.owners.naming import owner_tree
from artdump.retention.owners.precedence import Settled, settle
from artdump.retention.owners.tree import OwnerTree
from artdump.retention.path_tables import PathWriter
from artdump.retention.stacks import Stacks
from artdump.retention.view import Retention, View, graph_of, real_view
from artdump_parsers.compute.blocks import side_by_side
from artdump_parsers.compute.columns import Indexes, Integers, Longs
from artdump_parsers.mapping import Mapping
from artdump_parsers.model.classes import REFERENCE
from artdump_parsers.notices import Notice


class AndroidHeap:
    def __init__(self, flagged: FlaggedHeap, cache: Cache, mapping: Mapping | None = None) -> None:
        self._mapping = mapping
        self.flagged, self.heap, self.cache = flagged, flagged.heap, cache

    @once
    def notices(self) -> tuple[Notice, ...]:
        return tuple(gaps.input_notices(self.flagged))

    @once
    def values(self) -> Values:
        return Values(self.heap)

    @once
    def names(self) -> SlotNames:
        return SlotNames(self.heap)

    @once
    def folding(self) -> Folding:
        return folding_for(self.heap, self.names, CONVENTIONS)

    @once
    def view(self) -> View:
        graph = graph_of(self.heap, self.flagged.kinds)
        # `am dumpheap -b` hangs the bitmaps' pictures from this static, only while it writes the dump.
        slots = [self.values.static_slots(BITMAP, "dumpData")]
        # The collector chains references through these fields, whoever holds them.
        references = self.values.instances_of(REFERENCE)
        slots += [self.values.slots(references, REFERENCE, name) for name in ("discovered", "pendingNext")]
        idle = np.concatenate(slots)
        graph = graph.without(idle[idle >= 0])
        return real_view(self.heap, graph, registered_native_sizes(self.values), immortal_as(self.flagged))

    @property
    def has_native_sizes(self) -> bool:
        """Whether the input tells native sizes. A heap graph does from Android 13; every app has some."""
        return (self.heap.origin.has_values and not self.is_zeroed) or len(self.view.native.objects) > 0

    @once
    def is_zeroed(self) -> bool:
        return has_zeroed_fields(self.values)

    @once
    def ahat_view(self) -> View:
        native = registered_native_sizes(self.values, like_ahat=True)
        return ahat_view(self.heap, graph_of(self.heap, self.flagged.kinds), native)

    def retention(self, weakest: Level, like_ahat: bool = False) -> Retention:
        view = self.ahat_view if like_ahat else self.view
        return self.cache.get(
            (Retention, weakest, like_ahat), lambda: Retention(view, weakest), is_large=True
        )

    @once
    def stacks(self) -> Stacks:
        by_thread = self.heap.snapshot.contents.thread_stacks()
        clear = {
            serial: [clear_frame(each, self._mapping) for each in stack]
            for serial, stack in by_thread.items()
        }
        return Stacks(clear, CONVENTIONS.libraries)

    @once
    def settled(self) -> Settled:
        return settle(self.view, self.stacks, CONVENTIONS)

    def ownership(self, weakest: Level) -> Retention:
        """As `retention`, with the same reachability, but where the more lasting of two holders wins."""

        def prepared() -> Retention:
            # What needs Python runs while the search does not.
            settled, _ = side_by_side(lambda: self.settled, lambda: (self.folding, self.view.sizes))
            return Retention(settled.view, weakest)

        return self.cache.get((Settled, weakest), prepared, is_large=True)

    def any_retention(self, like_ahat: bool) -> Retention:
        """Whichever is at hand, for reachability, which is the same whatever holds."""
        for level in Level:
            if (Settled, level) in self.cache and not like_ahat:
                return self.ownership(level)
        at_hand = (level for level in Level if (Retention, level, like_ahat) in self.cache)
        return self.retention(next(at_hand, Level.SOFT), like_ahat)

    def folded(self, weakest: Level) -> FoldedHeap:
        """It is large, and is not kept."""
        return FoldedHeap(self.ownership(weakest), self.names, self.folding, self.stacks, CONVENTIONS)

    def owners(self, weakest: Level, wanted: frozenset[str] = frozenset()) -> OwnerTree:
        """The heaviest paths, and those `wanted`."""
        return self.cache.get((OwnerTree, weakest, wanted), lambda: owner_tree(self.folded(weakest), wanted))

    def follower(self) -> Follower:
        return self.cache.get(Follower, lambda: Follower(self.view, self.names, self.values, self.folding))

    def shortest_paths(self, retention: Retention) -> FoldedHeap:
        """Each object under its shortest path, however many others hold it."""
        return self.cache.get(
            (FoldedHeap, retention.weakest, retention.view is self.view),
            lambda: FoldedHeap(
                retention, self.names, self.folding, self.stacks, CONVENTIONS, separates_shared=False
            ),
            is_large=True,
        )

    def writer(self, weakest: Level, with_values: bool = False) -> PathWriter:
        return (PathWriter if with_values else DiscreetPathWriter)(
            self.view, self.retention(weakest).paths, self.names, self.values
        )

    def by_shortest_path(self) -> FoldedHeap:
        """As the methods below name owners."""
        return self.shortest_paths(self.ownership(Level.SOFT))

    def owner_nodes(self, objects: Integers) -> Indexes:
        """A number for each object's folded shortest path; NULL if it is not held."""
        return self.by_shortest_path().nodes[objects] if len(objects) else np.empty(0, np.int32)

    def owner_column(self, objects: Integers) -> Any:
        return self.owner_names(self.owner_nodes(objects))

    def main_owners(self, objects: Integers, groups: Integers) -> tuple[Longs, Longs]:
        """For each group, numbered from 0: the node that holds most of its objects, and how many nodes do."""
        pairs, counts = np.unique(
            (groups.astype(np.int64) << 32) + self.owner_nodes(objects) + 1, return_counts=True
        )
        pairs = pairs[np.lexsort((-counts, pairs >> 32))]
        _, firsts, paths = np.unique(pairs >> 32, return_index=True, return_counts=True)
        return (pairs[firsts] & 0xFFFFFFFF) - 1, paths

    def owner_names(self, nodes: Integers) -> Any:
        return text_column(self.by_shortest_path().texts(nodes) if len(nodes) else [])
