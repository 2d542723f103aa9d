"""The heap as ahat sees it, so that the two tools can be reconciled to the byte."""

import numpy as np

from artdump.heap.model import HeapModel
from artdump.retention.graph import Graph
from artdump.retention.view import NativeSizes, View
from artdump_parsers.compute.columns import (
    NULL,
    Indexes,
    Longs,
    concatenated_ranges,
    starts_from_counts,
    sum_rows,
)
from artdump_parsers.errors import UsageError
from artdump_parsers.model.classes import CLASS, CLASS_POINTER, OBJECT, Role
from artdump_parsers.model.snapshot import InputKind, Objects
from artdump_parsers.model.value_types import width_table


def ahat_view(heap: HeapModel, graph: Graph, native: NativeSizes) -> View:
    """Its objects are the real ones, in their places, and then the invented arrays."""
    if heap.origin.kind is not InputKind.HPROF:
        raise UsageError(f"{heap.origin.path}: ahat reads only HPROF files, so --like ahat does not apply.")
    snapshot = heap.snapshot
    columns = zip(vars(snapshot.objects).values(), vars(snapshot.invented).values(), strict=True)
    objects = Objects(*map(np.concatenate, columns))
    starts, targets = _edges(heap, graph)
    graph = graph._replace(
        starts=starts,
        targets=targets,
        class_of=objects.classes,
        class_objects=_class_edges(heap),
        cuts=np.zeros(len(targets) // 8 + 1, np.uint8),
    )
    roots = snapshot.roots.take(np.flatnonzero(snapshot.roots.objects >= 0))
    return View(heap, objects, graph, native, roots, own_sizes=_sizes(heap, objects))


def _edges(heap: HeapModel, graph: Graph) -> tuple[np.ndarray, Indexes]:
    """Owners hold their invented arrays, which hold what the owners held natively."""
    classes, invented, owners = heap.classes, heap.snapshot.invented, heap.snapshot.invented_owners
    starts, targets = graph.starts.astype(np.int64), graph.targets.copy()
    # ahat follows no id in the head of a class record.
    holders = classes.objects[classes.is_present]
    targets[concatenated_ranges(starts[holders], np.full(len(holders), len(classes.head_slots)))] = NULL

    lengths = invented.lengths.astype(np.int64) * classes.is_object_array[invented.classes]
    native_slots = concatenated_ranges(starts[owners + 1] - lengths, lengths)
    natively_held = targets[native_slots]
    targets[native_slots] = NULL
    by_owner = np.argsort(owners, kind="stable")
    targets = np.insert(targets, starts[owners[by_owner] + 1], len(heap.objects) + by_owner)
    counts = np.diff(starts) + np.bincount(owners, minlength=len(heap.objects))
    return starts_from_counts(np.concatenate([counts, lengths])).astype(np.uint32), np.concatenate(
        [targets, natively_held]
    )


def _class_edges(heap: HeapModel) -> Indexes:
    """An object holds its class only where the dump lists the class pointer as a field."""
    classes = heap.classes
    is_listed = ~classes.is_array & (len(classes.declared_fields(OBJECT, CLASS_POINTER)) > 0)
    is_listed[classes.named(CLASS)] = (classes.statics.roles == Role.HEADER).any()
    return np.where(is_listed, classes.objects, np.int32(NULL))


def _sizes(heap: HeapModel, objects: Objects) -> Longs:
    classes, widths = heap.classes, width_table(heap.origin.id_size)
    fixed = np.maximum(classes.instance_sizes, 0)
    sizes: Longs = fixed[objects.classes] + widths[classes.element_types][objects.classes] * objects.lengths
    static_bytes = sum_rows(classes.statics.starts, widths[classes.statics.types])
    sizes[classes.objects[classes.is_present]] += static_bytes[classes.is_present]
    return sizes
