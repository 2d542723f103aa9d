"""The tables that describe a replayed collection."""

import numpy as np
import pandas as pd

from artdump.collector.collection import Collection
from artdump.collector.loads import LOAD_COLUMNS, SHARE_COLUMNS, LoadTotals
from artdump.collector.marker import Mark
from artdump.core.frames import nullable, typed_table
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.flags.tables import table_by_kind
from artdump_parsers.compute.columns import UNKNOWN, Bytes, Longs

SHARE_TYPES = dict.fromkeys(SHARE_COLUMNS, "Float64")


def loads_table(kinds: Bytes, by_kind: Longs) -> pd.DataFrame:
    """`by_kind` is `Loads.by_kind`, or a sum of such. An unknown kind's dispatch is unknown."""
    columns = dict(zip(LOAD_COLUMNS, by_kind.T.copy(), strict=True))
    for name in ("before", "after"):
        columns[name][Kind.UNKNOWN] = UNKNOWN
        columns[name] = nullable(columns[name])
    return table_by_kind(kinds, columns)


def collector_columns(collection: Collection) -> dict[str, str]:
    return {"collector": collection.plan.collector.value, "collector_source": collection.collector_source}


def collection_table(flagged: FlaggedHeap, collection: Collection, totals: LoadTotals) -> pd.DataFrame:
    is_garbage = collection.marks == Mark.WHITE.value
    garbage, marked = int(np.count_nonzero(is_garbage)), int(collection.scanned.sum())
    row = {
        "collection": collection.extent.value,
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
        **totals.shares,
        **collector_columns(collection),
    }
    return typed_table([row], **SHARE_TYPES)
