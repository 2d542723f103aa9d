"""The tables of a device, and of a fleet."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from artdump.batch.failures import Failure, failures_table
from artdump.batch.jobs import Source
from artdump.collector.loads import LoadTotals
from artdump.collector.tables import SHARE_TYPES, loads_table
from artdump.core.frames import looked_up, text_column, typed_table
from artdump.device.totals import AMOUNTS, CLASS_AMOUNTS, DeviceTotals
from artdump.flags.kinds import Kind
from artdump.flags.tables import FLAGS_COLUMNS, table_of_flags
from artdump.heap.class_names import package_of
from artdump_parsers.compute.columns import Floats, Longs
from artdump_parsers.model.spaces import SPACE_NAMES, Space

MEASURES = (
    "processes",
    "objects",
    "bytes",
    "dirty_bytes",
    "classes",
    "field_bytes",
    "dirty_field_bytes",
    "saving",
    "estimated_bytes",
    "estimated_field_bytes",
)
"""The columns of `summary` by which devices are compared."""
_FLEET_MEASURES = tuple(each for each in MEASURES if each != "dirty_bytes")
_PERCENTILES = {"min": 0, "p10": 10, "p50": 50, "p90": 90, "max": 100}
_SUMMARY_TYPES = SHARE_TYPES | dict.fromkeys(
    ["estimated_bytes", "estimated_field_bytes", "dirtied_pages"], "Int64"
)


def device_tables(totals: DeviceTotals) -> dict[str, pd.DataFrame]:
    processes = _processes(totals)
    groups = _groups(totals, processes)
    classes = _classes(totals, groups)
    clean, naive, dirty = _views(totals)
    spaces = [space for space in Space if naive["objects"][space]]
    names, estimated = text_column(space.label for space in spaces), _estimated(totals)
    kinds = np.flatnonzero(totals.by_kind.any(axis=1)).astype(np.uint8)

    def by_space(**columns: Any) -> pd.DataFrame:
        return pd.DataFrame({"space": names} | {name: column[spaces] for name, column in columns.items()})

    return {
        "summary": typed_table([summary_row(totals)], **_SUMMARY_TYPES),
        "processes": processes,
        "groups": groups,
        "spaces": by_space(
            objects=clean["objects"],
            bytes=clean["bytes"],
            dirty_bytes=dirty["bytes"],
            naive_objects=naive["objects"],
            naive_bytes=naive["bytes"],
            estimated_bytes=estimated["bytes"],
        ),
        "overhead": by_space(
            classes=clean["classes"],
            bytes=clean["field_bytes"],
            low=clean["field_low"],
            high=clean["field_high"],
            dirty_bytes=dirty["field_bytes"],
            dirty_low=dirty["field_low"],
            dirty_high=dirty["field_high"],
            naive_classes=naive["classes"],
            naive_bytes=naive["field_bytes"],
            estimated_bytes=estimated["field_bytes"],
        ),
        "flags": table_of_flags(kinds, totals.by_kind),
        "loads": loads_table(kinds, totals.loads),
        "savings": _savings(processes),
        "classes": classes,
        "packages": _packages(classes),
        "failures": failures_table(totals.failures),
        **totals.pages.tables(),
        "process_flags": _process_flags(totals),
        **totals.changes.tables(_has_estimate(totals)),
    }


def fleet_tables(rows: list[dict[str, Any]], failures: Sequence[Failure]) -> dict[str, pd.DataFrame]:
    """There is a row for each device."""
    devices = typed_table(rows, **_SUMMARY_TYPES)
    percentiles = [{"measure": measure, **_spread(devices[measure])} for measure in _FLEET_MEASURES]
    return {
        "devices": devices,
        "percentiles": typed_table(percentiles, **dict.fromkeys(_PERCENTILES, "Float64")),
        "failures": failures_table(failures),
    }


def summary_row(totals: DeviceTotals) -> dict[str, Any]:
    clean, naive, dirty = (
        {name: int(column.sum()) for name, column in view.items()} for view in _views(totals)
    )
    spaces = [group.signature.space for group in totals.groups.all]
    counted = [row for row in totals.processes if row["source"] != Source.BOOT_IMAGE.value]
    loads = LoadTotals.sum_of(totals.load_totals.get(Source.DUMP) or chain(*totals.load_totals.values()))
    return {
        "processes": len(counted),
        "failures": len(totals.failures),
        "boot_images": spaces.count(Space.IMAGE),
        "zygotes": spaces.count(Space.ZYGOTE),
        **clean,
        "dirty_bytes": dirty["bytes"],
        "naive_bytes": naive["bytes"],
        "dirty_field_bytes": dirty["field_bytes"],
        "naive_field_bytes": naive["field_bytes"],
        "loads_before": loads.before,
        "loads_after": loads.after,
        **loads.shares,
        "what_if": any(row["what_if"] for row in totals.processes),
        **{f"estimated_{name}": column.sum(skipna=False) for name, column in _estimated(totals).items()},
        "dirtied_pages": int(totals.pages.bytes.sum()) // totals.pages.page_bytes
        if _has_estimate(totals)
        else None,
        "page_bytes": totals.pages.page_bytes,
    }


def _has_estimate(totals: DeviceTotals) -> bool:
    """Whether any process was compared, or none had to be."""
    rows = totals.processes
    return any(row["compared_with"] for row in rows) or not any(row["not_compared"] for row in rows)


def _estimated(totals: DeviceTotals) -> dict[str, Any]:
    """By space: what is shared once, and each dirtied page again."""
    clean, copies = (
        _rounded(totals.clean()),
        {"bytes": totals.pages.bytes, "field_bytes": totals.pages.field_bytes},
    )
    is_unknown = np.full(len(Space), not _has_estimate(totals))
    return {
        name: pd.arrays.IntegerArray(clean[name] + np.rint(each).astype(np.int64), is_unknown)
        for name, each in copies.items()
    }


def _process_flags(totals: DeviceTotals) -> pd.DataFrame:
    amounts = np.array(totals.process_flags)
    rows, spaces, kinds = np.nonzero(amounts.any(axis=-1))
    return pd.DataFrame(
        {
            "process": looked_up([row["name"] for row in totals.processes], rows),
            "space": looked_up(SPACE_NAMES, spaces),
            "kind": looked_up([kind.label for kind in Kind], kinds),
            **dict(zip(FLAGS_COLUMNS, amounts[rows, spaces, kinds].T, strict=True)),
            "file": looked_up([row["file"] for row in totals.processes], rows),
        }
    )


def _spread(values: "pd.Series[Any]") -> dict[str, float | None]:
    known = values.dropna().to_numpy(float)
    # Estimates for some devices alone could not be set beside the other measures.
    is_known = len(known) == len(values) if str(values.name).startswith("estimated_") else len(known) > 0
    return {
        name: float(np.percentile(known, rank)) if is_known else None for name, rank in _PERCENTILES.items()
    }


def _views(totals: DeviceTotals) -> list[dict[str, Longs]]:
    """Clean, naive and all dirtied: each amount by space."""
    clean = totals.clean()
    return [_rounded(view) for view in (clean, totals.naive, clean + totals.copies_if_dirtied)]


def _rounded(amounts: Floats) -> dict[str, Longs]:
    return dict(zip(AMOUNTS, np.rint(amounts).astype(np.int64).T, strict=True))


def _processes(totals: DeviceTotals) -> pd.DataFrame:
    texts = dict.fromkeys(("image", "zygote", "build", "mapping", "compared_with", "not_compared"), "string")
    table = typed_table(
        totals.processes,
        pointer_size="Int64",
        pid="Int64",
        dirtied_pages="Int64",
        collected_first="boolean",
        **texts,
        **SHARE_TYPES,
    )
    return table.sort_values("bytes", ascending=False, kind="stable", ignore_index=True)


def _groups(totals: DeviceTotals, processes: pd.DataFrame) -> pd.DataFrame:
    members = processes[processes.source != Source.BOOT_IMAGE.value]
    groups = totals.groups.all
    spaces = [group.signature.space.label for group in groups]
    amounts = np.array([totals.group_sums[group].amounts for group in groups]).reshape(-1, len(AMOUNTS))
    return pd.DataFrame(
        {
            "group": text_column(group.name for group in groups),
            "space": text_column(spaces),
            "pointer_size": pd.array([group.signature.pointer_size for group in groups], dtype="Int64"),
            "processes": np.array(
                [members[space].eq(group.name).sum() for space, group in zip(spaces, groups, strict=True)],
                np.int64,
            ),
            **_rounded(amounts),
        }
    )


def _savings(processes: pd.DataFrame) -> pd.DataFrame:
    """An image's replay starts from every object, so it is not compared with a process's."""
    rows = [
        {"source": source, "processes": len(members), **_spread(members.saving)}
        for source in (each.value for each in Source)
        if len(members := processes[processes.source == source])
    ]
    return typed_table(rows, **dict.fromkeys(_PERCENTILES, "Float64"))


def _classes(totals: DeviceTotals, groups: pd.DataFrame) -> pd.DataFrame:
    names = list(totals.class_rows)
    table = pd.DataFrame(totals.by_class[: len(names)], columns=list(CLASS_AMOUNTS))
    table = table.astype(dict.fromkeys(CLASS_AMOUNTS[:-1], np.int64))
    table.insert(0, "name", text_column(names))
    table.insert(1, "package", text_column(map(package_of, names)))
    sharers = np.zeros((len(Space), len(names)), np.int64)
    for group, processes in zip(totals.groups.all, groups.processes, strict=True):
        sharers[group.signature.space, list(totals.group_classes.get(group, ()))] += processes
    table["shared_by"] = sharers.max(axis=0)
    return table.sort_values(["bytes", "field_bytes"], ascending=False, kind="stable", ignore_index=True)


def _packages(classes: pd.DataFrame) -> pd.DataFrame:
    table = classes.groupby("package", as_index=False)[["copies", "instances", "bytes", "field_bytes"]].sum()
    table = table.rename(columns={"copies": "classes"}).assign(
        field_bytes=table.field_bytes.round().astype(np.int64)
    )
    return table.sort_values(["bytes", "field_bytes"], ascending=False, kind="stable", ignore_index=True)
