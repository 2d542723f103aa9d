"""The reports of `artdump duplicates` and `artdump bitmaps`."""

from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.leaks import retains
from artdump.render.objects import blank_if_zero, records_of, without_empty_columns
from artdump.render.owners import hanging, short_name
from artdump.render.show import quoted
from artdump.render.views import View
from artdump.render.wording import count, counted, label, paragraph, rest_note, sentence, size

_LONGEST_VALUE = 40
_LACKING = "the input lacks something that this needs"
_KINDS = {"bitmap": "Bitmaps", "string": "Strings", "array": "Arrays"}


def _doubts(result: Result) -> list[str]:
    return [sentence(label(each)) for each in result.warnings if each.startswith("cannot tell")]


def _waste_findings(result: Result) -> list[str]:
    table, sentences = result.duplicates, []
    least = "" if result.complete else "at least "
    if len(table) or result.complete:
        wasted = retains(table.wasted_bytes.sum(), table.wasted_native_bytes.sum())
        sentences.append(f"Repeats of {counted(len(table), 'value')} waste {least}{wasted}.")
    if len(result.collections):
        wasted = size(result.collections.wasted_bytes.sum())
        sentences.append(f"Empty and mostly empty collections waste {least}{wasted}.")
    elif result.complete:
        sentences.append("No empty or mostly empty collection was found.")
    return [" ".join([*_doubts(result), *sentences]) or "Cannot tell whether anything is wasted."]


def _owner_words(row: dict[str, Any]) -> str:
    others = row["owners"] - 1
    what = (
        quoted(row["value"], _LONGEST_VALUE)
        if pd.notna(row["value"])
        else ""
        if row["kind"] == "bitmap"
        else f"{size(row['content_bytes'])} {short_name(row['class'])}"
    )
    return (
        (f"{what} in " if what else "")
        + label(row["owner"])
        + (f" and {count(others)} more" if others else "")
    )


def _waste_text(result: Result, limit: int) -> list[str]:
    blocks = list(map(paragraph, _waste_findings(result)))
    table = result.duplicates
    for kind in table.kind.unique():
        rows = records_of(table[table.kind == kind].iloc[:limit])
        numbers = [
            [
                size(each["wasted_bytes"]),
                blank_if_zero(each["wasted_native_bytes"]),
                count(each["copies"]),
                each["id"],
            ]
            for each in rows
        ]
        if rows:
            blocks.append(
                hanging(
                    without_empty_columns(["Wasted", "Native", "Copies", "Example"], numbers, ">>><"),
                    [_KINDS[kind], *map(_owner_words, rows)],
                )
            )
    if rows := records_of(result.collections.iloc[:limit]):
        numbers = [[size(each["wasted_bytes"]), count(each["instances"]), each["id"]] for each in rows]
        words = [
            f"{each['state'].replace('_', ' ')} {short_name(each['class'])} in {label(each['owner'])}"
            for each in rows
        ]
        blocks.append(
            hanging(
                without_empty_columns(["Wasted", "Count", "Example"], numbers, ">><"), ["Collections", *words]
            )
        )
    return [
        *blocks,
        "--limit N shows more of each." if max(len(table), len(result.collections)) > limit else "",
    ]


def _bitmap_findings(result: Result) -> list[str]:
    table = result.bitmaps
    if table.empty and result.complete:
        return ["There are no bitmaps."]
    if table.empty:
        return _doubts(result) or ["Cannot tell whether there are bitmaps."]
    held = table[table.reachability.isin(["strong", "soft"])]
    amount = retains(held.java_bytes.sum(), held.native_bytes.sum())
    sentences = [f"{counted(len(held), 'bitmap')} in use, with {amount}.", *_doubts(result)]
    if len(table) > len(held):
        fate = "can be collected" if result.complete else "may or may not be"
        sentences.append(f"Another {count(len(table) - len(held))} {fate}.")
    if table.dump_bytes.any():
        sentences.append(
            f"Pictures made for this dump take {size(table.dump_bytes.sum())}, which is not the app's."
        )
    pictures = table.pixels.notna().sum()
    is_stripped = any(" removed " in each and "pictures" in each for each in result.warnings)
    sentences.append(
        f"The dump has the pixels of {count(pictures)}; --save FOLDER writes them."
        if pictures
        else "The dump has no pixels, since any that it had were stripped."
        if is_stripped
        else "The dump has no pixels. A dump has them before Android 8,"
        " and from Android 15 if taken with `am dumpheap -b png`."
        if table.width.notna().any()
        else "This input has neither dimensions nor pixels; an HPROF dump has the first, and may have both."
    )
    return [" ".join(sentences)]


def _bitmap_text(result: Result, limit: int) -> list[str]:
    rows = records_of(result.bitmaps.iloc[:limit])
    numbers = [
        [
            size(each["java_bytes"]),
            blank_if_zero(each["native_bytes"]),
            "" if pd.isna(each["width"]) else f"{each['width']:.0f} x {each['height']:.0f}",
            each["id"],
        ]
        for each in rows
    ]
    owners = [
        f"({each['reachability']})" if pd.isna(each["owner"]) else label(each["owner"]) for each in rows
    ]
    return [
        *map(paragraph, _bitmap_findings(result)),
        hanging(
            without_empty_columns(["Java", "Native", "Pixels", "Id"], numbers, ">>><"), ["Owner", *owners]
        )
        if rows
        else "",
        rest_note(len(rows), len(result.bitmaps), "bitmap"),
    ]


DUPLICATES = View(
    _waste_text,
    lead=_waste_findings,
    csv_table="duplicates",
    top_rows=5,
    why_partial=_LACKING,
)
BITMAPS = View(_bitmap_text, lead=_bitmap_findings, csv_table="bitmaps", top_rows=15, why_partial=_LACKING)
