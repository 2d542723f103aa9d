"""The report of `artdump device`, for one device."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.analyze import KIND_ALIGNMENTS, KIND_HEADERS, kind_cells
from artdump.render.views import View
from artdump.render.wording import (
    NOT_KNOWN,
    count,
    counted,
    estimate,
    grid,
    label,
    paragraph,
    percent,
    rest_note,
    rows_of,
    signed,
    size,
)

PUBLISHED_COST = "ART's authors reported about 24 KB for the field, on a low-memory device of 2015."
_MEASURES = {
    "processes": ("Processes", count),
    "objects": ("Objects", count),
    "bytes": ("Heap", size),
    "dirty_bytes": ("Heap, all dirtied", size),
    "classes": ("Classes", count),
    "field_bytes": ("Flags field", size),
    "dirty_field_bytes": ("Flags field, all dirtied", size),
    "saving": ("Loads saved", percent),
}


def measure_cells(measure: str, *values: Any) -> list[str]:
    title, shown = _MEASURES[measure]
    return [title, *(shown(round(each) if shown is count and pd.notna(each) else each) for each in values)]


def changes_grid(result: Result) -> str:
    rows = [
        [
            *measure_cells(each.measure, each.baseline, each.current),
            signed(each.delta, measure_cells(each.measure, each.delta)[1]),
        ]
        for each in rows_of(result.changes)
    ]
    return grid(["", "Baseline", "Now", "Change"], rows, "<>>>")


def failures_block(result: Result, limit: int) -> list[str]:
    lines = [
        paragraph(f"{label(each.file)}: {label(each.error)}")
        for each in rows_of(result.failures.iloc[:limit])
    ]
    return (
        ["\n".join(["Left out:", *lines]), rest_note(len(lines), len(result.failures), "failure")]
        if lines
        else []
    )


def findings(result: Result) -> list[str]:
    summary = result.summary.iloc[0]
    sharing = [
        counted(number, noun)
        for number, noun in ((summary.boot_images, "boot image"), (summary.zygotes, "zygote"))
        if number
    ]
    processes = counted(summary.processes, "process", "processes")
    subject = (
        f"{processes}, with {' and '.join(sharing)}"
        if sharing and summary.processes
        else "".join(sharing) or processes
    )
    heap = (
        f"The Java heap of {subject}{',' if sharing and summary.processes else ''} is {size(summary.bytes)}."
    )
    if summary.naive_bytes != summary.bytes:
        heap += f" A plain sum would say {size(summary.naive_bytes)}."
    amount = estimate(summary.field_bytes, summary.field_low, summary.field_high)
    cost = f"The flags field {'would cost' if summary.what_if else 'costs'} {amount}"
    if summary.dirty_field_bytes != summary.field_bytes:
        most = size(result.overhead.dirty_high.sum())
        cost += f" while shared pages stay clean, and at most {most} if every process dirties them all"
    sentences = [heap, cost + ".", _saving(result, summary)]
    caveats = [PUBLISHED_COST, "Loads are not time."]
    if summary.what_if:
        layouts = ", ".join(result.processes.layout[result.processes.what_if].unique())
        caveats.insert(0, f"This is a what-if, under the layout of {layouts}.")
    return [
        *([_change(result)] if "changes" in result else []),
        " ".join(filter(None, sentences)),
        " ".join(caveats),
    ]


def _saving(result: Result, summary: Any) -> str:
    if pd.isna(summary.saving):
        return ""
    spread = result.savings.iloc[0]
    verb = "would save" if summary.what_if else "save"
    scope = "marking's loads" if spread.source == "dump" else "the loads of scanning every object"
    sentence = f"Class flags {verb} {percent(summary.saving)} of {scope}"
    if spread.source == "dump" and spread.processes > 1:
        least, median, most = map(percent, spread[["min", "p50", "max"]])
        sentence += f": from {least} to {most} by process, with a median of {median}"
    return sentence + "."


def _change(result: Result) -> str:
    deltas = result.changes.set_index("measure").delta
    heap, field = (signed(deltas[name], size(deltas[name])) for name in ("bytes", "field_bytes"))
    return f"Against the baseline, the heap changed by {heap} and the flags field's cost by {field}."


def _spaces(result: Result) -> str:
    rows = [
        [
            space.space,
            *map(size, (space.bytes, space.dirty_bytes, space.naive_bytes)),
            count(cost.classes),
            *map(size, (cost.bytes, cost.dirty_bytes)),
        ]
        for space, cost in zip(rows_of(result.spaces), rows_of(result.overhead), strict=True)
    ]
    return grid(
        ["Space", "Heap", "All dirtied", "Plain sum", "Classes", "Field cost", "All dirtied"], rows, "<>>>>>>"
    )


def _groups(result: Result) -> str:
    rows = [
        [
            each.group,
            NOT_KNOWN if pd.isna(each.pointer_size) else str(8 * each.pointer_size),
            count(each.processes),
            size(each.bytes),
            count(each.classes),
            size(each.field_bytes),
        ]
        for each in rows_of(result.groups)
    ]
    return (
        grid(["Shared", "Bits", "Processes", "Heap", "Classes", "Field cost"], rows, "<>>>>>") if rows else ""
    )


def _processes(result: Result, limit: int) -> str:
    table = result.processes[result.processes.source != "boot_image"]
    rows = [
        [
            size(each.bytes),
            count(each.classes),
            size(each.field_bytes),
            percent(each.saving),
            label(each.name),
        ]
        for each in rows_of(table.iloc[:limit])
    ]
    drawn = grid(["Own heap", "Classes", "Field cost", "Loads cut", "Process"], rows, ">>>><")
    return f"{drawn}\n{rest_note(len(rows), len(table), 'process', 'processes')}".rstrip() if rows else ""


def _kinds(result: Result) -> str:
    rows = [kind_cells(each, result.flags) for each in rows_of(result.flags) if each.objects]
    return grid(KIND_HEADERS, rows, KIND_ALIGNMENTS)


def _largest(result: Result, limit: int) -> list[str]:
    classes = [
        [size(each.bytes), count(each.instances), count(each.processes), label(each.name)]
        for each in rows_of(result.classes.iloc[:limit])
    ]
    # The leaders by either measure.
    leaders = [result.packages.nlargest((limit + 1) // 2, column) for column in ("bytes", "field_bytes")]
    packages = [
        [size(each.bytes), count(each.classes), size(each.field_bytes), label(each.package)]
        for each in rows_of(pd.concat(leaders).drop_duplicates("package").iloc[:limit])
    ]
    return [
        grid(["Instances' bytes", "Instances", "Processes", "Class"], classes, ">>><"),
        grid(["Instances' bytes", "Classes", "Field cost", "Package"], packages, ">>><"),
    ]


def _movers(table: pd.DataFrame, title: str, limit: int) -> str:
    largest = table.loc[table.bytes_delta.abs().nlargest(limit).index].sort_values(
        "bytes_delta", ascending=False
    )
    rows = [
        [
            signed(each.bytes_delta, size(each.bytes_delta)),
            size(each.baseline_bytes),
            size(each.bytes),
            label(each[0]),
        ]
        for each in rows_of(largest)
    ]
    return grid(["Change", "Baseline", "Now", title], rows, ">>><") if rows else ""


def _text(result: Result, limit: int) -> list[str]:
    *answer, caveats = map(paragraph, findings(result))
    if "changes" in result:
        movers = {
            "Process": result.process_changes,
            "Package": result.package_changes,
            "Class": result.class_changes,
        }
        tables = [changes_grid(result), *(_movers(table, title, limit) for title, table in movers.items())]
    else:
        tables = [
            _spaces(result),
            _groups(result),
            _processes(result, limit),
            _kinds(result),
            *_largest(result, limit),
        ]
    return [*answer, *tables, *failures_block(result, limit), caveats]


DEVICE = View(_text, lead=findings, csv_table="processes", top_rows=10)
