"""The class histogram: by class, package or loader, and with or without retained sizes."""

from typing import Any

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.flags.tables import class_columns
from artdump.heap.class_names import package_of
from artdump.heap.model import HeapModel
from artdump.retention.view import Retention, View
from artdump_parsers.compute.columns import NULL, UNKNOWN, Integers, Longs
from artdump_parsers.model.spaces import SPACE_NAMES

BOOT_LOADER = "(boot)"


def histogram(flagged: FlaggedHeap, by: str, view: View | None, retention: Retention | None) -> pd.DataFrame:
    """A row for each class, package or loader, the largest first.

    `view` is given if objects and sizes are not the heap's own, and `retention` for retained sizes.
    """
    heap = flagged.heap
    instances, sizes = (
        _class_census(view)
        if view
        else (each.sum(axis=1) for each in (heap.census.objects, heap.census.bytes))
    )
    if by == "class":
        groups = np.arange(len(heap.classes))
        table = class_columns(flagged, groups, flagged.flags)
    else:
        groups, table = _class_groups(heap, by)
        table["classes"] = np.bincount(groups, heap.classes.is_present).astype(np.int64)
    table["instances"] = np.bincount(groups, instances).astype(np.int64)
    table["shallow_bytes"] = np.bincount(groups, sizes).astype(np.int64)
    keys = [table.instances, table.shallow_bytes]
    if retention:
        table = table.assign(**_retained_columns(retention, groups))
        keys.append(table.retained_bytes + table.retained_native_bytes)
    if by == "class":
        table = table.assign(**_shape_columns(flagged))
    return table.iloc[np.lexsort([-key.to_numpy() for key in keys])].reset_index(drop=True)


def _shape_columns(flagged: FlaggedHeap) -> dict[str, Any]:
    heap, classes = flagged.heap, flagged.heap.classes
    groups, loaders = _class_groups(heap, "loader")
    is_known = classes.is_present & (flagged.kinds != Kind.UNKNOWN)
    is_inline_string = (flagged.kinds == Kind.STRING) & (classes.slot_counts == 0)
    varies = classes.is_array | classes.is_primitive | (flagged.kinds == Kind.CLASS) | is_inline_string
    return {
        "space": looked_up(SPACE_NAMES, heap.class_spaces),
        "superclass": looked_up(classes.names, classes.superclasses),
        "loader": loaders.loader.array[groups],
        "loader_id": loaders.id.array[groups],
        "instance_size": nullable(np.where(is_known & ~varies, heap.shapes.instance_sizes, UNKNOWN)),
        "reference_bitmap": nullable(np.where(is_known, heap.shapes.reference_bitmaps, UNKNOWN)),
    }


def _class_census(view: View) -> tuple[Longs, Longs]:
    """By class: instances, and their bytes."""
    count = len(view.heap.classes)
    return np.bincount(view.objects.classes, minlength=count), np.bincount(
        view.objects.classes, view.sizes, count
    ).astype(np.int64)


def _retained_columns(retention: Retention, groups: Integers) -> dict[str, Longs]:
    """Retained bytes by group. `groups` is by class."""
    view, tree = retention.view, retention.tree
    amounts = [retention.retained, *[retention.weights] * bool(len(view.native.objects))]
    java, *both = tree.retained_by_group(amounts, view.objects.classes, groups)
    return {"retained_bytes": java, "retained_native_bytes": both[0] - java if both else 0 * java}


def _class_groups(heap: HeapModel, by: str) -> tuple[Longs, pd.DataFrame]:
    """Each class's group, and a row that names each group."""
    if by == "package":
        groups, packages = pd.factorize(np.array([package_of(name) for name in heap.classes.names], object))
        return groups, pd.DataFrame({"package": text_column(packages)})
    loaders, groups = np.unique(heap.classes.loaders, return_inverse=True)
    names = [
        heap.classes.names[heap.objects.classes[each]] if each >= 0 else BOOT_LOADER if each == NULL else None
        for each in loaders.tolist()
    ]
    ids = heap.objects.ids[np.maximum(loaders, 0)] * (loaders >= 0)
    return groups, pd.DataFrame({"id": id_column(ids), "loader": text_column(names)})
