"""One object in detail."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from artdump.android.entries import Column, Entries, collections_of
from artdump.android.heap import AndroidHeap
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.heap.instances import declared_fields, lineage_of
from artdump.heap.model import HeapModel
from artdump.heap.readable import as_text, readable
from artdump.heap.slots import Member
from artdump.heap.values import as_numbers
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.retention.object_tables import object_columns
from artdump.retention.path_tables import ROOT_KIND_NAMES, PathWriter
from artdump_parsers.compute.columns import NULL, UNKNOWN
from artdump_parsers.model.classes import Role
from artdump_parsers.model.snapshot import Frame
from artdump_parsers.model.value_types import ValueType

_NOT_IN_INPUT, _REDACTED = "(not in the input)", "(redacted)"
_BYTES_A_ROW = 16


def object_table(android: AndroidHeap, index: int, limit: int | None) -> pd.DataFrame:
    retention, one = android.retention(Level.SOFT), np.array([index])
    view = retention.view
    heap, table = view.heap, object_columns(retention, one, retention.tree.positions[one])
    is_array = heap.classes.is_array[heap.objects.classes[index]]
    table["length"] = nullable([heap.objects.lengths[index] if is_array else UNKNOWN])
    kinds = np.unique(view.roots.kinds[view.roots.objects == index])
    table["roots"] = text_column([", ".join(ROOT_KIND_NAMES[kind] for kind in kinds) or None])
    table["text"] = text_column(readable(heap, android.values, one, _BYTES_A_ROW * (limit or _BYTES_A_ROW)))
    table["owned_bytes"] = sum(android.ownership(Level.SOFT).retained_by(one))
    return table


def details_table(android: AndroidHeap, ids: Iterable[str]) -> pd.DataFrame:
    """For a page's worth of objects: what each reads as, and its owner."""
    objects = np.searchsorted(android.heap.objects.ids, np.array([int(each, 16) for each in ids], np.uint64))
    texts = readable(android.heap, android.values, objects, _BYTES_A_ROW)
    return pd.DataFrame({"text": text_column(texts), "owner": android.owner_column(objects)})


def entries_table(android: AndroidHeap, index: int, limit: int | None) -> tuple[pd.DataFrame, int]:
    """Also how many there are; UNKNOWN if this is no collection."""
    collections, nothing = collections_of(android), Column(np.empty(0, np.int32))
    is_collection = collections.is_collection(np.array([index]))[0]
    keys, values = collections.entries(index) if is_collection else Entries(None, nothing)
    count = len(values.numbers if values.objects is None else values.objects)
    of_keys, of_values = (_described(android, each, limit) for each in (keys or nothing, values))
    of_keys = of_keys.reindex(of_values.index).rename(
        columns=lambda name: "key" if name == "value" else f"key_{name}"
    )
    table = pd.concat([of_keys.drop(columns="key_size"), of_values], axis=1)
    return table, collections.size_of(index, count) if is_collection else UNKNOWN


def _described(android: AndroidHeap, column: Column, limit: int | None) -> pd.DataFrame:
    """What each reference leads to, or else each number."""
    heap = android.heap
    held = np.full(len(column.numbers[:limit]), NULL) if column.objects is None else column.objects[:limit]
    is_there, safe = held >= 0, np.maximum(held, 0)
    shown = np.where(held == NULL, "null", _NOT_IN_INPUT).astype(object)
    shown[is_there] = id_column(heap.objects.ids[held[is_there]])
    sizes, is_array = (
        collections_of(android).sizes(held),
        is_there & heap.classes.is_array[heap.objects.classes[safe]],
    )
    java, native = android.retention(Level.SOFT).retained_by(safe)
    return pd.DataFrame(
        {
            "value": text_column(
                column.numbers[:limit].astype(str).astype(object) if column.objects is None else shown
            ),
            "class": looked_up(heap.classes.names, np.where(is_there, heap.objects.classes[safe], NULL)),
            "represents": looked_up(heap.classes.names, heap.described_classes(held)),
            "text": text_column(readable(heap, android.values, held, _BYTES_A_ROW)),
            "size": nullable(
                np.select([is_array, sizes.is_known], [heap.objects.lengths[safe], sizes.values], UNKNOWN)
            ),
            "retained_bytes": nullable(np.where(is_there, java, UNKNOWN)),
            "retained_native_bytes": nullable(np.where(is_there, native, UNKNOWN)),
        }
    )


def fields_table(android: AndroidHeap, writer: PathWriter, index: int, limit: int | None) -> pd.DataFrame:
    """An instance's fields, a class's statics or an array's elements, and what a loader holds natively."""
    heap = android.heap
    starts, targets = heap.references
    held = targets[starts[index] : starts[index + 1]]
    is_array = heap.classes.is_array[heap.objects.classes[index]]
    held = held[:limit] if is_array else held
    holders, slots = np.full(len(held), index), np.arange(len(held))
    references = writer.reference_columns(holders, slots, slots)
    named = {
        "name": references.reference,
        "declared_in": references.declared_in,
        "type": text_column(["object"] * len(held)),
    }
    of_references = pd.concat([pd.DataFrame(named), _described(android, Column(held), None)], axis=1)
    of_primitives = _primitive_elements(android, index, limit) if is_array else _primitive_fields(heap, index)
    table = pd.concat([of_references, of_primitives.astype("string")], ignore_index=True)
    table = table.astype({name: "string" for name in table if table[name].dtype.kind != "i"})
    if is_array:
        return table
    # The object's own class first, as in its source.
    lineage = {
        heap.classes.names[row]: depth
        for depth, row in enumerate(lineage_of(heap, heap.objects.classes[index]))
    }
    depths = table.declared_in.map(lineage).astype(float).fillna(0) + len(lineage) * (
        table.name == writer.names.name(Member.NATIVE)
    )
    return (
        table.iloc[np.lexsort((table.name.to_numpy(str), depths.to_numpy(float)))]
        .reset_index(drop=True)
        .iloc[:limit]
    )


def _primitive_fields(heap: HeapModel, index: int) -> pd.DataFrame:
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
        fields, rows = classes.fields, declared_fields(heap, heap.objects.classes[index])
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
                _REDACTED
                if (~row if described >= 0 else row) in heap.origin.redacted_fields
                else as_text(as_numbers(bits, value_type), value_type)[0],
            ]
        )
    return pd.DataFrame(listed, columns=["name", "declared_in", "type", "value"])


def _primitive_elements(android: AndroidHeap, index: int, limit: int | None) -> pd.DataFrame:
    if (numbers := android.values.primitives(index)) is None:
        return pd.DataFrame(columns=["name", "type", "value"])
    value_type = ValueType(android.heap.classes.element_types[android.heap.objects.classes[index]])
    names = "[" + np.arange(len(numbers[:limit])).astype(str).astype(object) + "]"
    return pd.DataFrame(
        {"name": names, "type": value_type.java_name, "value": as_text(numbers[:limit], value_type)}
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


def without_values(table: pd.DataFrame) -> pd.DataFrame:
    """Ids stay."""
    hidden = {name: table[name].iloc[:0] for name in ("text", "key_text") if name in table}
    for name, of_class in (("value", "class"), ("key", "key_class")):
        if name in table:
            hidden[name] = table[name].where(table[of_class].notna() | table[name].eq("null").fillna(False))
    return table.assign(**hidden)
