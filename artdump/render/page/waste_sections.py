"""The sections on duplicates and bitmaps."""

import base64
import io
from collections.abc import Callable
from itertools import islice

from PIL import Image

from artdump.core.result import Result
from artdump.render.objects import records_of
from artdump.render.owners import short_name
from artdump.render.page.owner_section import NATIVE
from artdump.render.page.parts import Block, Gallery, Picture, Section
from artdump.render.page.tables import Column, table
from artdump.render.show import quoted
from artdump.render.waste import BITMAPS, DUPLICATES
from artdump.render.wording import count, size

PictureSource = Callable[[str], Image.Image | None]

_LONGEST_VALUE = 120
_MOST_PICTURES = 24
_THUMBNAIL = (160, 160)
# Both white and black icons show on it.
_BACKDROP = "#b4b8bf"


def duplicates_section(waste: Result, doubt: str) -> Section:
    repeats, collections = waste.duplicates, waste.collections
    blocks: list[Block] = [*DUPLICATES.lead(waste)]
    if len(repeats):
        repeats = repeats.assign(wasted=repeats.wasted_bytes + repeats.wasted_native_bytes)
        columns = [
            Column("Wasted", "wasted_bytes", size),
            Column("Wasted native", "wasted_native_bytes", size, is_optional=True),
            Column("Copies", "copies", count),
            Column("Contents", "content_bytes", size),
            Column("Class", "class"),
            Column("Value", "value", is_optional=True),
            Column("Owner of most", "owner"),
        ]
        shown = repeats.assign(
            value=repeats.value.map(lambda text: quoted(text, _LONGEST_VALUE), na_action="ignore"),
            **{"class": repeats["class"].map(short_name)},
        )
        note = "Waste is every copy but one, with headers; contents are one copy's. Garbage is left out."
        blocks.append(table("Repeated values", shown, columns, note, keep_largest=["wasted", "copies"]))
    if len(collections):
        columns = [
            Column("Wasted", "wasted_bytes", size),
            Column("Instances", "instances", count),
            Column("Class", "class"),
            Column("State", "state"),
            Column("Owner", "owner"),
        ]
        shown = collections.assign(
            state=collections.state.str.replace("_", " "), **{"class": collections["class"].map(short_name)}
        )
        note = "Java bytes that hold no element. Garbage is left out."
        blocks.append(table("Empty and mostly empty collections", shown, columns, note, is_folded=True))
    return Section("duplicates", "Duplicates", blocks, doubt)


def bitmaps_section(result: Result, picture_of: PictureSource | None, doubt: str) -> Section:
    bitmaps = result.bitmaps
    if bitmaps.empty:
        return Section("bitmaps", "Bitmaps", BITMAPS.lead(result), doubt)
    blocks: list[Block] = [
        each.replace("--save FOLDER", "`artdump bitmaps --save`") for each in BITMAPS.lead(result)
    ]
    if picture_of is not None:
        blocks += _gallery(result, picture_of)
    elif bitmaps.pixels.notna().any():
        blocks.append("Pictures may be private, so they are left out; `artdump report --values` adds them.")
    columns = [
        Column("Width", "width", count),
        Column("Height", "height", count),
        Column("Java", "java_bytes", size),
        Column("Native", "native_bytes", size, is_optional=True),
        Column("Id", "id"),
        Column("Owner", "owner"),
        Column("Reachability", "reachability"),
    ]
    blocks.append(table("Each bitmap", bitmaps, columns, f"Width and height are pixels. {NATIVE}"))
    return Section("bitmaps", "Bitmaps", blocks, doubt)


def _gallery(result: Result, picture_of: PictureSource) -> list[Gallery]:
    decoded = (
        _thumbnail(picture, each["id"], each["java_bytes"] + each["native_bytes"])
        for each in records_of(result.bitmaps.dropna(subset="pixels"))
        if (picture := picture_of(each["id"])) is not None
    )
    pictures = list(islice(decoded, _MOST_PICTURES))
    note = (
        f"The largest {len(pictures)} that have pixels, scaled down. Grey shows through where they are clear."
    )
    return [Gallery(pictures, note)] if pictures else []


def _thumbnail(picture: Image.Image, id: str, amount: int) -> Picture:
    small = picture.convert("RGBA")
    small.thumbnail(_THUMBNAIL)
    flat = Image.new("RGB", small.size, _BACKDROP)
    flat.paste(small, mask=small)
    encoded = io.BytesIO()
    flat.save(encoded, "JPEG", quality=85)
    caption = f"{picture.width} \N{MULTIPLICATION SIGN} {picture.height}, {size(amount)}"
    return Picture(base64.b64encode(encoded.getvalue()).decode(), caption, id)
