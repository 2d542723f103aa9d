"""The section on what changed since a baseline."""

import pandas as pd

from artdump.core.result import Result
from artdump.render.device import measure_cells
from artdump.render.diff import DIFF
from artdump.render.owners import short_name
from artdump.render.page.owner_section import HELD
from artdump.render.page.parts import Bars, Block, Cell, Charts, Section, Table
from artdump.render.page.tables import Column, bars, count_change, size_change, table
from artdump.render.wording import count, rows_of, signed, size

_MOST_BARS = 10
_DOUBT = "Part of an input was lost, so what seems to have grown or shrunk may only be missing from one side."


def _movers(title: str, changes: pd.DataFrame, names: "pd.Series[str]") -> list[Bars]:
    moved = changes.bytes_delta[changes.bytes_delta != 0].astype("int64")
    largest = moved[moved.abs().nlargest(_MOST_BARS).index].sort_values(ascending=False)
    chart = bars(title, "change in bytes", names[largest.index], size_change, Change=largest)
    return [chart] if len(largest) else []


def heap_changes_section(diff: Result) -> Section:
    owners, classes = diff.owners, diff.classes
    blocks: list[Block] = [*DIFF.lead(diff)]
    if charts := _movers("Classes that changed most", classes, classes.name.map(short_name)):
        blocks.append(Charts(charts, f"Shallow bytes, now less the baseline's. {HELD}"))
    owner_columns = [
        Column("Path", "path"),
        Column("Java change", "bytes_delta", size_change),
        Column("Native change", "native_bytes_delta", size_change, is_optional=True),
        Column("Instances", "instances_delta", count_change),
        Column("Java now", "bytes", size),
    ]
    class_columns = [
        Column("Class", "name"),
        Column("Change", "bytes_delta", size_change),
        Column("Instances", "instances_delta", count_change),
        Column("Bytes now", "bytes", size),
        Column("Instances now", "instances", count),
    ]
    for title, rows, columns, note in (
        ("Changes by owner", owners, owner_columns, "Retained bytes. Owners are matched by path."),
        ("Changes by class", classes, class_columns, "Shallow bytes. Classes are matched by name."),
    ):
        if len(rows):
            deltas = [each.name for each in columns if each.name.endswith("_delta")]
            blocks.append(table(title, rows, columns, note, keep_largest=deltas))
    return Section("changes", "Changes", blocks, "" if diff.complete else _DOUBT)


def device_changes_section(result: Result) -> Section:
    processes, packages = result.process_changes, result.package_changes
    charts = [
        *_movers("Processes that changed most", processes, processes.name),
        *_movers("Packages that changed most", packages, packages.package),
    ]
    blocks: list[Block] = [_totals(result)]
    if charts:
        blocks.append(Charts(charts, "Shallow Java bytes, now less the baseline's. Garbage is included."))
    for subject, rows in (("Process", processes), ("Package", packages), ("Class", result.class_changes)):
        columns = [
            Column(subject, rows.columns[0]),
            Column("Change", "bytes_delta", size_change),
            Column("Baseline", "baseline_bytes", size),
            Column("Now", "bytes", size),
        ]
        if len(rows):
            title, note = f"Changes by {subject.lower()}", "Shallow Java bytes, matched by name."
            blocks.append(table(title, rows, columns, note, keep_largest=["bytes_delta"]))
    return Section("changes", "Changes", blocks, "" if result.complete else _DOUBT)


def _totals(result: Result) -> Table:
    rows: list[list[Cell]] = []
    for each in rows_of(result.changes):
        measure, baseline, current, delta = measure_cells(
            each.measure, each.baseline, each.current, each.delta
        )
        # The rows have different units, so there is nothing to sort by.
        rows.append([measure, (baseline, None), (current, None), (signed(each.delta, delta), None)])
    headers, note = ["Measure", "Baseline", "Now", "Change"], "What processes share is counted once."
    return Table("Totals", note, headers, [False, True, True, True], rows, len(rows), is_folded=False)
