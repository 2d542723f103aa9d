"""Tables of objects with what they retain."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from artdump.core.batches import ROOT_DOMINATOR
from artdump.core.frames import id_column, looked_up, text_column
from artdump.retention.dominators import TOP
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.retention.view import Retention
from artdump_parsers.compute.blocks import BLOCK_LENGTH, side_by_side
from artdump_parsers.compute.columns import NULL, Bools, Indexes, Integers, Longs
from artdump_parsers.model.classes import CLASS
from artdump_parsers.model.spaces import SPACE_NAMES, Space


@dataclass(frozen=True)
class Filter:
    classes: Bools | None = None
    space: Space | None = None
    level: Level | None = None
    among: Indexes | None = None
    under: int | None = None
    """An object, for those that it dominates directly; or NULL, for those that none does."""
    folds_chains: bool = False

    def admits(self, retention: Retention, objects: Integers) -> Bools:
        admitted = np.ones(len(objects), np.bool_)
        if self.classes is not None:
            admitted &= self.classes[retention.view.objects.classes[objects]]
        if self.space is not None:
            admitted &= retention.view.objects.spaces[objects] == self.space.value
        if self.level is not None:
            admitted &= retention.levels[objects] == self.level.value
        if self.among is not None:
            admitted &= np.isin(objects, self.among)
        return admitted


def objects_table(retention: Retention, wanted: Filter, limit: int | None) -> pd.DataFrame:
    """The held objects by what they retain, and then the others by their own size."""
    tree, _ = side_by_side(lambda: retention.tree, lambda: retention.levels)
    view = retention.view
    limit = len(view.objects) if limit is None else limit
    weights, classes, class_of = retention.weights, view.heap.classes, view.objects.classes
    may_chain = ~classes.is_array & ~classes.named(CLASS) & wanted.folds_chains
    above = (
        None if wanted.under is None else TOP if wanted.under == NULL else int(tree.positions[wanted.under])
    )
    # What is under a node is under its whole chain.
    chain = (
        tree.chains_from(np.array([above]), class_of, may_chain & (above != TOP))[0]
        if above is not None and above >= 0
        else None
    )

    def is_listed(positions: Integers) -> Bools:
        objects, dominators = tree.objects[positions], tree.dominators[positions]
        own = class_of[objects]
        is_link = may_chain[own] & (dominators != TOP) & (class_of[tree.objects[dominators]] == own)
        is_under = above is None if chain is None else chain[dominators] > 0
        listed: Bools = wanted.admits(retention, objects) & ~is_link & is_under & (positions != TOP)
        return listed

    positions = _heaviest(is_listed, tree.objects, weights, limit)
    loose = (
        np.flatnonzero(retention.levels > retention.weakest.value)
        if len(positions) < limit and wanted.under is None
        else positions[:0]
    )
    loose = loose[
        _heaviest(
            lambda places: wanted.admits(retention, loose[places]),
            loose,
            view.sizes[loose],
            limit - len(positions),
        )
    ]
    objects = np.concatenate([tree.objects[positions], loose])
    table = object_columns(retention, objects, np.pad(positions, (0, len(loose)), constant_values=NULL))
    if wanted.folds_chains:
        table["chain"] = np.pad(
            tree.chains_from(positions, class_of, may_chain)[1], (0, len(loose)), constant_values=1
        )
    return table


def object_columns(retention: Retention, objects: Integers, positions: Integers) -> pd.DataFrame:
    """What each object is, and what it retains. `positions` are theirs in the tree of dominators, or NULL."""
    view, tree = retention.view, retention.tree
    names = view.heap.classes.names
    dominators, is_held = tree.dominators[positions], positions >= 0
    dominator_ids = id_column(view.objects.ids[tree.objects[dominators]] * is_held)
    dominator_ids[is_held & (dominators == TOP)] = ROOT_DOMINATOR
    java, native = retention.retained_at(positions)
    return pd.DataFrame(
        {
            "id": id_column(view.objects.ids[objects]),
            "class": looked_up(names, view.objects.classes[objects]),
            "represents": looked_up(names, view.heap.described_classes(objects)),
            "space": looked_up(SPACE_NAMES, view.objects.spaces[objects]),
            "reachability": looked_up(LEVEL_NAMES, retention.levels[objects]),
            "shallow_bytes": view.sizes[objects],
            "native_bytes": view.native.of(objects),
            "dominator": dominator_ids,
            "retained_bytes": java,
            "retained_native_bytes": native,
        }
    )


def _heaviest(admits: Callable[[Longs], Bools], objects: Integers, weights: Integers, limit: int) -> Longs:
    """Places in `objects`; of equals, the lowest id first. Works in blocks, so as to need little memory."""
    best, least = np.empty(0, np.int64), -1
    step = max(BLOCK_LENGTH, limit)
    for first in range(0, len(objects) if limit else 0, step):
        places = first + np.flatnonzero(weights[first : first + step] >= least)
        best = np.concatenate([best, places[admits(places)]])
        best = best[np.lexsort((objects[best], -weights[best]))[:limit]]
        least = int(weights[best[-1]]) if len(best) == limit else least
    return best


def reachability_table(retention: Retention) -> pd.DataFrame:
    view, levels = retention.view, retention.levels
    counts, sizes = np.zeros(len(Level), np.int64), np.zeros(len(Level), np.int64)
    weaker = np.flatnonzero(levels)
    np.add.at(counts, levels[weaker], 1)
    np.add.at(sizes, levels[weaker], view.sizes[weaker])
    counts[Level.STRONG], sizes[Level.STRONG] = len(levels) - len(weaker), view.sizes.sum() - sizes.sum()
    native = np.bincount(levels[view.native.objects], view.native.sizes, len(Level)).astype(np.int64)
    return pd.DataFrame(
        {"reachability": text_column(LEVEL_NAMES), "objects": counts, "bytes": sizes, "native_bytes": native}
    )
