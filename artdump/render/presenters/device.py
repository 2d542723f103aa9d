"""A device's totals."""

from dataclasses import replace
from typing import Any

import pandas as pd

from artdump.collector.choices import Collector
from artdump.core.result import Result
from artdump.heap.class_names import split_name
from artdump.render.document import (
    Block,
    Branch,
    Charts,
    Document,
    Headline,
    Medium,
    Noun,
    Section,
    Sentence,
    Table,
    Treemap,
    aside,
    bars,
    leaders,
    number,
    subject,
    words,
)
from artdump.render.presenters.change_parts import changes_section, movers_chart, movers_tables
from artdump.render.presenters.device_parts import (
    PUBLISHED_COST,
    changes_table,
    failures_section,
    totals_columns,
)
from artdump.render.presenters.dirtied_parts import (
    dirtied_sections,
    estimate_limits,
    what_if_sections,
    what_if_words,
)
from artdump.render.presenters.flag_parts import (
    RANGE,
    collection_words,
    cost_section,
    estimate_basis,
    flag_headlines,
    kinds_section,
    loads_section,
    saving_words,
    with_bookkeeping,
)
from artdump.render.presenters.retention_parts import MOST_CLASSES_ON_PAGE
from artdump.render.wording import (
    NOT_KNOWN,
    count,
    counted,
    estimate,
    joined,
    known_size,
    percent,
    rows_of,
    size,
    size_change,
)

_MOST_BARS = 12
_TOP_ROWS = 10
_SCANNERS = ["baseline_scanner", "scanner"]
_ONCE = "Boot images and zygotes are counted once."
_SUMMED = "Loads are summed over processes, since each runs its own collector."
_NOT_LOOKED_FOR = "Owners, leaks and duplicates were not looked for; `artdump report` on one dump shows them."


def present(result: Result) -> Document:
    summary = result.summary.iloc[0]
    sections = [
        _processes_section(result),
        *dirtied_sections(result),
        _cost_section(result),
        kinds_section(result, _ONCE),
        replace(loads_section(result, f"{_replayed(result)} {_SUMMED}"), is_page_only=True),
        _classes_section(result),
    ]
    findings = [what_if_words(result, summary), _biggest(result), _answer(result, summary)]
    asked_for = what_if_sections(result)
    if "changes" in result:
        asked_for.insert(0, _changes_section(result))
        findings.insert(0, _change(result))
    if asked_for:
        # Text is then about those alone.
        sections = [*asked_for, *(replace(each, is_page_only=True) for each in sections)]
    layouts = ", ".join(result.processes.layout[result.processes.what_if].unique())
    what_if = f"This is a what-if, under the layout of {layouts}." if summary.what_if else ""
    processes = Headline(
        "processes", count(summary.processes), "process" if summary.processes == 1 else "processes"
    )
    heap, cost = summary.copy(), (summary.field_bytes, summary.field_low, summary.field_high)
    if _is_estimated(summary):
        heap["bytes"], cost = summary.estimated_bytes, (summary.estimated_field_bytes, *_bounds(result))
    return Document(
        [*failures_section(result), *sections],
        findings=findings,
        assumptions=[
            estimate_limits(result, summary),
            joined(
                what_if,
                _collector_basis(result),
                estimate_basis(summary),
                PUBLISHED_COST,
                "Loads are not time.",
            ),
            aside(_NOT_LOOKED_FOR),
        ],
        headlines=[processes, *flag_headlines(heap, summary.saving, cost)],
    )


def _answer(result: Result, summary: Any) -> str:
    sharing = [
        counted(number, noun)
        for number, noun in ((summary.boot_images, "boot image"), (summary.zygotes, "zygote"))
        if number
    ]
    processes = counted(summary.processes, "process", "processes")
    whose = (
        f"{processes}, with {' and '.join(sharing)}"
        if sharing and summary.processes
        else "".join(sharing) or processes
    )
    heap = f"The Java heap of {whose}{',' if sharing and summary.processes else ''}"
    field = f"flags field {'would cost' if summary.what_if else 'costs'}"
    most = size(_bounds(result)[1])
    clean = estimate(summary.field_bytes, summary.field_low, summary.field_high)
    if _is_estimated(summary):
        pages = counted(summary.dirtied_pages, "page")
        sentences = [
            f"{heap} takes an estimated {size(summary.estimated_bytes)}, of which the {field}"
            f" {size(summary.estimated_field_bytes)}. That is what they share once, and {pages} of"
            f" {summary.page_bytes // 1024} KiB that they dirtied again.",
            f"The bounds, with all shared pages clean or all dirtied, are {size(summary.bytes)} to"
            f" {size(summary.dirty_bytes)}, and {size(summary.field_low)} to {most}.",
        ]
    elif summary.dirty_bytes != summary.bytes:
        sentences = [
            f"{heap} is {size(summary.bytes)} while shared pages stay clean, and at most"
            f" {size(summary.dirty_bytes)} if every process dirties them all.",
            f"The {field} {clean}, and at most {most}.",
        ]
    else:
        sentences = [f"{heap} is {size(summary.bytes)}.", f"The {field} {clean}."]
    plain = f"A plain sum would say {size(summary.naive_bytes)}." * bool(summary.naive_bytes != summary.bytes)
    return joined(*sentences, plain, _saving(result, summary))


