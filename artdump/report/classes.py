"""The report of `artdump classes`."""

from artdump.report.views import View
from artdump.report.wording import (
    count,
    counted,
    flag_word,
    grid,
    label,
    paragraph,
    rest_note,
    rows_of,
    share,
    size,
)
from artdump.result import Result


def _findings(result: Result) -> list[str]:
    summary = result.summary.iloc[0]
    totals = (
        f"{counted(summary.objects, 'object')} take {size(summary.bytes)}, garbage included."
        f" There are {counted(summary.classes, 'class', 'classes')}."
    )
    flags = f"Flags are rebuilt in scheme {summary.scheme}{', as a what-if' if summary.what_if else ''}"
    if summary.flags_checked:
        flags += f"; {count(summary.flags_matched)} of the {count(summary.flags_checked)} stored words match"
    return [f"{totals} {flags}."]


def _text(result: Result, limit: int) -> list[str]:
    shown, total_bytes = result.classes.iloc[:limit], result.summary.iloc[0].bytes
    rows = [
        [
            size(each.shallow_bytes),
            share(each.shallow_bytes, total_bytes),
            count(each.instances),
            flag_word(each.flags),
            label(each.kind),
            label(each.name),
        ]
        for each in rows_of(shown)
    ]
    return [
        *map(paragraph, _findings(result)),
        grid(["Bytes", "", "Instances", "Flags", "Kind", "Class"], rows, ">>>><<"),
        rest_note(len(shown), len(result.classes), "class", "classes"),
    ]


CLASSES = View(_text, lead=_findings, csv_table="classes")
