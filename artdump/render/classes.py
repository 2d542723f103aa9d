"""The report of `artdump classes`."""

from artdump.core.result import Result
from artdump.render.objects import blank_if_zero, records_of, without_empty_columns
from artdump.render.views import View
from artdump.render.wording import count, counted, flag_word, label, paragraph, rest_note, share, size

TABLE_NAMES = {"class": "classes", "package": "packages", "loader": "loaders"}


def _findings(result: Result) -> list[str]:
    summary, table = result.summary.iloc[0], next(iter(result.values()))
    totals = (
        f"{counted(table.instances.sum(), 'object')} take {size(table.shallow_bytes.sum())},"
        f" garbage included. There are {counted(summary.classes, 'class', 'classes')}."
    )
    if summary.runtime == "jvm":
        totals += f" Sizes are estimates for {summary.size_model}."
    if "retained_bytes" in table:
        return [f"{totals} One row's instances may retain another's, so retained sizes do not add up."]
    if "flags" not in table:
        return [totals]
    flags = f"Flags are rebuilt in scheme {summary.scheme}{', as a what-if' if summary.what_if else ''}"
    if summary.flags_checked:
        flags += f"; {count(summary.flags_matched)} of the {count(summary.flags_checked)} stored words match"
    return [f"{totals} {flags}."]


def _text(result: Result, limit: int) -> list[str]:
    (name, table), *_ = result.items()
    by = next(key for key, plural in TABLE_NAMES.items() if plural == name)
    is_retained, total = "retained_bytes" in table, table.shallow_bytes.sum()
    has_flags = by == "class" and not is_retained
    rows = [
        [
            size(each["retained_bytes"]) if is_retained else "",
            blank_if_zero(each.get("retained_native_bytes", 0)),
            size(each["shallow_bytes"]),
            "" if is_retained else share(each["shallow_bytes"], total),
            count(each["instances"]),
            count(each["classes"]) if "classes" in each else "",
            flag_word(each["flags"]) if has_flags else "",
            label(each["kind"]) if has_flags else "",
            label(each["name" if by == "class" else by])
            + (f" {each['id']}" if by == "loader" and each["id"] else ""),
        ]
        for each in records_of(table.iloc[:limit])
    ]
    headers = ["Retained", "Native", "Bytes", "", "Instances", "Classes", "Flags", "Kind", by.capitalize()]
    return [
        *map(paragraph, _findings(result)),
        without_empty_columns(headers, rows, ">>>>>>><<") if rows else "",
        rest_note(len(rows), len(table), by, name),
    ]


def classes_view(by: str) -> View:
    return View(_text, lead=_findings, csv_table=TABLE_NAMES[by])
