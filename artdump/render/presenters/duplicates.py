"""Repeated contents, and collections that are mostly empty."""

from functools import partial

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Document,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    aside,
    figure,
    number,
    subject,
    words,
)
from artdump.render.presenters.bitmaps import dimensions, of_owner
from artdump.render.presenters.retention_parts import doubts_of
from artdump.render.wording import (
    counted,
    java_and_native,
    joined,
    label,
    quoted,
    short_name,
    size,
    size_if_any,
)

_LONGEST_VALUE = {Medium.BRIEF: 60, Medium.PAGE: 120}
_TOP_ROWS = 5
_KINDS = {"bitmap": "Bitmaps", "string": "Strings", "array": "Arrays"}


def present(result: Result) -> Document:
    answer, repeats = _answer(result), result.duplicates
    columns = [
        number("Wasted", "wasted_bytes", size),
        number("Count", "instances"),
        words("Example", "id"),
        subject(
            "Collections",
            lambda row: (
                f"{row['state'].replace('_', ' ')} {short_name(row['class'])} in {label(row['owner'])}"
            ),
        ).leading(of_owner),
    ]
    collections = Table(
        "Empty and mostly empty collections",
        result.collections,
        columns,
        noun=Noun("group"),
        top_rows=_TOP_ROWS,
        note="Java bytes that hold no element. Garbage is left out.",
        is_folded=True,
    )
    of_kinds = [_repeats(str(kind), rows) for kind, rows in repeats.groupby("kind", sort=False)]
    return Document(
        [Section("duplicates", "Duplicates", [aside(answer), *of_kinds, _uncompared(result), collections])],
        findings=[answer],
    )


def _answer(result: Result) -> str:
    table, sentences = result.duplicates, []
    least = "" if result.complete else "at least "
    if len(table):
        wasted = java_and_native(table.wasted_bytes.sum(), table.wasted_native_bytes.sum())
        sentences.append(f"Repeats of {counted(len(table), 'value')} waste {least}{wasted}.")
    elif result.complete:
        sentences.append("No repeat was found among the contents that the dump has.")
    if len(bitmaps := result.uncompared_bitmaps):
        amount = java_and_native(bitmaps.java_bytes.sum(), bitmaps.native_bytes.sum())
        which = f"{counted(bitmaps.instances.sum(), 'bitmap')} with {amount}"
        sentences.append(f"{which} could not be compared, for lack of pixels.")
    if len(result.collections):
        wasted = size(result.collections.wasted_bytes.sum())
        sentences.append(f"Empty and mostly empty collections waste {least}{wasted}.")
    elif result.complete:
        sentences.append("No empty or mostly empty collection was found.")
    return joined(*doubts_of(result), *sentences) or "Cannot tell whether anything is wasted."


def _uncompared(result: Result) -> Table:
    columns = [
        number("Java", "java_bytes", size),
        number("Native", "native_bytes", size_if_any),
        number("Count", "instances"),
        figure("Pixels", dimensions),
        words("Example", "id"),
        subject("Bitmaps without pixels", lambda row: label(row["owner"])).leading(of_owner),
    ]
    return Table(
        "Bitmaps that could not be compared",
        result.uncompared_bitmaps,
        columns,
        noun=Noun("group"),
        top_rows=_TOP_ROWS,
        note="Those of one size may be copies. From Android 15, `am dumpheap -b png` adds the pixels.",
    )


def _repeats(kind: str, rows: pd.DataFrame) -> Table:
    columns = [
        number("Wasted", "wasted_bytes", size),
        number("Native", "wasted_native_bytes", size_if_any),
        number("Copies", "copies"),
        words("Example", "id"),
        *(
            subject(_KINDS[kind], partial(_what_and_where, longest), only=medium).leading(of_owner)
            for medium, longest in _LONGEST_VALUE.items()
        ),
    ]
    return Table(
        f"Repeated {kind}s",
        rows.assign(wasted=rows.wasted_bytes + rows.wasted_native_bytes),
        columns,
        noun=Noun(f"repeated {kind}"),
        top_rows=_TOP_ROWS,
        note="Waste is every copy but one, with headers. The owner holds most of them. Garbage is left out.",
        keeps_largest=["wasted", "copies"],
    )


def _what_and_where(longest_value: int, row: Row) -> str:
    owners = label(row["owner"]) + (f" and {row['owners'] - 1:,} more" if row["owners"] > 1 else "")
    if pd.notna(row["value"]):
        return f"{quoted(row['value'], longest_value)} in {owners}"
    return (
        owners
        if row["kind"] == "bitmap"
        else f"{size(row['content_bytes'])} {short_name(row['class'])} in {owners}"
    )
