"""The sections on class flags, which a heap and a device share."""

from collections.abc import Iterable

import pandas as pd

from artdump.core.result import Result
from artdump.render.analyze import LOADS_ARE_NOT_TIME
from artdump.render.page.parts import Bars, Block, Charts, Section
from artdump.render.page.tables import Column, bars, table
from artdump.render.wording import count, label, percent, size

_COST_RANGE = "Low and high bound what the input leaves open about the classes' layout."


def kinds_section(result: Result, scope: str) -> Section:
    kinds = result["flags"][(result["flags"].classes > 0) | (result["flags"].objects > 0)]
    kinds = kinds.assign(kind=kinds.kind.map(label))
    charts = [
        bars("Classes", "count", kinds.kind, count, Classes=kinds.classes),
        bars("Objects", "count", kinds.kind, count, Objects=kinds.objects),
        bars("Bytes", "shallow", kinds.kind, size, Bytes=kinds.bytes),
    ]
    note = f"A class counts under the kind of its instances. Garbage is included. {scope}"
    columns = [
        Column("Kind", "kind"),
        Column("Classes", "classes", count),
        Column("Objects", "objects", count),
        Column("Bytes", "bytes", size),
    ]
    return Section(
        "flags",
        "Flags",
        [
            "A class's flags tell the collector what kind of object it is about to scan.",
            Charts(charts, note),
            table("Kinds in figures", kinds, columns, "", is_folded=True),
        ],
    )


def loads_section(result: Result, scope: str, whole: str = "All of marking") -> Section:
    loads = result.loads[result.loads.objects > 0]
    if loads.empty:
        return Section("loads", "Loads", ["No object is scanned, so there are no loads to compare."])
    unchanged = loads.slots + loads.mark_bits + loads.tails
    loads = loads.assign(
        kind=loads.kind.map(label),
        unchanged=unchanged,
        saving=(loads.before - loads.after) / (loads.before + unchanged),
    )
    totals = pd.Series([loads.before.sum(), loads.after.sum()])
    parts = ["dispatch", "slots, mark bits, tails", "all"]
    before, after = (pd.Series([each, unchanged.sum(), each + unchanged.sum()]) for each in totals)
    charts = [
        bars("Dispatch by kind", "loads", loads.kind, count, Before=loads.before, After=loads.after),
        bars(whole, "loads", parts, count, Before=before, After=after),
    ]
    columns = [
        Column("Kind", "kind"),
        Column("Objects scanned", "objects", count),
        Column("Dispatch before", "before", count),
        Column("Dispatch after", "after", count),
        Column("Unchanged", "unchanged", count),
        Column("Saved, of all", "saving", percent),
    ]
    return Section(
        "loads",
        "Loads",
        [
            "Memory reads in marking, before and after class flags. They shorten only the dispatch,"
            " which finds out how to scan an object.",
            Charts(charts, f"{scope} Loads are counted from ART's source. {LOADS_ARE_NOT_TIME}"),
            table("Loads in figures", loads, columns, "", is_folded=True),
        ],
    )


def cost_section(
    result: Result, scope: str, more_charts: Iterable[Bars] = (), more_columns: Iterable[Column] = ()
) -> Section:
    cost = result.overhead
    columns = [
        Column("Space", "space"),
        Column("Classes", "classes", count),
        Column("Field cost", "bytes", size),
        Column("Low", "low", size),
        Column("High", "high", size),
        *more_columns,
    ]
    by_space = bars("Cost by space", "expected bytes", cost.space, size, Cost=cost.bytes)
    blocks: list[Block] = [
        "What the 32-bit flags field adds to class objects, once padding and alignment are allowed for.",
        Charts([by_space, *more_charts], scope),
        table("Cost in figures", cost, columns, _COST_RANGE),
    ]
    return Section("cost", "Field cost", blocks)
