"""The tables that describe a replayed collection."""

import numpy as np
import pandas as pd

from artdump.collector.collection import Collection
from artdump.collector.loads import LOAD_COLUMNS, LoadTotals, loads_by_kind
from artdump.collector.marker import Mark
from artdump.core.frames import nullable, text_column
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.flags.tables import table_by_kind
from artdump_parsers.compute.columns import UNKNOWN, Bytes, Longs


def loads_table(flagged: FlaggedHeap, collection: Collection, dispatch: Longs | None = None) -> pd.DataFrame:
    """`dispatch` is laid out as `dispatch_loads()` is, and stands in for it."""
    return table_of_loads(flagged.kinds, loads_by_kind(flagged, collection, dispatch))


def table_of_loads(kinds: Bytes, by_kind: Longs) -> pd.DataFrame:
    """`by_kind` is what `loads_by_kind()` gives, or a sum of such. An unknown kind's dispatch is unknown."""
    columns = dict(zip(LOAD_COLUMNS, by_kind.T.copy(), strict=True))
    for name in ("before", "after"):
        columns[name][Kind.UNKNOWN] = UNKNOWN
        columns[name] = nullable(columns[name])
    return table_by_kind(kinds, columns)


def collection_table(flagged: FlaggedHeap, collection: Collection, loads: pd.DataFrame) -> pd.DataFrame:
    totals = LoadTotals.of(loads[list(LOAD_COLUMNS)].sum().tolist())
    is_garbage = collection.marks == Mark.WHITE.value
    garbage, marked = int(np.count_nonzero(is_garbage)), int(loads["objects"].sum())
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
            "loads_before": totals.before,
            "loads_after": totals.after,
            "saving": pd.array([totals.saving], dtype="Float64"),
        }
    )
