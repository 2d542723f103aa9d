"""Sizes and offsets past 32 bits, in sparse files."""

import io
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import artdump
from artdump_parsers.hprof.records import RECORD_HEADER, SubTag, Tag
from artdump_parsers.model.value_types import ValueType
from tests.support.every_command import in_a_project, page_words, run_all, saved  # noqa: F401
from tests.support.oddities import BITMAP, OBJECT, OddApp

LONGS = 268_435_456
ARRAY_HEADER = 16


def with_long_arrays(app, lengths_by_id):
    """The arrays come first, so that every root, class and other object lies beyond them."""
    raw = app.raw()
    first_segment = [part[0] for part in raw.parts].index(Tag.HEAP_DUMP_SEGMENT)
    raw.end()
    with Path("large.hprof").open("wb") as file:
        file.writelines([raw.header, *raw.parts[:first_segment]])
        for id, length in lengths_by_id.items():
            head = raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=id, count=length, type=ValueType.LONG)
            segment = {"tag": Tag.HEAP_DUMP_SEGMENT, "microseconds": 0, "length": len(head) + 8 * length}
            file.write(RECORD_HEADER.build(segment) + head)
            file.seek(8 * length - 1, io.SEEK_CUR)
            file.write(b"\7")
        file.writelines(raw.parts[first_segment:])
    return "large.hprof"


def test_b11_an_array_of_2_gib():
    app = OddApp()
    holder, text = app.hold(app.node(0x90000000)), app.hold(app.dump.string("eleven long"))
    heap = artdump.load(with_long_arrays(app, {0x90000000: LONGS}))
    objects = heap.objects().set_index("id")
    assert objects.loc["0x90000000", ["shallow_bytes", "dominator"]].tolist() == [16 + 2**31, hex(holder.id)]
    assert objects.retained_bytes[hex(holder.id)] == 16 + 16 + 2**31
    assert objects.shallow_bytes[hex(text.id)] == 32
    assert heap.show("0x90000000", limit=2).fields.value.tolist() == ["0", "0"]
    with pytest.raises(artdump.UsageError, match="268,435,456 elements"):
        heap.show("0x90000000")
    total = sum(each.size for each in app.dump.objects) + 16 + 2**31
    assert objects.retained_bytes[objects.dominator == "root"].sum() == heap.summary().bytes[0] == total


def test_b11_every_command_on_a_dump_past_4_gib(run):
    app, lengths = OddApp(), {0x90000000: LONGS, 0xA0000000: LONGS + 1}
    large = sum(ARRAY_HEADER + 8 * each for each in lengths.values())
    activity = app.hold(app.activity(True), "app.Leaky")
    activity["mDecor"] = array = app.dump.array(OBJECT, list(lengths))
    strings = [app.hold(app.dump.string("far away ☃")) for _ in range(2)]
    app.cls(BITMAP, mWidth="int", mHeight="int", mBuffer="object")
    bitmap = app.hold(
        app.dump.new(BITMAP, mWidth=1, mHeight=1, mBuffer=app.dump.array("byte", [1, 2, 3, 255]))
    )
    app.library.register_native(bitmap, 2**33)
    small, path = saved(app), with_long_arrays(app, lengths)
    total, leaked = sum(each.size for each in app.dump.objects) + large, activity.size + array.size + large
    assert Path(path).stat().st_size > large > 2**32

    done = run_all(run, path, hex(activity.id), "long[]", "json")
    assert {name: (each.status, each.err) for name, each in done.items() if each.status or each.err} == {
        "check": (1, "")
    }

    def column(command, table, name):
        return [row[name] for row in done[command].json["tables"][table]]

    for command in ("analyze", "classes", "cost", "replay", "device"):
        assert column(command, "summary", "bytes") == [total]
    for table in ("spaces", "flags"):
        assert sum(column("analyze", table, "bytes")) == total
    assert column("layout", "types", "size") == [120]
    assert column("replay", "replay", "marked") == [sum(each.space == "app" for each in app.dump.objects) + 2]
    for command, table, name in (
        ("classes", "classes", "retained_bytes"),
        ("device", "classes", "bytes"),
        ("sql", "rows", "bytes"),
    ):
        assert large in column(command, table, name)
    assert (
        column("show", "object", "retained_bytes") == column("leaks", "causes", "retained_bytes") == [leaked]
    )
    assert column("check", "checks", "actual") == [leaked]
    assert leaked in column("objects", "objects", "retained_bytes")
    assert sum(column("owners", "owners", "retained_bytes")) == total
    assert sum(column("owners", "owners", "native_bytes")) == 2**33
    assert column("path", "paths", "shallow_bytes") == [large]
    assert column("diff", "dumps", "bytes") == [total, total]
    assert column("duplicates", "duplicates", "value") == ["far away ☃"]
    assert column("bitmaps", "bitmaps", "native_bytes") == [2**33]

    assert "grew by 4.0 GiB" in run("diff", small, path).out
    assert run("bitmaps", path, "--save", "pictures").status == 0
    with Image.open(f"pictures/{bitmap.id:#x}-1x1.png") as picture:
        assert picture.getpixel((0, 0)) == (1, 2, 3, 255)
    assert run("export", path, "-o", "tables", "--format", "csv", "--values").status == 0
    assert pd.read_csv("tables/objects.csv").shallow_bytes.sum() == total
    assert pd.read_csv("tables/strings.csv").to_numpy().tolist() == [
        [hex(each.id), each.text] for each in strings
    ]
    assert run("report", path, "-o", "page.html").status == 0
    assert "1 leak, of 1 object, retaining 4.0 GiB" in page_words("page.html")