def _is_estimated(summary: Any) -> bool:
    return bool(pd.notna(summary.estimated_bytes) and summary.dirty_bytes != summary.bytes)


def _bounds(result: Result) -> tuple[int, int]:
    """Of the field's cost."""
    return result.overhead.low.sum(), result.overhead.dirty_high.sum()


def _saving(result: Result, summary: Any) -> str:
    if pd.isna(summary.saving):
        return ""
    spread = result.savings.iloc[0]
    verb = "would save" if summary.what_if else "save"
    scope = "marking's loads" if spread.source == "dump" else "the loads of scanning every object"
    claim = f"class flags {verb}"
    if not _compares_flags(result):
        baseline, scanner = (" or ".join(map(repr, result.processes[each].unique())) for each in _SCANNERS)
        claim = f"against {baseline}, {scanner} {'saves' if summary.saving >= 0 else 'adds'}"
    saving = f"Under {_collectors(result.processes)}, {claim} {saving_words(summary)} of {scope}"
    if spread.source == "dump" and spread.processes > 1:
        least, median, most = map(percent, spread[["min", "p50", "max"]])
        saving += f": a saving of {least} to {most} by process, with a median of {median}"
    return f"{saving}. {with_bookkeeping(summary)}"


def _replayed(result: Result) -> str:
    kinds = rows_of(result.processes.drop_duplicates(["collection", "collector"]))
    return f"The replay is of {' and '.join(map(collection_words, kinds))}."


def _biggest(result: Result) -> Sentence | str:
    own = _own_processes(result)
    if len(own) < 2:
        return ""
    first = own.iloc[int(own.bytes.argmax())]
    return aside(f"The biggest process is {first['name']}, with {size(first.bytes)} of its own.")


def _compares_flags(result: Result) -> bool:
    return bool((result.processes[_SCANNERS] == ["before", "after"]).all(axis=None))


def _collectors(processes: pd.DataFrame) -> str:
    return " and ".join(Collector(each).title for each in processes.collector.unique())


def _collector_basis(result: Result) -> str:
    processes = result.processes
    assumed = processes[processes.collector_source == "assumed"]
    has_shipped = not _compares_flags(result) or (processes.collector == Collector.CMS.value).all()
    return joined(
        f"The collector is assumed for {counted(len(assumed), 'input')}; see --collector."
        * bool(len(assumed)),
        "" if has_shipped else "Only mark-sweep ever shipped without the flags.",
    )


def _change(result: Result) -> str:
    deltas = result.changes.set_index("measure").delta
    heap, field = (size_change(deltas[name]) for name in ("bytes", "field_bytes"))
    dirtied, grown = (
        deltas["estimated_bytes"],
        result.process_changes.query("bytes_delta > 0").nlargest(1, "bytes_delta"),
    )
    return joined(
        f"Against the baseline, the heap changed by {heap} and the flags field's cost by {field}.",
        "" if pd.isna(dirtied) else f"With the dirtied pages, the heap changed by {size_change(dirtied)}.",
        *(
            f"The process that grew most is {each.name}, by {size(each.bytes_delta)}."
            for each in rows_of(grown)
        ),
    )


def _changes_section(result: Result) -> Section:
    processes, packages = result.process_changes, result.package_changes
    charts = [
        *movers_chart("Processes that changed most", processes.bytes_delta, processes.name),
        *movers_chart("Packages that changed most", packages.bytes_delta, packages.package),
    ]
    blocks: list[Block] = [
        changes_table("Totals", result),
        Charts(charts, "Shallow Java bytes, now less the baseline's. Garbage is included.") if charts else "",
    ]
    amounts = [
        number("Change", "bytes_delta", size_change),
        number("Baseline", "baseline_bytes", size),
        number("Now", "bytes", size),
    ]
    for noun, plural, rows in (
        ("process", "processes", processes),
        ("package", "packages", packages),
        ("class", "classes", result.class_changes),
    ):
        columns = [*amounts, subject(noun.capitalize(), rows.columns[0])]
        blocks += movers_tables(
            plural, noun, rows, rows.bytes_delta, columns, "Shallow Java bytes, matched by name."
        )
    return changes_section(result, blocks)


