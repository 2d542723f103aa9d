"""Reads the fields that java.lang.Class declares from class objects, wherever an input keeps them."""

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.values import slot_ranks
from artdump_parsers.compute.columns import MISSING, NULL, Bools, Ids, Indexes, Longs
from artdump_parsers.model.classes import CLASS_FIELD_PREFIX


def class_references(heap: HeapModel, rows: Indexes, name: str) -> Indexes:
    """For these classes. MISSING where the input leaves the field out."""
    classes, (starts, targets) = heap.classes, heap.references
    firsts = starts[classes.objects[rows]].astype(np.int64)
    if name in classes.head_slots:
        found: Indexes = targets[firsts + classes.head_slots.index(name)]
        return found
    statics, found = _statics(heap, rows, name), np.full(len(rows), MISSING, np.int32)
    listed = np.flatnonzero(np.append(classes.statics.is_slot, False)[statics])
    found[listed] = targets[
        firsts[listed] + len(classes.head_slots) + slot_ranks(classes.statics)[statics[listed]]
    ]
    return found


def class_bits(heap: HeapModel, rows: Indexes, field: int) -> tuple[Ids, Bools]:
    """Of one of `Classes.fields` that is primitive, and where it is known."""
    if heap.origin.is_image:
        return heap.snapshot.contents.field_bits(heap.classes.objects[rows], field), np.ones(
            len(rows), np.bool_
        )
    statics = _statics(heap, rows, heap.classes.fields.name(field))
    return np.append(heap.classes.static_values, np.uint64(0))[statics], statics >= 0


def _statics(heap: HeapModel, rows: Indexes, name: str) -> Longs:
    """A dump lists such a field among each class's statics. Its row there, or NULL."""
    statics, by_class = heap.classes.statics, np.full(len(heap.classes), NULL, np.int64)
    listed = np.flatnonzero(statics.named(CLASS_FIELD_PREFIX + name))
    by_class[statics.owners[listed]] = listed
    return by_class[rows]
