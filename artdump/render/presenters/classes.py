"""The class histogram."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Document, Medium, Noun, Section, Table, number, subject, words
from artdump.render.presenters.retention_parts import HELD, MOST_CLASSES_ON_PAGE
from artdump.render.wording import count, counted, flag_word, joined, label, share, size, size_if_any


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
            subject("Class", "name"),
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
    )
    return Document([Section("classes", "Classes", [_totals(result.summary.iloc[0], table), listed])])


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
