"""The tables that compare scanners by their loads. `scanned` is each class's marked instances."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from artdump.collector.applied import AppliedScanner
from artdump.collector.choices import Build
from artdump.collector.collection import Collection
from artdump.collector.loads import LoadTotals
from artdump.collector.scanning.builds import as_written, distinct, merged
from artdump.collector.scanning.shipped import KINDS_BY_FLAG, with_only
from artdump.core.frames import id_column, nullable, text_column
from artdump.flags.flagged import FlaggedHeap
from artdump.flags.kinds import Kind
from artdump.flags.tables import sum_by_kind, table_by_kind
from artdump_parsers.compute.columns import UNKNOWN, Longs

_CONVENTIONS = {"as_written": as_written, "merged": merged, "distinct": distinct}


def scanners_table(applied: Sequence[AppliedScanner], scanned: Longs, totals: LoadTotals) -> pd.DataFrame:
    table = pd.DataFrame({"scanner": text_column(each.scanner.name for each in applied)})
    for name, convention in _CONVENTIONS.items():
        table[name] = [int(scanned @ each.dispatch_loads(convention)) for each in applied]
    table["unchanged"] = totals.before - table["merged"][0]
    table["loads"] = totals.before, totals.after
    table["pushed"] = [int(scanned @ each.is_pushed) for each in applied]
    table["bookkeeping"] = totals.bookkeeping_before, totals.bookkeeping_after
    table["collector"] = text_column(each.scanner._collector.value for each in applied)
    return table


def conventions_table(
    flagged: FlaggedHeap, applied: Sequence[AppliedScanner], scanned: Longs
) -> pd.DataFrame:
    parts = []
    for each in applied:
        columns = {"scanner": text_column([each.scanner.name] * len(Kind))}
        columns["objects"] = sum_by_kind(flagged.kinds, scanned)
        for name, convention in _CONVENTIONS.items():
            totals = sum_by_kind(flagged.kinds, scanned * each.dispatch_loads(convention))
            totals[Kind.UNKNOWN] = UNKNOWN
            columns[name] = nullable(totals)
        parts.append(table_by_kind(flagged.kinds, columns))
    return pd.concat(parts, ignore_index=True)


def flag_savings_table(flagged: FlaggedHeap, collection: Collection, build: Build) -> pd.DataFrame:
    plan, scanned = collection.plan, collection.scanned
    before, after = (AppliedScanner(flagged, collection, each, build) for each in (plan.before, plan.after))
    loads_before = before.dispatch_loads()
    saved = scanned * (loads_before - after.dispatch_loads())
    rows = []
    for flag, kinds in KINDS_BY_FLAG.items():
        has_flag = np.isin(before.kinds, kinds) & (flagged.kinds != Kind.UNKNOWN)
        alone = (
            loads_before
            - AppliedScanner(flagged, collection, with_only(plan.collector, flag), build).dispatch_loads()
        )
        rows.append((flag, scanned @ has_flag, saved @ has_flag, scanned @ alone))
    return pd.DataFrame(rows, columns=["flag", "objects", "saved", "saved_alone"]).astype({"flag": "string"})


def class_savings_table(flagged: FlaggedHeap, dispatch: Longs, scanned: Longs) -> pd.DataFrame:
    classes, (before, after) = flagged.heap.classes, scanned * dispatch
    rows = np.flatnonzero((scanned > 0) & (flagged.kinds != Kind.UNKNOWN))
    rows = rows[np.argsort((after - before)[rows], kind="stable")]
    return pd.DataFrame(
        {
            "id": id_column(classes.ids[rows]),
            "name": text_column(classes.names[row] for row in rows.tolist()),
            "kind": text_column(Kind(kind).label for kind in flagged.kinds[rows].tolist()),
            "objects": scanned[rows],
            "before": before[rows],
            "after": after[rows],
            "saved": (before - after)[rows],
        }
    )
