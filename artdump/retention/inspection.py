"""One object in detail, and a class's instances with a column for each field."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.heap.class_names import simple_name
from artdump.heap.class_words import class_bits, class_references
from artdump.heap.model import HeapModel
from artdump.heap.slots import Member
from artdump.heap.values import Values, as_numbers
from artdump.retention.levels import LEVEL_NAMES
from artdump.retention.object_tables import object_columns
from artdump.retention.path_tables import ROOT_KIND_NAMES, PathWriter
from artdump.retention.view import Retention
from artdump_parsers.compute.columns import NULL, UNKNOWN, Bools, Indexes
from artdump_parsers.model.classes import CLASS, MONITOR, OBJECT, STRING, Role
from artdump_parsers.model.snapshot import Frame
from artdump_parsers.model.spaces import SPACE_NAMES
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType

_NOT_IN_INPUT = "(not in the input)"


def object_table(retention: Retention, values: Values, index: int) -> pd.DataFrame:
    view, one = retention.view, np.array([index])
    heap, table = view.heap, object_columns(retention, one, retention.tree.positions[one])
    is_array = heap.classes.is_array[heap.objects.classes[index]]
    table["length"] = nullable([heap.objects.lengths[index] if is_array else UNKNOWN])
    kinds = np.unique(view.roots.kinds[view.roots.objects == index])
    table["roots"] = text_column([", ".join(ROOT_KIND_NAMES[kind] for kind in kinds) or None])
    table["text"] = text_column(values.texts(one))
    return table


def fields_table(writer: PathWriter, values: Values, index: int, limit: int | None) -> pd.DataFrame:
    """An instance's fields, a class's statics or an array's elements, and what a loader holds natively."""
    heap = writer.view.heap
    starts, targets = heap.references
    held = targets[starts[index] : starts[index + 1]]
    is_array = heap.classes.is_array[heap.objects.classes[index]]
    held = held[:limit] if is_array else held
    holders, slots = np.full(len(held), index), np.arange(len(held))
    references = writer.reference_columns(holders, slots, slots)
    is_there = held >= 0
    shown = np.where(held == NULL, "null", _NOT_IN_INPUT).astype(object)
    shown[is_there] = id_column(heap.objects.ids[held[is_there]])
    of_references = pd.DataFrame(
        {
            "name": references.reference,
            "declared_in": references.declared_in,
            "type": "object",
            "value": shown,
            "class": looked_up(
                heap.classes.names, np.where(is_there, heap.objects.classes[np.maximum(held, 0)], NULL)
            ),
            "represents": looked_up(heap.classes.names, heap.described_classes(held)),
            "text": values.texts(held),
        }
    )
    of_primitives = (
        _primitive_elements(heap, index, limit) if is_array else _primitive_fields(heap, values, index)
    )
    table = pd.concat([of_references.astype("string"), of_primitives.astype("string")], ignore_index=True)
    if is_array:
        return table
    # The object's own class first, as in its source.
    lineage = {
        heap.classes.names[row]: depth
        for depth, row in enumerate(_lineage(heap, heap.objects.classes[index]))
    }
    depths = table.declared_in.map(lineage).astype(float).fillna(0) + len(lineage) * (
        table.name == writer.names.name(Member.NATIVE)
    )
    return (
        table.iloc[np.lexsort((table.name.to_numpy(str), depths.to_numpy(float)))]
        .reset_index(drop=True)
        .iloc[:limit]
    )


def _lineage(heap: HeapModel, row: int) -> list[int]:
    rows = [int(row)]
    while heap.classes.superclasses[rows[-1]] >= 0:
        rows.append(int(heap.classes.superclasses[rows[-1]]))
    return rows


def _declared_fields(heap: HeapModel, row: int) -> list[int]:
    fields = heap.classes.fields
    listed = (
        field for each in _lineage(heap, row) for field in range(fields.starts[each], fields.starts[each + 1])
    )
    return [field for field in listed if fields.roles[field] == Role.DECLARED]


def _as_text(numbers: np.ndarray, value_type: int) -> Any:
    if value_type == ValueType.BOOLEAN:
        return np.where(numbers != 0, "true", "false")
    return (
        list(map(ascii, map(chr, numbers.tolist()))) if value_type == ValueType.CHAR else numbers.astype(str)
    )


def _primitive_fields(heap: HeapModel, values: Values, index: int) -> pd.DataFrame:
    classes, one = heap.classes, np.array([index])
    described = heap.described_classes(one)[0]
    if described >= 0:
        fields = classes.statics
        rows = [
            row
            for row in range(*fields.starts[described : described + 2])
            if fields.roles[row] == Role.DECLARED
        ]
    else:
        fields, rows = classes.fields, _declared_fields(heap, heap.objects.classes[index])
    listed = []
    for row in (each for each in rows if fields.types[each] != ValueType.OBJECT):
        value_type = ValueType(fields.types[row])
        bits = (
            classes.static_values[row : row + 1]
            if described >= 0
            else heap.snapshot.contents.field_bits(one, row)
        )
        listed.append(
            [
                fields.name(row),
                classes.names[fields.owners[row]],
                value_type.java_name,
                _as_text(as_numbers(bits, value_type), value_type)[0],
            ]
        )
    return pd.DataFrame(listed, columns=["name", "declared_in", "type", "value"])


def _primitive_elements(heap: HeapModel, index: int, limit: int | None) -> pd.DataFrame:
    data, (start,), (size,), (value_type,), big_endian = heap.snapshot.contents.payloads(np.array([index]))
    if start == UNKNOWN or not size:
        return pd.DataFrame(columns=["name", "type", "value"])
    bits = data[start : start + size].view(f"{'>' if big_endian else '<'}u{PRIMITIVE_WIDTHS[value_type]}")[
        :limit
    ]
    names = "[" + np.arange(len(bits)).astype(str).astype(object) + "]"
    return pd.DataFrame(
        {
            "name": names,
            "type": ValueType(value_type).java_name,
            "value": _as_text(as_numbers(bits, value_type), value_type),
        }
    )


def referrers_table(writer: PathWriter, index: int, limit: int | None) -> pd.DataFrame:
    """The most strongly held first. A class's instances are not listed as referring to it."""
    starts, targets = writer.view.heap.references
    places = np.flatnonzero(targets == index)
    holders = np.searchsorted(starts, places.astype(starts.dtype), side="right") - 1
    order = np.argsort(writer.search.levels[holders], kind="stable")[:limit]
    holders = holders[order]
    table = writer.reference_columns(holders, np.arange(len(holders)), places[order] - starts[holders])
    table["reachability"] = looked_up(LEVEL_NAMES, writer.search.levels[holders])
    return table


def stack_table(frames: Sequence[Frame]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "class": text_column(frame.class_name or None for frame in frames),
            "method": text_column(frame.method or None for frame in frames),
            "file": text_column(frame.file or None for frame in frames),
            "line": nullable([frame.line or UNKNOWN for frame in frames]),
        }
    )


def instances_table(heap: HeapModel, values: Values, wanted: Bools, with_text: bool) -> pd.DataFrame:
    """Columns are the fields that all the wanted classes have. References are ids, or strings' text."""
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
    tops = np.flatnonzero(wanted & (classes.hierarchy.of_superclass(wanted.astype(np.int64), 0) == 0))
    fields, described = classes.fields, heap.described_classes(objects)
    declared = [
        {
            (classes.names[fields.owners[each]], fields.name(each)): fields.types[each]
            for each in _declared_fields(heap, top)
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
        strings = np.flatnonzero(values.is_instance(targets, STRING))
        column[strings] = text_column(values.texts(targets[strings]))
    return column
