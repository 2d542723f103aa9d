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
    Links,
    Noun,
    Row,
    Section,
    Table,
    Target,
    Trace,
    figure,
    records_of,
    to_class,
    words,
)
from artdump.render.presenters.retention_parts import among, described, unless_strong, with_reference
from artdump.render.row_limits import MOST_TOP_ROWS
from artdump.render.wording import count, counted, java_and_native, joined, label, quoted, short_name, size
from artdump_parsers.model.classes import STRING

_LONGEST_FIELD_TEXT = 50
_CHARACTERS_A_ROW = 100
_TEXTS = (STRING, "java.lang.StringBuilder", "java.lang.StringBuffer", "char[]")


def present(result: Result) -> Document:
    (one,), fields = records_of(result.object), result.fields
    if pd.notna(one["length"]) and fields.value.isna().all():
        fields = fields[:0]
    is_inherited = fields.declared_in.nunique() > 1
    listed = partial(Table, top_rows=MOST_TOP_ROWS, is_open_ended=True)
    noun: str = "field" if pd.isna(one["length"]) else "element"
    retained = figure("Retains", _retained)
    of_entries = [retained, words("Key", partial(_value, prefix="key")), words("Entry", _value)]
    of_fields = [words(noun.capitalize(), partial(_name, is_inherited)), retained, words("Value", _value)]
    of_referrers = [
        words("Referrer", "id"),
        words("Reference", lambda row: with_reference(row) + unless_strong(row)),
    ]
    frames = list(map(frame_line, records_of(result.stack)))
    longest_text = _CHARACTERS_A_ROW * (result.arguments["limit"] or MOST_TOP_ROWS)
    blocks: list[Block] = [
        Cards(result.object, lambda row: Card(f"{row['id']}  {described(row)}", "", [_facts(row)]), None, 1),
        _why_no_text(result, one)
        if pd.isna(one["text"])
        else Trace("Its value:", [Line(_text(one["class"], one["text"], longest_text))]),
        Links(
            {
                f"Class {label(one['represents'] or one['class'])}": to_class(
                    one["represents"] or one["class"]
                ),
                "What it retains": Target("objects", {"under": one["id"]}),
            }
        ),
        listed("Entries", result.entries, of_entries, noun=Noun("entry", "entries")),
        listed(f"{noun.capitalize()}s", fields, of_fields, noun=Noun(noun)),
        listed("Referrers", result.referrers, of_referrers, noun=Noun("referrer")),
        f"No object{among(result)} refers to it." if result.referrers.empty else "",
        Trace("Allocated at:", frames) if frames else "",
    ]
    return Document([Section("object", "Object", blocks)])


def _facts(one: Row) -> str:
    retained = java_and_native(one["retained_bytes"], one["retained_native_bytes"])
    return joined(
        f"It is in the {one['space']} space, and its reachability is {one['reachability']}.",
        f"It takes {size(one['shallow_bytes'])} and retains {retained}.",
        f"With what it shares only with pools, threads or locals, it owns {size(one['owned_bytes'])}."
        if one["owned_bytes"] > one["retained_bytes"] + one["retained_native_bytes"]
        else "",
        "" if pd.isna(one["length"]) else f"Its length is {count(one['length'])}.",
        "" if pd.isna(one["size"]) else f"It has {counted(one['size'], 'entry', 'entries')}.",
        "" if pd.isna(one["roots"]) else f"It is a root: {one['roots']}.",
        ""
        if pd.isna(one["dominator"]) or one["dominator"] == "root"
        else f"Its dominator is {one['dominator']}.",
    )


def _why_no_text(result: Result, one: Row) -> str:
    if not result.arguments["values"]:
        return "Values are private, and are shown only with --values."
    return "The input lacks its characters." if one["class"] == STRING else ""


def _name(with_class: bool, field: Row) -> str:
    owner = f"{short_name(field['declared_in'])}." if with_class and pd.notna(field["declared_in"]) else ""
    return owner + label(field["name"])


def _value(row: Row, prefix: str = "") -> str:
    value, class_name, represents, text, length = (
        row.get(name if not prefix else prefix if name == "value" else f"{prefix}_{name}")
        for name in ("value", "class", "represents", "text", "size")
    )
    if class_name is None:
        return value or ""
    if text is not None and class_name == STRING:
        return f"{value} {quoted(text, _LONGEST_FIELD_TEXT)}"
    name = class_name if represents is None else f"class {represents}"
    amount = "" if length is None else f"of {length:,}{':' * (text is not None)}"
    return joined(
        value or "", name, amount, "" if text is None else _text(class_name, text, _LONGEST_FIELD_TEXT + 2)
    )


def _text(class_name: str, text: str, most: int) -> str:
    return quoted(text, most) if class_name in _TEXTS else text[:most]


def _retained(row: Row) -> str:
    amounts = [
        row.get(f"{prefix}retained{kind}_bytes") for prefix in ("", "key_") for kind in ("", "_native")
    ]
    return "" if not any(amounts) else size(sum(filter(None, amounts)))


def frame_line(frame: Row) -> Line:
    line: str = "" if pd.isna(frame["line"]) else f":{frame['line']}"
    return Line(f"{label(frame['class'])}.{label(frame['method'])}({label(frame['file'])}{line})")
