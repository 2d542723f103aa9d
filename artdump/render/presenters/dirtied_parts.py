"""The shared pages that a device's processes wrote to, and what a change would cost with them."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Block, Medium, Noun, Section, Table, aside, hint, number, subject, words
from artdump.render.presenters.what_if_parts import change_by_kind, change_words
from artdump.render.wording import counted, joined, size

_TOP_ROWS = 10
_WITH_PAGES = number("With dirtied pages", "estimated_bytes", size)


def estimate_limits(result: Result, summary: Any) -> str:
    """What the estimate rests on and cannot see, or why there is none."""
    processes = result.processes
    ways = {"zygote": "the zygote's dump", "majority": "the majority of the processes"}
    used = " and ".join(ways[each] for each in processes.compared_with.dropna().unique())
    basis = (
        f"Dirtied pages were found by comparing values with {used}. That misses a lock that was released,"
        " an array's identity hash and a store of the same value, so the estimate is rather low."
    )
    if "majority" in used:
        basis += (
            " A majority also hides what most processes wrote alike; the zygote's own dump would show it."
        )
    reasons = "; ".join(
        f"in {counted(amount, 'process', 'processes')}, {reason}"
        for reason, amount in processes[processes.source != "boot_image"].not_compared.value_counts().items()
    )
    outcome = "and count as clean" if pd.notna(summary.estimated_bytes) else "so there is only a range"
    return joined(basis * bool(used), f"Dirtied pages cannot be told, {outcome}: {reasons}." * bool(reasons))


def dirtied_sections(result: Result) -> list[Section]:
    columns = [
        number("Pages", "pages"),
        number("Sole cause", "sole_pages"),
        number("Processes", "processes"),
        number("Objects", "objects", only=Medium.PAGE),
        subject("Dirtied by", _write),
    ]
    blocks: list[Block] = [
        aside("A process that writes to a shared page gets a copy of the whole page."),
        Table(
            "What dirtied the pages",
            result.dirtied,
            columns,
            noun=Noun("cause"),
            top_rows=_TOP_ROWS,
            note="Pages are summed over processes. Only those with a sole cause can be won back.",
        ),
        hint("Only a page with a sole cause can be won back. --table written lists the objects."),
    ]
    return [Section("dirtied", "Dirtied pages", blocks)] if len(result.dirtied) else []


def _write(row: Any) -> str:
    """Anything but a field is named in words."""
    joiner = " " if " " in row["field"] or row["field"].startswith("(") else "."
    return f"{row['class']} elements" if row["field"] == "[]" else row["class"] + joiner + row["field"]


def what_if_words(result: Result, summary: Any) -> str:
    if "change" not in result:
        return ""
    dirtied = result.change.estimated_bytes.sum(min_count=1)
    words = change_words(result, summary.bytes)
    if pd.isna(dirtied):
        return words
    verb = "save" if dirtied < 0 else "cost"
    return f"{words} With the copies on dirtied pages, it would {verb} {size(abs(dirtied))}."


def what_if_sections(result: Result) -> list[Section]:
    if "change" not in result:
        return []
    amounts = [number("Objects", "objects"), number("Change", "bytes", size), _WITH_PAGES]
    spaces = result.change.drop(columns="kind").groupby("space").sum(min_count=1).reset_index()
    blocks: list[Block] = [
        Table("The change by space", spaces, [words("Space", "space"), *amounts]),
        change_by_kind(result, _WITH_PAGES),
        Table(
            "The change by class",
            result.change_by_class,
            [*amounts, subject("Class", "name")],
            noun=Noun("class", "classes"),
            top_rows=_TOP_ROWS,
            note="A class counts with its instances and its own class object.",
        ),
    ]
    return [Section("what_if", "What-if", blocks)]
