"""Collections that are empty, or whose arrays mostly are."""

import numpy as np
import pandas as pd

from artdump.android.heap import AndroidHeap
from artdump.core.frames import id_column, looked_up, text_column
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    Bools,
    Indexes,
    concatenated_ranges,
    starts_from_counts,
    sum_rows,
)

_MOSTLY_EMPTY = 0.25
# Arrays up to a hash map's default length are not worth a mention.
_SHORTEST = 17

_BACKING_FIELDS = {
    "java.util.ArrayList": ("elementData", "array"),
    "java.util.Vector": ("elementData",),
    "java.util.ArrayDeque": ("elements",),
    "java.util.PriorityQueue": ("queue",),
    "java.util.HashMap": ("table",),
    "java.util.Hashtable": ("table",),
    "java.util.WeakHashMap": ("table",),
    "java.util.IdentityHashMap": ("table",),
    "java.util.concurrent.ConcurrentHashMap": ("table",),
    "android.util.ArrayMap": ("mArray",),
    "android.util.ArraySet": ("mArray",),
    "android.util.SparseArray": ("mValues",),
    "android.util.LongSparseArray": ("mValues",),
    "androidx.collection.SimpleArrayMap": ("mArray", "array"),
    "androidx.collection.SparseArrayCompat": ("mValues", "values"),
}


def collections_table(android: AndroidHeap, is_wanted: Bools) -> pd.DataFrame:
    """A row for each class, state and owner. Being empty is told from the array, so no values are needed."""
    heap, sizes, (starts, targets) = android.heap, android.view.sizes, android.heap.references
    collections, arrays = _backed_collections(android)
    # Many empty collections share one array, which is then no waste of theirs.
    is_own = (arrays >= 0) & ~pd.Series(arrays).duplicated(keep=False).to_numpy()
    kept = is_wanted[collections]
    collections, arrays, is_own = collections[kept], arrays[kept], is_own[kept]
    safe = np.maximum(arrays, 0)
    lengths = (starts[safe + 1] - starts[safe]).astype(np.int64) * (arrays >= 0)
    used = sum_rows(starts_from_counts(lengths), targets[concatenated_ranges(starts[safe], lengths)] != NULL)

    is_empty = used == 0
    own_bytes = sizes[safe] * (is_own & (lengths > 0))
    wasted = np.where(
        is_empty, sizes[collections] + own_bytes, own_bytes * (lengths - used) // np.maximum(lengths, 1)
    )
    rows = np.flatnonzero(is_empty | (is_own & (lengths >= _SHORTEST) & (used < _MOSTLY_EMPTY * lengths)))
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
            "owner": android.owner_column(examples),
        }
    )


def _backed_collections(android: AndroidHeap) -> tuple[Indexes, Indexes]:
    """Collections, and their arrays or NULL."""
    values, heap = android.values, android.heap
    found = [(np.empty(0, np.int32), np.empty(0, np.int32))]
    for class_name, fields in _BACKING_FIELDS.items():
        collections = values.instances_of(class_name)
        for field in fields if len(collections) else ():
            arrays = values.references(collections, class_name, field)
            is_array = (arrays != MISSING) & (
                (arrays == NULL) | heap.classes.is_object_array[heap.objects.classes[np.maximum(arrays, 0)]]
            )
            found.append((collections[is_array], arrays[is_array]))
    collections, arrays = map(np.concatenate, zip(*found, strict=True))
    return collections, arrays
