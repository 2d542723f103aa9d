"""Finds what classes hold through fields that ART's dumps left out before Android 8.1."""

import numpy as np

from artdump.heap.model import HeapModel
from artdump.heap.values import Values
from artdump_parsers.compute.blocks import rows_where
from artdump_parsers.compute.columns import (
    NULL,
    Indexes,
    concatenated_ranges,
    starts_from_counts,
    sum_rows,
)
from artdump_parsers.model.classes import ART_FIELD, ART_METHOD, CLASS, Role
from artdump_parsers.model.snapshot import InputKind, Runtime

_METHOD_ARRAYS = (f"{ART_METHOD}[]", "int[]", "long[]")


def held_by_omitted_fields(heap: HeapModel) -> Indexes:
    """Android 5's methods and fields with their arrays, and interface tables. Their shape tells them."""
    origin, lists_all = heap.origin, (heap.classes.statics.roles == Role.HEADER.value).any()
    if origin.runtime is not Runtime.ART or origin.kind is not InputKind.HPROF or lists_all:
        return np.empty(0, np.int32)
    values = Values(heap)
    members = values.instances_of(ART_METHOD, ART_FIELD, f"{ART_METHOD}[]", f"{ART_FIELD}[]")
    return np.concatenate([members, _interface_tables(heap, values)])


def _interface_tables(heap: HeapModel, values: Values) -> Indexes:
    """Each has pairs of an interface and, unless that has no methods, an array of them."""
    starts, targets = heap.references
    arrays = rows_where(heap.classes.named("java.lang.Object[]"), heap.objects.classes)
    lengths = (starts[arrays + 1] - starts[arrays]).astype(np.int64)
    arrays, lengths = (each[(lengths > 0) & (lengths % 2 == 0)] for each in (arrays, lengths))
    is_likely = values.is_instance(targets[starts[arrays]], CLASS)
    arrays, lengths = arrays[is_likely], lengths[is_likely]
    interfaces, methods = targets[concatenated_ranges(starts[arrays], lengths)].reshape(-1, 2).T
    is_pair = values.is_instance(interfaces, CLASS)
    is_pair &= (methods == NULL) | values.is_instance(methods, *_METHOD_ARRAYS)
    tables: Indexes = arrays[sum_rows(starts_from_counts(lengths // 2), ~is_pair) == 0]
    return tables
