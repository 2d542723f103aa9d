"""The tables that describe a heap's classes, kinds and spaces."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from artdump.core.frames import id_column, nullable, text_column
from artdump.core.printable import well_formed
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Longs
from artdump_parsers.model.spaces import Space

FLAGS_COLUMNS = ("classes", "objects", "bytes")
_LARGEST = 3


def sum_by_kind(kinds: Bytes, per_class: Longs | Bools) -> Longs:
    """`per_class` may have several columns."""
    totals = np.zeros((len(Kind), *per_class.shape[1:]), np.int64)
    np.add.at(totals, kinds, per_class)
    return totals


def table_by_kind(kinds: Bytes, columns: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each kind, and a last one with a null kind if any class's cannot be told."""
    table = pd.DataFrame({"kind": text_column(kind.label for kind in Kind), **columns})
    return table if (kinds == Kind.UNKNOWN).any() else table.iloc[: Kind.UNKNOWN].copy()


def summary_table(flagged: FlaggedHeap) -> pd.DataFrame:
    heap, layout, origin = flagged.heap, flagged.layout, flagged.heap.origin
    checked = int(flagged.is_checked.sum())
    return pd.DataFrame(
        {
            "file": text_column([well_formed(origin.path)]),
            "format": text_column([origin.format]),
            "runtime": text_column([origin.runtime.value]),
            "snapshot": origin.snapshot,
            "snapshots": origin.snapshots,
            "records": len(heap.objects) + len(heap.snapshot.invented),
            "objects": len(heap.objects),
            "bytes": heap.census.bytes.sum(),
            "classes": heap.classes.is_present.sum(),
            "size_model": text_column([heap.sizes.model]),
            "layout": text_column([layout.label]),
            "layout_source": text_column([layout.source]),
            "what_if": layout.is_what_if,
            "scheme": text_column([layout.scheme.name]),
            "pointer_size": nullable([layout.pointer_size or UNKNOWN]),
            "flags_checked": checked,
            "flags_matched": checked - flagged.is_mismatched.sum(),
            "input_kind": text_column([origin.kind.value]),
        }
    )


def _occupied_spaces(heap: HeapModel) -> list[Space]:
    return [space for space in Space if heap.census.objects[:, space].any()]


def spaces_table(heap: HeapModel) -> pd.DataFrame:
    spaces = _occupied_spaces(heap)
    return pd.DataFrame(
        {
            "space": text_column(space.label for space in spaces),
            "objects": heap.census.objects.sum(axis=0)[spaces],
            "bytes": heap.census.bytes.sum(axis=0)[spaces],
        }
    )


def flags_table(flagged: FlaggedHeap, space: str | None) -> pd.DataFrame:
    heap, spaces = flagged.heap, [each for each in Space if space in (None, each.label)]
    amounts = (each[:, spaces].sum(axis=1) for each in (heap.census.objects, heap.census.bytes))
    per_class = np.array([np.isin(heap.class_spaces, spaces), *amounts])
    return table_of_flags(flagged.kinds, sum_by_kind(flagged.kinds, per_class.T))


def table_of_flags(kinds: Bytes, by_kind: Longs) -> pd.DataFrame:
    """`by_kind` is indexed by kind, then as FLAGS_COLUMNS."""
    return table_by_kind(kinds, dict(zip(FLAGS_COLUMNS, by_kind.T, strict=True)))


def overhead_table(flagged: FlaggedHeap) -> pd.DataFrame:
    heap = flagged.heap
    spaces = _occupied_spaces(heap)
    prices = [flagged.costs.total(heap.class_spaces == space) for space in spaces]
    return pd.DataFrame(
        {
            "space": text_column(space.label for space in spaces),
            "classes": [(heap.class_spaces == space).sum() for space in spaces],
            "bytes": [round(price.expected) for price in prices],
            "low": [price.low for price in prices],
            "high": [price.high for price in prices],
        }
    )


def largest_table(heap: HeapModel) -> pd.DataFrame:
    instances, sizes = heap.census.objects.sum(axis=1), heap.census.bytes.sum(axis=1)
    rows = np.lexsort((-instances, -sizes))[:_LARGEST]
    names = text_column(heap.classes.names[row] for row in rows.tolist())
    return pd.DataFrame({"name": names, "instances": instances[rows], "shallow_bytes": sizes[rows]})


def mismatches_table(flagged: FlaggedHeap) -> pd.DataFrame:
    rows = np.flatnonzero(flagged.is_mismatched)
    table = class_columns(flagged, rows, flagged.flags_as_stored)
    return table.assign(stored_flags=nullable(flagged.stored_flags[rows]))


def class_columns(flagged: FlaggedHeap, rows: Longs, flags: Longs) -> pd.DataFrame:
    classes = flagged.heap.classes
    labels = [kind.label for kind in Kind]
    return pd.DataFrame(
        {
            "id": id_column(classes.ids[rows]),
            "name": text_column(classes.names[row] for row in rows.tolist()),
            "kind": text_column(labels[kind] for kind in flagged.kinds[rows].tolist()),
            "flags": nullable(flags[rows]),
            "stored_flags": nullable(classes.stored.flags[rows]),
        }
    )
