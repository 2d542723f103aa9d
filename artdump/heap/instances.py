"""A class's instances with a column for each field."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.heap.class_names import simple_name
from artdump.heap.class_words import class_bits, class_references
from artdump.heap.model import HeapModel
from artdump.heap.readable import readable
from artdump.heap.values import Values, as_numbers
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Indexes
from artdump_parsers.model.classes import CLASS, MONITOR, OBJECT, STRING, Role
from artdump_parsers.model.spaces import SPACE_NAMES
from artdump_parsers.model.value_types import ValueType


def instances_table(heap: HeapModel, values: Values, wanted: Bools, with_text: bool) -> pd.DataFrame:
    """Columns are the fields that all the wanted classes have. References are ids, or what they read as."""
    classes = heap.classes
    objects = np.flatnonzero(wanted[heap.objects.classes]).astype(np.int32)
    columns: dict[str, Any] = {
        "id": id_column(heap.objects.ids[objects]),
        "class": looked_up(classes.names, heap.objects.classes[objects]),
        "space": looked_up(SPACE_NAMES, heap.objects.spaces[objects]),
        "shallow_bytes": heap.sizes.of_objects[objects],
    }
    if classes.is_array[wanted].all():
        columns["length"] = heap.objects.lengths[objects].astype(np.int64)
    if with_text and classes.named(STRING)[wanted].all():
        columns["text"] = text_column(values.texts(objects))
    is_top = wanted & (classes.hierarchy.of_superclass(wanted.astype(np.int64), 0) == 0)
    # A namesake without instances would only take columns away.
    used = classes.hierarchy.max(np.where(is_top, np.arange(len(classes)), NULL))[
        heap.census.objects.any(axis=1) & wanted
    ]
    tops = np.unique(used) if len(used) else np.flatnonzero(is_top)
    fields, described = classes.fields, heap.described_classes(objects)
    declared = [
        {
            (classes.names[fields.owners[each]], fields.name(each)): fields.types[each]
            for each in declared_fields(heap, top)
        }
        for top in tops.tolist()
    ]
    common = [key for key in declared[0] if all(key in each for each in declared)] if declared else []
    uses = Counter([*columns, *(name for _, name in common)])
    for owner, name in common:
        column = name if uses[name] == 1 else f"{simple_name(owner)}.{name}"
        if declared[0][owner, name] == ValueType.OBJECT:
            targets = values.references(objects, owner, name)
            if owner == CLASS:
                targets[described >= 0] = class_references(heap, described[described >= 0], name)
            columns[column] = _reference_column(heap, values, targets, with_text)
        else:
            columns[column] = _primitive_column(heap, values, objects, owner, name)
    added: dict[str, Any] = {
        "address": heap.objects.ids[objects].astype(np.int64),
        "lock_word": _lock_words(heap, values, objects),
    }
    if (described >= 0).any():
        added["represents"] = looked_up(classes.names, described)
    # A field keeps its name, as Buffer.address does.
    return pd.DataFrame(
        columns | {f"${name}" if name in columns else name: each for name, each in added.items()}
    )


def _lock_words(heap: HeapModel, values: Values, objects: Indexes) -> Any:
    """Null where the input has none, as a dump has for arrays."""
    if not len(heap.classes.declared_fields(OBJECT, MONITOR)):
        return nullable(np.full(len(objects), UNKNOWN))
    return _primitive_column(heap, values, objects, OBJECT, MONITOR) % 2**32


def _primitive_column(heap: HeapModel, values: Values, objects: Indexes, owner: str, name: str) -> Any:
    """Null for an object without the field."""
    field = int(heap.classes.declared_fields(owner, name)[0])
    value_type = heap.classes.fields.types[field]
    bits, is_known = values.bits(objects, owner, name)
    if owner in (CLASS, OBJECT):
        described = heap.described_classes(objects)
        bits[described >= 0], is_known[described >= 0] = class_bits(heap, described[described >= 0], field)
    numbers = as_numbers(bits, value_type)
    if value_type == ValueType.BOOLEAN:
        return pd.arrays.BooleanArray(numbers != 0, ~is_known)
    if numbers.dtype.kind == "f":
        return pd.arrays.FloatingArray(numbers, ~is_known)
    return pd.arrays.IntegerArray(numbers.astype(np.int64), ~is_known)


def _reference_column(heap: HeapModel, values: Values, targets: Indexes, with_text: bool) -> Any:
    column = id_column(heap.objects.ids[np.maximum(targets, 0)] * (targets >= 0))
    if with_text:
        texts = readable(heap, values, targets, 0)
        rows = np.flatnonzero(pd.notna(texts) | values.is_instance(targets, STRING))
        column[rows] = text_column(texts[rows])
    return column


def lineage_of(heap: HeapModel, row: int) -> list[int]:
    rows = [int(row)]
    while heap.classes.superclasses[rows[-1]] >= 0:
        rows.append(int(heap.classes.superclasses[rows[-1]]))
    return rows


def declared_fields(heap: HeapModel, row: int) -> list[int]:
    fields = heap.classes.fields
    listed = (
        field
        for each in lineage_of(heap, row)
        for field in range(fields.starts[each], fields.starts[each + 1])
    )
    return [field for field in listed if fields.roles[field] == Role.DECLARED]
