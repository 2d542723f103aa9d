"""One object."""

from functools import partial

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Document,
    Line,
    Noun,
    Row,
    Section,
    Table,
    Trace,
    records_of,
    words,
)
from artdump.render.presenters.retention_parts import among, described, unless_strong, with_reference
from artdump.render.row_limits import MOST_TOP_ROWS
from artdump.render.wording import count, java_and_native, joined, label, quoted, short_name, size
from artdump_parsers.model.classes import STRING

_LONGEST_FIELD_TEXT = 50
_CHARACTERS_A_ROW = 100


def present(result: Result) -> Document:
    (one,), fields = records_of(result.object), result.fields
    is_inherited = fields.declared_in.nunique() > 1
    listed = partial(Table, top_rows=MOST_TOP_ROWS, is_open_ended=True)
    noun: str = "field" if pd.isna(one["length"]) else "element"
    of_fields = [words(noun.capitalize(), partial(_name, is_inherited)), words("Value", _value)]
    of_referrers = [
        words("Referrer", "id"),
        words("Reference", lambda row: with_reference(row) + unless_strong(row)),
    ]
    frames = list(map(_frame, records_of(result.stack)))
    longest_text = _CHARACTERS_A_ROW * (result.arguments["limit"] or MOST_TOP_ROWS)
    blocks: list[Block] = [
        Cards(result.object, lambda row: Card(f"{row['id']}  {described(row)}", "", [_facts(row)]), None, 1),
        "" if pd.isna(one["text"]) else Trace("Its text:", [Line(quoted(one["text"], longest_text))]),
        listed("", fields, of_fields, noun=Noun(noun)),
        listed("", result.referrers, of_referrers, noun=Noun("referrer")),
        f"No object{among(result)} refers to it." if result.referrers.empty else "",
        Trace("Allocated at:", frames) if frames else "",
    ]
    return Document([Section("object", "Object", blocks)])


def _facts(one: Row) -> str:
    retained = java_and_native(one["retained_bytes"], one["retained_native_bytes"])
    return joined(
        f"It is in the {one['space']} space, and its reachability is {one['reachability']}.",
        f"It takes {size(one['shallow_bytes'])} and retains {retained}.",
        "" if pd.isna(one["length"]) else f"Its length is {count(one['length'])}.",
        "The input lacks its characters." if one["class"] == STRING and pd.isna(one["text"]) else "",
        "" if pd.isna(one["roots"]) else f"It is a root: {one['roots']}.",
        ""
        if pd.isna(one["dominator"]) or one["dominator"] == "root"
        else f"Its dominator is {one['dominator']}.",
    )


def _name(with_class: bool, field: Row) -> str:
    owner = f"{short_name(field['declared_in'])}." if with_class and pd.notna(field["declared_in"]) else ""
    return owner + label(field["name"])


def _value(field: Row) -> str:
    if pd.notna(field["text"]):
        return f"{field['value']} {quoted(field['text'], _LONGEST_FIELD_TEXT)}"
    return joined(label(field["value"]), "" if pd.isna(field["class"]) else described(field))


def _frame(frame: Row) -> Line:
    line: str = "" if pd.isna(frame["line"]) else f":{frame['line']}"
    return Line(f"{label(frame['class'])}.{label(frame['method'])}({label(frame['file'])}{line})")
