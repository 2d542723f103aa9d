"""Bitmaps with their sizes and owners."""

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Document,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    Target,
    figure,
    number,
    subject,
    to_owner,
    words,
)
from artdump.render.presenters.retention_parts import NATIVE, doubts_of
from artdump.render.wording import count, counted, java_and_native, joined, size, size_if_any

_NO_PIXELS = (
    "The dump has no pixels. A dump has them before Android 8,"
    " and from Android 15 if taken with `am dumpheap -b png`."
)


def present(result: Result) -> Document:
    bitmaps = result.bitmaps
    columns = [
        number("Java", "java_bytes", size),
        number("Native", "native_bytes", size_if_any),
        figure("Pixels", dimensions),
        words("Id", "id"),
        words("Reachability", "reachability", only=Medium.PAGE),
        subject(
            "Owner", lambda row: f"({row['reachability']})" if pd.isna(row["owner"]) else row["owner"]
        ).leading(of_owner),
    ]
    blocks: list[Block] = [
        _answer(result),
        Table("Each bitmap", bitmaps, columns, noun=Noun("bitmap"), top_rows=15, note=NATIVE),
    ]
    return Document([Section("bitmaps", "Bitmaps", blocks)])


def of_owner(row: Row) -> Target | None:
    return to_owner(row["owner"])


def dimensions(row: Row) -> str:
    return "" if pd.isna(row["width"]) else f"{row['width']} x {row['height']}"


def _answer(result: Result) -> str:
    table = result.bitmaps
    if table.empty:
        return (
            "There are no bitmaps."
            if result.complete
            else joined(*doubts_of(result)) or "Cannot tell whether there are bitmaps."
        )
    held = table[table.reachability.isin(["strong", "soft"])]
    amount = java_and_native(held.java_bytes.sum(), held.native_bytes.sum())
    sentences = [f"{counted(len(held), 'bitmap')} in use, with {amount}.", *doubts_of(result)]
    if len(table) > len(held):
        fate = "can be collected" if result.complete else "may or may not be"
        sentences.append(f"Another {count(len(table) - len(held))} {fate}.")
    if table.dump_bytes.any():
        sentences.append(
            f"Pictures made for this dump take {size(table.dump_bytes.sum())}, which is not the app's."
        )
    return joined(*sentences, _pixels(result))


def _pixels(result: Result) -> str:
    if pictures := result.bitmaps.pixels.notna().sum():
        return f"The dump has the pixels of {count(pictures)}; `artdump bitmaps --save FOLDER` writes them."
    if any(each.code == "contents_removed" for each in result.notices):
        return "The dump has no pixels, since any that it had were stripped."
    if result.bitmaps.width.notna().any():
        return _NO_PIXELS
    return "This input has neither dimensions nor pixels; an HPROF dump has the first, and may have both."
