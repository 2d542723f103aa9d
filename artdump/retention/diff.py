"""What grew from one dump to the next. Addresses change, so classes and paths are matched by name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from artdump.core.frames import text_column
from artdump.heap.class_names import stable_name
from artdump.retention.owners.matching import counterparts
from artdump.retention.owners.ranking import choose_rows
from artdump.retention.owners.tables import REST_PATH
from artdump.retention.owners.tree import Owner, OwnerTree
from artdump.retention.trends import Trend, trend_of
from artdump.retention.view import Retention
from artdump_parsers.compute.columns import Longs
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.notices import Notice

_JAVA, _NATIVE, _INSTANCES = range(3)


class Digest(NamedTuple):
    """All that a comparison needs of one dump, so that the dump itself can be closed."""

    totals: dict[str, object]
    classes: pd.DataFrame
    """Instances and bytes of what is held, by stable name."""
    owners: list[Owner]
    held: tuple[int, int]
    notices: tuple[Notice, ...]
    time: tuple[InputKind, int] | None
    """Each kind of input has a clock of its own."""


def digest(retention: Retention, tree: OwnerTree, file: str) -> Digest:
    view = retention.view
    names, (instances, sizes) = view.heap.classes.names, retention.held_by_class()
    by_class = pd.DataFrame({"instances": instances, "bytes": sizes})
    owners, java, native = tree.starts, tree.java_bytes, tree.native_bytes
    totals = {
        "file": file,
        "objects": int(instances.sum()),
        "bytes": java,
        "native_bytes": native,
        "garbage_objects": len(view.objects) - int(instances.sum()),
        "garbage_bytes": int(view.heap.census.bytes.sum() - sizes.sum()),
    }
    by_name = by_class.groupby(list(map(stable_name, names))).sum()
    origin = view.heap.origin
    return Digest(
        totals,
        by_name,
        owners,
        (java, native),
        tree.notices,
        (origin.kind, origin.time) if origin.time else None,
    )


def in_order_of_time(digests: Sequence[Digest]) -> list[Digest]:
    """As they are, unless all have times by one clock."""
    kinds = {each.time and each.time[0] for each in digests}
    return sorted(digests, key=lambda each: each.time[1] if each.time and len(kinds) == 1 else 0)


def diff_tables(digests: Sequence[Digest]) -> dict[str, pd.DataFrame]:
    dumps = pd.DataFrame([each.totals for each in digests]).astype({"file": "string"})
    owners, amounts = _owners(digests)
    series = pd.DataFrame(
        {
            "path": owners.path.repeat(len(dumps)).array,
            "dump": text_column(dumps.file.tolist() * len(owners)),
            "bytes": amounts[:, :, _JAVA].ravel(),
            "native_bytes": amounts[:, :, _NATIVE].ravel(),
        }
    )
    return {"owners": owners, "classes": _classes(digests), "dumps": dumps, "series": series}


def _with_trends(table: pd.DataFrame, amounts: Longs, growth: "pd.Series[int]") -> tuple[pd.DataFrame, Longs]:
    """What keeps growing comes first. Also returns the order of the rows."""
    trends = list(map(trend_of, amounts))
    is_growing = np.array([each is Trend.GROWING for each in trends], np.bool_)
    table = table.assign(
        grew_every_time=is_growing & (np.diff(amounts) > 0).all(axis=1),
        trend=text_column(each.value for each in trends),
    )
    order = np.lexsort((-growth.to_numpy(), ~is_growing))
    return table.iloc[order].reset_index(drop=True), order


def _classes(digests: Sequence[Digest]) -> pd.DataFrame:
    counts, sizes = (
        pd.concat([each.classes[name] for each in digests], axis=1).fillna(0).astype(np.int64)
        for name in ("instances", "bytes")
    )
    instances, amounts = counts.to_numpy(), sizes.to_numpy()
    table = pd.DataFrame(
        {
            "name": text_column(counts.index),
            "instances": instances[:, -1],
            "instances_delta": instances[:, -1] - instances[:, 0],
            "bytes": amounts[:, -1],
            "bytes_delta": amounts[:, -1] - amounts[:, 0],
        }
    )
    table = table[(table.instances_delta != 0) | (table.bytes_delta != 0)].sort_values("name")
    return _with_trends(table, amounts[table.index], table.bytes_delta)[0]


def _owners(digests: Sequence[Digest]) -> tuple[pd.DataFrame, Longs]:
    """Also returns each row's bytes, by dump and then Java or native."""
    series: dict[Owner, Longs] = {}

    def merged(siblings: Sequence[list[Owner]], parent: Owner | None) -> list[Owner]:
        """One owner for each set of counterparts, described as in the last dump that has it."""
        found = []
        for alike in counterparts(siblings):
            # A copy, since a session keeps its owners for other readers.
            owner = replace(next(each[0] for each in reversed(alike) if each), parent=parent)
            amounts = [
                [(one.java_bytes, one.native_bytes, one.instances) for one in each] or [(0, 0, 0)]
                for each in alike
            ]
            series[owner] = np.array([np.sum(each, axis=0) for each in amounts], np.int64)
            owner.children = merged(
                [[child for one in each for child in one.children] for each in alike], owner
            )
            found.append(owner)
        return found

    def growth(amounts: Longs) -> int:
        return int((amounts[-1] - amounts[0]).sum())

    starts = merged([each.owners for each in digests], None)
    rows = choose_rows(
        starts, lambda owner: series[owner][:, :_INSTANCES], lambda amounts: abs(growth(amounts))
    )
    listed = [
        (row.owner.path, row.owner.class_name, series[row.owner][:, _INSTANCES], row.amounts) for row in rows
    ]
    rest = np.array([each.held for each in digests]) - sum(series[owner][:, :_INSTANCES] for owner in starts)
    changed = [
        each
        for each in [*listed, (REST_PATH, None, np.zeros(len(digests), np.int64), rest)]
        if (each[3][-1] != each[3][0]).any()
    ]
    amounts = np.array([each[3] for each in changed], np.int64).reshape(
        len(changed), len(digests), _INSTANCES
    )
    table = pd.DataFrame(
        {
            "path": text_column(str(each[0]) for each in changed),
            "bytes": amounts[:, -1, _JAVA],
            "bytes_delta": amounts[:, -1, _JAVA] - amounts[:, 0, _JAVA],
            "native_bytes": amounts[:, -1, _NATIVE],
            "native_bytes_delta": amounts[:, -1, _NATIVE] - amounts[:, 0, _NATIVE],
            "instances_delta": np.array([each[2][-1] - each[2][0] for each in changed], np.int64),
            "class": text_column(each[1] for each in changed),
        }
    )
    table, order = _with_trends(table, amounts.sum(axis=2), table.bytes_delta + table.native_bytes_delta)
    return table, amounts[order]
