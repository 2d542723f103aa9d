"""Collections that are empty, or whose arrays mostly are."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.android.collections import BACKINGS
from artdump.android.heap import AndroidHeap
from artdump.android.waste.scope import found_once
from artdump.core.frames import id_column, looked_up, text_column
from artdump.heap.class_names import unmerged_name
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    Bools,
    Indexes,
    Longs,
    concatenated_ranges,
    starts_from_counts,
    sum_rows,
)
from artdump_parsers.model.spaces import Space

_MOSTLY_EMPTY = 0.25
# Arrays up to a hash map's default length are not worth a mention.
_SHORTEST = 17
_TOMBSTONE = "DELETED"


class _Filling(NamedTuple):
    collections: Indexes
    lengths: Longs
    used: Longs
    own_bytes: Longs
    """Of the arrays that no other collection shares."""


def collections_table(android: AndroidHeap, space: Space | None) -> pd.DataFrame:
    table = sparse_collections(android, space)
    return table.assign(owner=android.owner_names(table.owner.to_numpy()))


def sparse_collections(android: AndroidHeap, space: Space | None) -> pd.DataFrame:
    """A row for each class, state and owner, which is a node yet."""
    return found_once(android, space, _sparse_among)


def _sparse_among(android: AndroidHeap, is_wanted: Bools) -> pd.DataFrame:
    heap, sizes = android.heap, android.view.sizes
    nothing = _Filling(np.empty(0, np.int32), *np.empty((3, 0), np.int64))
    is_there = heap.classes.hierarchy.any(heap.classes.named(*BACKINGS)) & heap.census.objects.any(axis=1)
    everyone = rows_where(is_there, heap.objects.classes)
    names = {heap.classes.names[row] for row in np.flatnonzero(heap.classes.named(*BACKINGS)).tolist()}
    fillings = [_filling(android, everyone, unmerged_name(name)) for name in sorted(names)]
    columns = list(map(np.concatenate, zip(nothing, *fillings, strict=True)))
    collections, lengths, used, own_bytes = (each[is_wanted[columns[0]]] for each in columns)

    is_empty = used == 0
    wasted = np.where(
        is_empty, sizes[collections] + own_bytes, own_bytes * (lengths - used) // np.maximum(lengths, 1)
    )
    rows = np.flatnonzero(
        is_empty | ((own_bytes > 0) & (lengths >= _SHORTEST) & (used < _MOSTLY_EMPTY * lengths))
    )
    found = pd.DataFrame(
        {
            "class": heap.objects.classes[collections[rows]],
            "is_empty": is_empty[rows],
            "node": android.owner_nodes(collections[rows]),
            "object": collections[rows],
            "wasted": wasted[rows],
        }
    )
    groups = found.groupby(["class", "is_empty", "node"], as_index=False).agg(
        example=("object", "first"), count=("object", "size"), wasted=("wasted", "sum")
    )
    groups = groups.sort_values("wasted", ascending=False, kind="stable")
    examples = groups.example.to_numpy(np.int32)
    return pd.DataFrame(
        {
            "class": looked_up(heap.classes.names, groups["class"].to_numpy(np.int32)),
            "state": text_column(np.where(groups.is_empty, "empty", "mostly_empty").astype(object)),
            "id": id_column(heap.objects.ids[examples]),
            "instances": groups["count"].to_numpy(np.int64),
            "wasted_bytes": groups.wasted.to_numpy(np.int64),
            "owner": groups.node.to_numpy(np.int64),
        }
    )


def _filling(android: AndroidHeap, everyone: Indexes, class_name: str) -> _Filling:
    """It is told from the array where that holds objects, so that an input without values will do."""
    heap, values, backing, (starts, targets) = (
        android.heap,
        android.values,
        BACKINGS[class_name],
        android.heap.references,
    )
    collections = everyone[values.is_instance(everyone, class_name)]

    def arrays_in(names: str) -> Indexes:
        found: Indexes = np.max(
            [values.references(collections, class_name, each) for each in names.split("|")], axis=0
        )
        return found

    arrays = arrays_in(backing.slots)
    safe = np.maximum(arrays, 0)
    lengths = heap.objects.lengths[safe].astype(np.int64) * (arrays >= 0)
    of_objects = heap.classes.is_object_array[heap.objects.classes[safe]] & (arrays >= 0)
    held = targets[concatenated_ranges(starts[safe], lengths * of_objects)]
    used = sum_rows(
        starts_from_counts(lengths * of_objects),
        (held != NULL) & ~np.isin(held, _tombstones(android, class_name)),
    )
    is_known = of_objects | (arrays == NULL)
    for name in filter(None, backing.size.split("|")):
        size = values.numbers(collections, class_name, name)
        # A sparse array's size includes its tombstones, and a scatter map may have null values.
        is_better = (
            size.is_known & (arrays != MISSING) & (~of_objects | (name == "_size")) & (not android.is_zeroed)
        )
        used, is_known = np.where(is_better, size.values.clip(0, lengths), used), is_known | is_better

    own_bytes = np.zeros(len(collections), np.int64)
    for each in (arrays, *map(arrays_in, backing.beside)):
        # Many empty collections share one array, which is then no waste of theirs.
        is_own = (each >= 0) & ~pd.Series(each).duplicated(keep=False).to_numpy() & (lengths > 0)
        own_bytes += android.view.sizes[np.maximum(each, 0)] * is_own
    return _Filling(*(each[is_known] for each in (collections, lengths, used, own_bytes)))


def _tombstones(android: AndroidHeap, class_name: str) -> Indexes:
    """What a sparse array leaves in place of a removed value. Kotlin keeps it in the file's class."""
    return np.concatenate(
        [android.values.static_references(class_name + each, _TOMBSTONE) for each in ("", "Kt")]
    )
