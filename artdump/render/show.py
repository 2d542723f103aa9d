"""The report of `artdump show`."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.objects import among, described, records_of
from artdump.render.owners import short_name
from artdump.render.paths import indented, reference_words
from artdump.render.views import View
from artdump.render.wording import count, grid, label, paragraph, size
from artdump_parsers.model.classes import STRING

_LONGEST_FIELD_TEXT = 50
_MORE = "... --limit N shows more"


def quoted(text: str, most: int) -> str:
    return f'"{label(text[:most])}"' + ("..." if len(text) > most else "")


def _heading(one: dict[str, Any]) -> str:
    native = (
        f", and {size(one['retained_native_bytes'])} of native memory" if one["retained_native_bytes"] else ""
    )
    sentences = [
        f"It is in the {one['space']} space, and its reachability is {one['reachability']}.",
        f"It takes {size(one['shallow_bytes'])} and retains {size(one['retained_bytes'])}{native}.",
        "" if pd.isna(one["length"]) else f"Its length is {count(one['length'])}.",
        "The input lacks its characters." * (one["class"] == STRING and pd.isna(one["text"])),
        "" if pd.isna(one["roots"]) else f"It is a root: {one['roots']}.",
        ""
        if pd.isna(one["dominator"]) or one["dominator"] == "root"
        else f"Its dominator is {one['dominator']}.",
    ]
    return f"{one['id']}  {described(one['class'], one['represents'])}\n{paragraph(*sentences)}"


def _value(field: dict[str, Any]) -> str:
    if pd.notna(field["text"]):
        return f"{field['value']} {quoted(field['text'], _LONGEST_FIELD_TEXT)}"
    return label(field["value"]) + (
        "" if pd.isna(field["class"]) else f" {described(field['class'], field['represents'])}"
    )


def _fields(result: Result, limit: int) -> str:
    fields = records_of(result.fields.iloc[:limit])
    owners = {each["declared_in"] for each in fields if pd.notna(each["declared_in"])}
    rows = [
        [
            (
                f"{short_name(each['declared_in'])}."
                if len(owners) > 1 and pd.notna(each["declared_in"])
                else ""
            )
            + label(each["name"]),
            _value(each),
        ]
        for each in fields
    ]
    if not rows:
        return ""
    lines = grid(rows[0], rows[1:], "<<").splitlines() + [_MORE] * (len(result.fields) > limit)
    return indented("Fields:" if pd.isna(result.object.length[0]) else "Elements:", lines)


def _text(result: Result, limit: int) -> list[str]:
    (one,) = records_of(result.object)
    referrers = [
        f"{each['id']}  {described(each['class'], each['represents'])}{reference_words(each)}"
        + ("" if each["reachability"] == "strong" else f" ({each['reachability']})")
        for each in records_of(result.referrers.iloc[:limit])
    ] + [_MORE] * (len(result.referrers) > limit)
    frames = [
        f"{label(each['class'])}.{label(each['method'])}({label(each['file'])}"
        + (")" if pd.isna(each["line"]) else f":{each['line']})")
        for each in records_of(result.stack)
    ]
    return [
        _heading(one),
        "" if pd.isna(one["text"]) else quoted(one["text"], 100 * limit),
        _fields(result, limit),
        indented("Referred to by:", referrers) if referrers else f"No object{among(result)} refers to it.",
        indented("Allocated at:", frames) if frames else "",
    ]


SHOW = View(_text, csv_table="fields", top_rows=50)
