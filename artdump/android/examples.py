"""Each class's largest instances, with their owners and a path from a root."""

import numpy as np
import pandas as pd

from artdump.android.heap import AndroidHeap
from artdump.android.thread_names import DiscreetPathWriter
from artdump.core.frames import id_column
from artdump.retention.levels import Level
from artdump_parsers.compute.columns import NULL, Indexes, Integers, Longs
from artdump_parsers.compute.kernels import kernel

_EXAMPLES = 3
_MOST_CLASSES = 3000
_FIRST_STEPS, _LAST_STEPS = 5, 10


def example_tables(android: AndroidHeap) -> dict[str, pd.DataFrame]:
    """Only a class's first example has a path, and a long one lacks its middle."""
    heap, retention, ownership = android.heap, android.retention(Level.SOFT), android.ownership(Level.SOFT)
    largest = np.full((len(heap.classes), _EXAMPLES), NULL, np.int32)
    weights = np.full(largest.shape, NULL, np.int64)
    _find_largest(retention.tree.objects, heap.objects.classes, retention.weights, largest, weights)
    rows = np.argsort(-np.maximum(weights[:, 0], heap.census.bytes.sum(axis=1)), kind="stable")
    largest = largest[rows[largest[rows, 0] >= 0][:_MOST_CLASSES]]
    objects, search = largest[largest >= 0], ownership.paths
    java, native = retention.retained_by(objects)
    examples = pd.DataFrame(
        {
            "class_id": id_column(heap.classes.ids[heap.objects.classes[objects]]),
            "id": id_column(heap.objects.ids[objects]),
            "retained_bytes": java,
            "retained_native_bytes": native,
            "owner": android.owner_column(objects),
        }
    )
    paths, slots, numbers = [], [np.empty(0, np.int32)], [np.empty(0, np.int64)]
    for path in map(search.path_to, largest[:, 0].tolist()):
        shown = (
            np.arange(len(path))
            if len(path) <= _FIRST_STEPS + _LAST_STEPS
            else np.r_[:_FIRST_STEPS, len(path) - _LAST_STEPS : len(path)]
        )
        paths.append(path[shown])
        slots.append(search.slots[path[shown[:-1] + 1]])
        numbers.append(shown)
    writer = DiscreetPathWriter(ownership.view, search, android.names, android.values)
    steps = writer.steps(paths, np.concatenate(slots)).assign(step=np.concatenate(numbers))
    roots = pd.DataFrame(
        writer.root_columns(ownership.view.roots_of(np.array([each[0] for each in paths], np.int32)))
    )
    roots.insert(0, "example", id_column(heap.objects.ids[largest[:, 0]]))
    steps = pd.concat([roots.take(steps.pop("path").to_numpy() - 1).reset_index(drop=True), steps], axis=1)
    return {"examples": examples, "example_steps": steps}


@kernel
def _find_largest(
    objects: Indexes, class_of: Indexes, retained: Integers, largest: Indexes, weights: Longs
) -> None:
    """Keeps each class's few largest in order. `objects` and `retained` are by position in the tree."""
    for position in range(1, len(objects)):
        row, place = class_of[objects[position]], _EXAMPLES
        while place and (weights[row, place - 1], -largest[row, place - 1]) < (
            np.int64(retained[position]),
            -objects[position],
        ):
            place -= 1
            if place + 1 < _EXAMPLES:
                largest[row, place + 1], weights[row, place + 1] = largest[row, place], weights[row, place]
        if place < _EXAMPLES:
            largest[row, place], weights[row, place] = objects[position], retained[position]
