"""The tables that describe a replayed collection."""

import numpy as np
import pandas as pd

from artdump.collector.collection import Collection
from artdump.collector.loads import dispatch_loads, unchanged_loads
from artdump.collector.marker import Mark, Tally
from artdump.core.frames import nullable, text_column
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.flags.tables import sum_by_kind, table_by_kind
from artdump_parsers.compute.columns import UNKNOWN, Longs


def loads_table(flagged: FlaggedHeap, collection: Collection, dispatch: Longs | None = None) -> pd.DataFrame:
    """`dispatch` is laid out as `dispatch_loads()` is, and stands in for it."""
    dispatch = dispatch_loads(flagged) if dispatch is None else dispatch
    kinds, scanned = flagged.kinds, collection.tallies[:, Tally.SCANNED]
    columns = {"objects": sum_by_kind(kinds, scanned)}
    for name, per_instance in zip(("before", "after"), dispatch, strict=True):
        totals = sum_by_kind(kinds, scanned * per_instance)
        totals[Kind.UNKNOWN] = UNKNOWN
        columns[name] = nullable(totals)
    for name, per_class in unchanged_loads(flagged, collection)._asdict().items():
        columns[name] = sum_by_kind(kinds, per_class)
    return table_by_kind(kinds, columns)


def collection_table(flagged: FlaggedHeap, collection: Collection, loads: pd.DataFrame) -> pd.DataFrame:
    totals = loads.drop(columns="kind").sum()
    unchanged = totals["slots"] + totals["mark_bits"] + totals["tails"]
    before, after = int(totals["before"] + unchanged), int(totals["after"] + unchanged)
    is_garbage = collection.marks == Mark.WHITE.value
    garbage, marked = int(np.count_nonzero(is_garbage)), int(totals["objects"])
    return pd.DataFrame(
        {
            "collection": text_column([collection.extent.value]),
            "clear_soft": collection.clear_soft,
            "marked": marked,
            "immune": len(is_garbage) - garbage - marked,
            "garbage": garbage,
            "garbage_bytes": flagged.heap.sizes.of_objects.sum(where=is_garbage),
            "soft_cleared": collection.processed[Kind.SOFT_REFERENCE],
            "weak_cleared": collection.processed[Kind.WEAK_REFERENCE],
            "finalized": collection.processed[Kind.FINALIZER_REFERENCE],
            "phantom_cleared": collection.processed[Kind.PHANTOM_REFERENCE],
            "loads_before": before,
            "loads_after": after,
            "saving": pd.array([1 - after / before if before else None], dtype="Float64"),
        }
    )