def _own_processes(result: Result) -> pd.DataFrame:
    return result.processes[result.processes.source != "boot_image"]


def _processes_section(result: Result) -> Section:
    processes, spaces = _own_processes(result), result.spaces
    top = processes.iloc[:_MOST_BARS]
    charts = [bars("Heap by space", "bytes", spaces.space, size, Heap=spaces.bytes)]
    if len(top):
        charts.append(bars("Largest processes", "bytes, in its own space", top.name, size, Heap=top.bytes))
    of_processes = [
        *totals_columns("Own heap"),
        number("Pages dirtied", "dirtied_pages", lambda pages: "" if pd.isna(pages) else count(pages)),
        number("Loads cut", "saving", percent),
        words(
            "Read from",
            lambda row: row["source"].replace("_", " ") + ("" if row["complete"] else ", partial"),
            only=Medium.PAGE,
        ),
        words(
            "Shares",
            lambda row: ", ".join(row[each] for each in ("image", "zygote") if pd.notna(row[each])),
            only=Medium.PAGE,
        ),
        subject("Process", "name"),
    ]
    of_groups = [
        words("Shared", "group"),
        number("Bits", "pointer_size", lambda width: NOT_KNOWN if pd.isna(width) else str(8 * width)),
        number("Processes", "processes"),
        *totals_columns("Heap"),
    ]
    note = "Bytes and classes are those of a process's own space."
    blocks: list[Block] = [
        Charts(charts, f"Java objects, garbage included, and not resident memory. {_ONCE}"),
        Table(
            "Each process",
            processes,
            of_processes,
            noun=Noun("process", "processes"),
            top_rows=_TOP_ROWS,
            note=note,
        ),
        Table("What they share", result.groups, of_groups, note="Bytes of one copy."),
    ]
    return Section("processes", "Processes", blocks)


def _cost_section(result: Result) -> Section:
    own = _own_processes(result)
    top = own.sort_values("field_bytes", ascending=False).iloc[:_MOST_BARS]
    title = "Cost by process" if len(top) == len(own) else f"The {len(top)} costliest processes"
    layouts = ", ".join(result.processes.layout.dropna().unique())
    return cost_section(
        result,
        f"{_ONCE} That holds while their pages stay clean; the estimate adds each dirtied page again, and"
        " “all dirtied” a whole copy for each process."
        f" Layout: {layouts}.",
        bars(title, "expected bytes, in its own space", top.name, size, Cost=top.field_bytes),
        [
            number("Clean heap", "bytes_of_heap", size),
            number("Estimate", "estimated_bytes_of_heap", known_size),
            number("All dirtied", "dirty_bytes_of_heap", size),
            number("Plain sum", "naive_bytes_of_heap", size, only=Medium.PAGE),
        ],
        [
            number("Estimate", "estimated_bytes", known_size),
            number("All dirtied", "dirty_bytes", size, only=Medium.PAGE),
            RANGE._replace(only=Medium.PAGE),
        ],
    )


def _classes_section(result: Result) -> Section:
    classes = result.classes.assign(processes=result.classes[["processes", "shared_by"]].max(axis=1))
    treemap = Treemap(
        "All packages",
        classes.assign(field_bytes=classes.field_bytes.fillna(0).round().astype("int64")),
        {"Instances' bytes": "bytes", "Field cost": "field_bytes"},
        lambda row: [Branch(each, each) for each in split_name(row["name"]) if each],
        ".",
        f"Area is bytes, by package and class. Instances count their shallow size, garbage included. {_ONCE}",
    )
    amount, cost = number("Bytes", "bytes", size), number("Field cost", "field_bytes", size)
    of_classes = [
        number("Instances", "instances"),
        amount,
        number("Processes", "processes"),
        number("Copies", "copies", only=Medium.PAGE),
        cost._replace(only=Medium.PAGE),
        subject("Class", "name"),
    ]
    blocks: list[Block] = [
        treemap,
        Table(
            "Each class",
            classes,
            of_classes,
            noun=Noun("class", "classes"),
            top_rows=_TOP_ROWS,
            note="Processes counts those with the class or its instances, in any space, shared or not."
            " Copies are its class objects, each of which pays for the field.",
            keeps_largest=["instances", "bytes", "field_bytes"],
            most_on_page=MOST_CLASSES_ON_PAGE,
        ),
        Table(
            "Packages",
            leaders(result.packages, ["bytes", "field_bytes"]),
            [amount, number("Classes", "classes"), cost, subject("Package", "package")],
            noun=Noun("package"),
            top_rows=_TOP_ROWS,
            only=Medium.BRIEF,
        ),
    ]
    return Section("classes", "Classes", blocks)
