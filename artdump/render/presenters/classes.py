"""The class histogram."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Document,
    Line,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    Trace,
    number,
    records_of,
    subject,
    to_class,
    words,
)
from artdump.render.presenters.flag_parts import kind_words, kinds_legend
from artdump.render.presenters.retention_parts import HELD, MOST_CLASSES_ON_PAGE, root_line, with_reference
from artdump.render.wording import (
    count,
    counted,
    flag_word,
    java_and_native,
    joined,
    label,
    share,
    size,
    size_if_any,
)


def present(result: Result) -> Document:
    by, name = result.arguments["by"], str(result.main_table)
    table = result[name]
    is_retained, total = "retained_bytes" in table, table.shallow_bytes.sum()
    # Beside retained sizes, only the page has room for the flags.
    where_flags = Medium.PAGE if is_retained else None
    amounts = [number("Bytes", "shallow_bytes", size)]
    if is_retained:
        amounts[:0] = [
            number("Retained", "retained_bytes", size),
            number("Native", "retained_native_bytes", size_if_any),
        ]
    else:
        amounts.append(number("Share", "shallow_bytes", lambda amount: share(amount, total)))
    if by == "class":
        naming = [
            number("Flags", "flags", flag_word, only=where_flags),
            words("Kind", "kind", only=where_flags),
            subject("Class", "name").leading(lambda row: to_class(row["name"])),
        ]
    else:
        naming = [
            number("Classes", "classes"),
            subject(by.capitalize(), lambda row: joined(label(row[by]), row.get("id") or "")),
        ]
    listed = Table(
        f"Each {by}",
        table,
        [number("Instances", "instances"), *amounts, *naming],
        noun=Noun(by, name),
        note=f"Retained bytes are what a {by}'s instances alone keep alive. {HELD}" if is_retained else "",
        keeps_largest=["instances", *(str(each.sorts_by) for each in amounts)],
        most_on_page=MOST_CLASSES_ON_PAGE,
        details=_details_of(result) if "examples" in result else None,
    )
    return Document(
        [
            Section(
                "classes",
                "Classes",
                [_totals(result.summary.iloc[0], table), listed, kinds_legend() if by == "class" else ""],
            )
        ]
    )


def _details_of(result: Result) -> Callable[[Row], list[Trace]]:
    examples, steps = defaultdict[str, list[Row]](list), defaultdict[str, list[Row]](list)
    for each in records_of(result.examples):
        examples[each["class_id"]].append(each)
    for each in records_of(result.example_steps):
        steps[each["example"]].append(each)

    def details(row: Row) -> list[Trace]:
        kind = Trace(kind_words(row), [])
        if not (own := examples.get(row["id"])):
            why = "None of its instances is held, or it is too small for this page: see `artdump explore`."
            return [kind, Trace(why if row["instances"] else "It has no instances.", [])]
        largest = [
            Line(
                f"{each['id']} retains"
                f" {java_and_native(each['retained_bytes'], each['retained_native_bytes'])},"
                f" in {label(each['owner'])}"
            )
            for each in own
        ]
        path = steps[own[0]["id"]]
        lines = [Line(root_line(path[0]["root"], path[0]["thread"]))]
        for before, step in pairwise([{"step": -1}, *path]):
            if skipped := step["step"] - before["step"] - 1:
                lines.append(Line(f"... {skipped:,} more"))
            lines.append(Line(f"{step['id']}  {with_reference(step)}"))
        return [
            kind,
            Trace("Its largest instances, and their holders:", largest),
            Trace("A path from a root to the first:", lines),
        ]

    return details


def _totals(summary: Any, table: pd.DataFrame) -> str:
    totals = (
        f"{counted(table.instances.sum(), 'object')} take {size(table.shallow_bytes.sum())},"
        f" garbage included. There are {counted(summary.classes, 'class', 'classes')}."
    )
    if summary.runtime == "jvm":
        totals += f" Sizes are estimates for {summary.size_model}."
    if "retained_bytes" in table:
        return f"{totals} One row's instances may retain another's, so retained sizes do not add up."
    if "flags" not in table:
        return totals
    flags = f"Flags are rebuilt in scheme {summary.scheme}{', as a what-if' if summary.what_if else ''}"
    if summary.flags_checked:
        flags += f"; {count(summary.flags_matched)} of the {count(summary.flags_checked)} stored words match"
    return f"{totals} {flags}."
