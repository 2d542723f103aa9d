"""Fills the reference slots of a block, so that all of it but the garbage hangs from a few objects."""

import numpy as np
from numpy.typing import NDArray

from artdump_parsers.model.value_types import ValueType
from dumpbuilder import library
from dumpbuilder.phone.catalog import Catalog
from dumpbuilder.phone.population import HASH_TABLE, SOFT_REFERENCE, WEAK_REFERENCE, Population
from dumpbuilder.phone.ragged import Ints, rows_and_ranks, starts_of

_LISTED_REFERENCES = (library.FINALIZER_REFERENCE, library.CLEANER)
_TOP_SHARE = 0.005
_CROSS_LINK_SHARE = 0.2
_OUTWARD_SHARE = 0.25
_ADOPTION_ROUNDS = 6


class Links:
    """`targets` has the id in each slot. `tops` are the ids that something outside the block must hold.

    Objects from position `young` on are mostly garbage. `older` are ids outside the block to point at.
    """

    def __init__(
        self,
        catalog: Catalog,
        objects: Population,
        ids: Ints,
        rng: np.random.Generator,
        young: int,
        older: Ints,
    ) -> None:
        self._catalog, self._objects, self._ids, self._rng = catalog, objects, ids, rng
        is_array = catalog.element_type[objects.cls] == ValueType.OBJECT
        counts = np.where(is_array, objects.length, catalog.slot_count[objects.cls])
        self._first_slot = starts_of(counts)
        self.owners, self.ranks = rows_and_ranks(counts)
        self.targets = np.zeros(len(self.owners), np.int64)
        self._open = self._open_slots()
        self._needs_owner = objects.rank == 0
        self._needs_owner[young:] &= rng.random(len(ids) - young) < 0.3

        self._link_collections()
        list_heads = self._link_references(young)
        self.tops: Ints = ids[np.concatenate([list_heads, self._adopt()])]
        self._cross_link(older)

    def _of(self, class_name: str) -> Ints:
        return np.flatnonzero(self._objects.cls == self._catalog.index[class_name])

    def _slots(self, owners: Ints, class_name: str, field: str) -> Ints:
        return self._first_slot[owners] + self._catalog.slot(class_name, field)

    def _set(self, owners: Ints, class_name: str, field: str, targets: Ints) -> None:
        self.targets[self._slots(owners, class_name, field)] = self._ids[targets]

    def _open_slots(self) -> NDArray[np.bool_]:
        """Those that may hold any object."""
        closed = (library.HASH_MAP, HASH_TABLE, library.HASH_NODE, library.ARRAY_LIST, library.LINKED_LIST)
        closed_too = (library.LINKED_NODE, WEAK_REFERENCE, SOFT_REFERENCE, *_LISTED_REFERENCES)
        is_closed = np.isin(self._objects.cls, [self._catalog.index[name] for name in closed + closed_too])
        is_open = ~is_closed[self.owners]
        for name, field in [
            (library.HASH_NODE, "key"),
            (library.HASH_NODE, "value"),
            (library.LINKED_NODE, "item"),
        ]:
            is_open[self._slots(self._of(name), name, field)] = True
        return is_open

    def _link_collections(self) -> None:
        rank, members = self._objects.rank, self._objects.members
        for name, field in ((library.ARRAY_LIST, "elementData"), (library.HASH_MAP, "table")):
            self._set(self._of(name), name, field, self._of(name) + 1)

        nodes = self._of(library.HASH_NODE)
        collides = rank[nodes] % 4 == 1
        self._set(nodes[collides] - 1, library.HASH_NODE, "next", nodes[collides])
        nodes = nodes[~collides]
        tables = nodes - rank[nodes] + 1
        buckets = (rank[nodes] - 2) * self._objects.length[tables] // members[nodes]
        self.targets[self._first_slot[tables] + buckets] = self._ids[nodes]

        chains = self._of(library.LINKED_LIST)
        chains = chains[members[chains] > 0]
        self._set(chains, library.LINKED_LIST, "first", chains + 1)
        self._set(chains, library.LINKED_LIST, "last", chains + members[chains])
        nodes = self._of(library.LINKED_NODE)
        nodes = nodes[rank[nodes] > 1]
        self._set(nodes - 1, library.LINKED_NODE, "next", nodes)
        self._set(nodes, library.LINKED_NODE, "prev", nodes - 1)

    def _link_references(self, young: int) -> Ints:
        """Returns the heads of the lists in which the runtime keeps finalizer references and cleaners."""
        count = len(self._ids)
        for name in (WEAK_REFERENCE, SOFT_REFERENCE, *_LISTED_REFERENCES):
            references = self._of(name)
            dying = (self._rng.random(len(references)) < 0.1) & (young < count)
            self._set(references, name, "referent", self._rng.integers(dying * young, count))
        heads = []
        for name in _LISTED_REFERENCES:
            listed = self._of(name)
            self._set(listed[:-1], name, "next", listed[1:])
            self._set(listed[1:], name, "prev", listed[:-1])
            self._needs_owner[listed] = False
            heads.append(listed[:1])
        return np.concatenate(heads)

    def _adopt(self) -> Ints:
        """Gives objects an owner that lies before them, so no cycle is cut off. Returns those left over."""
        waiting = np.flatnonzero(self._needs_owner)
        is_top = self._rng.random(len(waiting)) < _TOP_SHARE
        tops, waiting = waiting[is_top], waiting[~is_top]
        for _ in range(_ADOPTION_ROUNDS):
            free = np.flatnonzero(self._open)
            choice = np.searchsorted(self.owners[free], self._earlier(waiting), "right") - 1
            chosen, winners = np.unique(choice, return_index=True)
            slots, winners = free[chosen[chosen >= 0]], winners[chosen >= 0]
            self.targets[slots] = self._ids[waiting[winners]]
            self._open[slots] = False
            waiting = np.delete(waiting, winners)
        return np.concatenate([tops, waiting])

    def _cross_link(self, older: Ints) -> None:
        slots = np.flatnonzero(self._open & (self._rng.random(len(self._open)) < _CROSS_LINK_SHARE))
        nearby = self._ids[np.maximum(self._earlier(self.owners[slots]), 0)]
        outward = self._rng.random(len(slots)) < _OUTWARD_SHARE
        self.targets[slots] = np.where(outward, self._rng.choice(older, len(slots)), nearby)

    def _earlier(self, positions: Ints) -> Ints:
        """Mostly close by, and now and then far off."""
        distances: Ints = ((positions + 1) ** self._rng.random(len(positions))).astype(np.int64)
        return positions - distances
