"""The page for a device."""

from collections.abc import Sequence
from pathlib import Path

from artdump.core.result import Result
from artdump.render.device import findings
from artdump.render.page.change_sections import device_changes_section
from artdump.render.page.flag_sections import cost_section, kinds_section, loads_section
from artdump.render.page.heap_page import MOST_CLASSES
from artdump.render.page.parts import Block, Charts, Headline, Page, Section, Treemap, clipped
from artdump.render.page.tables import Column, bars, leaders, table
from artdump.render.page.treemap import MOST_PATHS, tiles
from artdump.render.wording import count, counted, label, percent, size

_MOST_BARS = 12
_ONCE = "Boot images and zygotes are counted once."


def device_page(result: Result, paths: Sequence[str]) -> Page:
    *answers, caveats = findings(result)
    others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    sections = [
        *([device_changes_section(result)] if "changes" in result else []),
        kinds_section(result, _ONCE),
        loads_section(result, "Loads are summed over processes, since each runs its own collector."),
        _cost_section(result),
        _processes_section(result),
        _classes_section(result),
    ]
    if len(result.failures):
        columns = [Column("File", "file"), Column("Why", "error")]
        failures = table(
            "Inputs that could not be read", result.failures, columns, "No figure includes them."
        )
        sections.insert(0, Section("failures", "Left out", [failures]))
    return Page(
        title=clipped(Path(paths[0]).resolve().name or paths[0]) + others,
        findings=answers,
        assumptions=[
            caveats,
            "Owners, leaks and duplicates were not looked for; `artdump report` on one dump shows them.",
        ],
        headlines=_headlines(result),
        sections=sections,
        complete=result.complete,
        warnings=result.warnings,
    )


def _headlines(result: Result) -> list[Headline]:
    summary = result.summary.iloc[0]
    what_if = " (what\N{NON-BREAKING HYPHEN}if)" if summary.what_if else ""
    about = "" if summary.field_low == summary.field_high else "≈ "
    return [
        Headline("processes", count(summary.processes), "process" if summary.processes == 1 else "processes"),
        Headline("flags", size(summary.bytes), f"in {counted(summary.objects, 'object')}"),
        Headline("loads", percent(summary.saving), f"of marking's loads saved{what_if}"),
        Headline("cost", about + size(summary.field_bytes), f"for the flags field{what_if}"),
    ]


def _cost_section(result: Result) -> Section:
    own = result.processes[result.processes.source != "boot_image"]
    top = own.sort_values("field_bytes", ascending=False).iloc[:_MOST_BARS]
    title = "Cost by process" if len(top) == len(own) else f"The {len(top)} costliest processes"
    chart = bars(title, "expected bytes, in its own space", top.name, size, Cost=top.field_bytes)
    layouts = ", ".join(result.processes.layout.dropna().unique())
    return cost_section(
        result,
        f"{_ONCE} That holds while their pages stay clean; “all dirtied” adds a copy for each process."
        f" Layout: {layouts}.",
        [chart] if len(top) else [],
        [Column("All dirtied", "dirty_bytes", size), Column("Plain sum", "naive_bytes", size)],
    )


def _processes_section(result: Result) -> Section:
    processes, spaces = result.processes, result.spaces
    top = processes[processes.source != "boot_image"].sort_values("bytes", ascending=False).iloc[:_MOST_BARS]
    charts = [bars("Heap by space", "bytes", spaces.space, size, Heap=spaces.bytes)]
    if len(top):
        charts.append(bars("Largest processes", "bytes, in its own space", top.name, size, Heap=top.bytes))
    columns = [
        Column("Process", "name"),
        Column("Own heap", "bytes", size),
        Column("Classes", "classes", count),
        Column("Field cost", "field_bytes", size),
        Column("Loads saved", "saving", percent),
        Column("Read from", "source"),
        Column("Shares", "shares", is_optional=True),
    ]
    shown = processes.assign(
        source=processes.source.str.replace("_", " ")
        + processes.complete.map({True: "", False: ", partial"}),
        shares=(processes.image.fillna("") + ", " + processes.zygote.fillna("")).str.strip(", "),
    )
    blocks: list[Block] = [
        Charts(charts, f"Java objects, garbage included, and not resident memory. {_ONCE}"),
        table("Each process", shown, columns, "Bytes and classes are those of a process's own space."),
    ]
    if len(result.groups):
        columns = [
            Column("Group", "group"),
            Column("Processes", "processes", count),
            Column("Heap", "bytes", size),
            Column("Classes", "classes", count),
            Column("Field cost", "field_bytes", size),
        ]
        blocks.append(table("What they share", result.groups, columns, "Bytes of one copy."))
    return Section("processes", "Processes", blocks)


def _classes_section(result: Result) -> Section:
    classes, measures = result.classes, {"Instances' bytes": "bytes", "Field cost": "field_bytes"}
    amounts = classes[list(measures.values())].fillna(0).round().astype("int64")
    largest = leaders(amounts, list(measures.values())).iloc[:MOST_PATHS]
    names = map(_package_and_class, classes.name[largest.index])
    treemap = Treemap(
        list(measures),
        "",
        tiles(
            "All packages", zip(names, largest.to_numpy().tolist(), strict=True), amounts.sum().tolist(), ""
        ),
        f"Area is bytes, by package and class. Instances count their shallow size, garbage included. {_ONCE}",
    )
    columns = [
        Column("Class", "name"),
        Column("Instances", "instances", count),
        Column("Shallow", "bytes", size),
        Column("Processes", "processes", count),
        Column("Copies", "copies", count),
        Column("Field cost", "field_bytes", size),
    ]
    listed = table(
        "Each class",
        classes,
        columns,
        "Processes are those that have the class or its instances in their own space."
        " Copies are its class objects, each of which pays for the field.",
        keep_largest=["instances", "bytes", "field_bytes"],
        most_rows=MOST_CLASSES,
    )
    return Section("classes", "Classes", [treemap, listed])


def _package_and_class(name: str) -> list[str]:
    # An unnamed class of an image is its dex file and a number.
    package, mark, rest = label(name).rpartition("#" if "#" in label(name) else ".")
    return [package + mark, rest] if package else [rest]
