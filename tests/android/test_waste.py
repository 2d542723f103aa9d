"""`duplicates` and `bitmaps`."""

import io
from collections import Counter

import pytest
from PIL import Image

import artdump
from dumpbuilder.perfetto import to_trace
from tests.parsers.hprof.test_real_dumps import find
from tests.support.framework import App

BITMAP = "android.graphics.Bitmap"


def rows(table, *columns):
    return table[list(columns)].to_numpy().tolist()


@pytest.mark.parametrize("android", ["dalvik", "6", "14", "jvm"])
def test_repeated_strings_and_arrays(load, android):
    app = App(android)
    strings = [app.dump.string("a city name") for _ in range(4)]
    app.hold(app.library.array_list([*strings, "a city namf"]), "app.Cities", "sAll")
    app.dump.string("a city name")  # Garbage wastes nothing.
    arrays = [app.dump.array("int", [7] * 50) for _ in range(2)]
    # The same bytes in another type are no duplicate.
    app.hold(app.library.array_list([*arrays, app.dump.array("byte", arrays[0].data)]), "app.Tables", "sAll")
    string_size = strings[0].size + (
        strings[0]["value"].size if android == "jvm" else 40 * (android == "dalvik")
    )
    table = load(app.dump).duplicates(values=True).duplicates.set_index("kind")
    assert table.loc["string", ["copies", "wasted_bytes", "owner", "value"]].tolist() == [
        4,
        3 * string_size,
        "Cities.sAll → []",
        "a city name",
    ]
    assert table.loc["array", ["class", "copies", "wasted_bytes", "owner"]].tolist() == [
        "int[]",
        2,
        216,
        "Tables.sAll → []",
    ]
    assert len(table) == 2


def test_the_strings_of_a_real_dump_against_a_counter(corpus):
    heap = artdump.load(find(corpus, "dialer"))
    held = set(heap.objects(class_name="java.lang.String").dropna(subset="dominator").id)
    strings = heap.instances("java.lang.String", values=True)
    counts = Counter(strings.text[strings.id.isin(held)])
    table = heap.duplicates(values=True).duplicates
    assert sorted(rows(table[table.kind == "string"], "value", "copies")) == sorted(
        [text[:200], count] for text, count in counts.items() if count > 1
    )


def test_the_two_bitmaps_of_a_real_dump(corpus):
    heap = artdump.load(find(corpus, "art16"), mapping=corpus / "hprof/android/art16.map")
    table = heap.duplicates().duplicates
    assert rows(table[table.kind == "bitmap"], "copies", "owners") == [[2, 2]]
    result = heap.bitmaps()
    assert rows(result.bitmaps, "width", "height", "owner", "dump_bytes") == [
        [100, 200, f"Main.stuff → bitmap{n}", 0] for n in ("One", "Two")
    ]
    assert "do not decode" in result.warnings[0]


@pytest.mark.parametrize("filler", ["?", "\0", None], ids=["shark", "tailor", "a trace"])
def test_a_stripped_dump_is_not_full_of_duplicates(load, filler):
    app = App("16-qpr2")
    app.hold(app.library.array_list([(filler or "x") * (5 + number % 2) for number in range(20)]))
    result = load(app.dump if filler else to_trace(app.dump)).duplicates()
    assert (result.complete, len(result.duplicates)) == (False, 0)
    assert result.warnings[-1].startswith("cannot tell")


def test_empty_and_mostly_empty_collections(load):
    app = App()
    dump = app.dump

    def array_list(array):
        return dump.new("java.util.ArrayList", elementData=array)

    app.library.array_list([])
    shared = dump.array("java.lang.Object", 10)
    app.hold(dump.array("java.lang.Object", [array_list(shared) for _ in range(3)]), "app.Unused", "sAll")
    sparse, full = (
        dump.array("java.lang.Object", [shared] * used + [None] * (101 - used)) for used in (1, 60)
    )
    app.hold(array_list(sparse), "app.Shrunk", "sList")
    app.hold(array_list(full))
    assert rows(load(dump).duplicates().collections, "state", "instances", "wasted_bytes", "owner") == [
        ["mostly_empty", 1, 416 * 100 // 101, "Shrunk.sList"],
        ["empty", 3, 3 * dump.new("java.util.ArrayList").size, "Unused.sAll → []"],
    ]


def test_pixels_in_the_java_heap(load, run, tmp_path):
    app = App("7.1")
    app.cls(BITMAP, mWidth="int", mHeight="int", mBuffer="object")

    def bitmap(width, height, pixels):
        return app.hold(
            app.dump.new(BITMAP, mWidth=width, mHeight=height, mBuffer=app.dump.array("byte", pixels))
        )

    # Red, then half-transparent green as Android stores it: multiplied by its alpha.
    pixels = bytes([255, 0, 0, 255, 0, 128, 0, 128])
    first, _, turned = bitmap(2, 1, pixels), bitmap(2, 1, pixels), bitmap(1, 2, pixels)
    packed, short = bitmap(1, 1, b"\x1f\0"), bitmap(9, 9, b"1")
    heap = load(app.dump)
    assert heap.picture(first.id).tobytes() == bytes([255, 0, 0, 255, 0, 255, 0, 128])
    assert heap.picture(packed.id).getpixel((0, 0)) == (0, 0, 255)
    assert heap.picture(short.id) is None
    assert rows(heap.duplicates().duplicates, "kind", "copies", "wasted_bytes") == [
        ["bitmap", 2, first.size + 24]
    ]

    done = run("bitmaps", app.dump.write(tmp_path / "app"), "--save", tmp_path / "out")
    assert (done.status, len(list((tmp_path / "out").iterdir()))) == (0, 4)
    assert f"{short.id:#x} do not decode" in done.err
    with Image.open(tmp_path / "out" / f"{turned.id:#x}-1x2.png") as saved:
        assert saved.getpixel((0, 0)) == (255, 0, 0, 255)


@pytest.mark.parametrize("encoding", ["png", "jpeg", "webp"])
def test_pictures_that_dumpheap_adds(load, encoding):
    app, encoded = App("15"), io.BytesIO()
    Image.new("RGB", (8, 4), "white").save(encoded, encoding)
    dump = app.dump
    cls = dump.define(BITMAP, {"mWidth": "int", "mHeight": "int", "mNativePtr": "long"}, {"dumpData": None})
    good, bad, late = (
        app.hold(dump.new(cls, mWidth=8, mHeight=4, mNativePtr=-number)) for number in (1, 2, 3)
    )
    app.library.register_native(good, 128)
    buffers = [
        dump.array("byte", each) for each in (b"not a picture", encoded.getvalue(), encoded.getvalue())
    ]
    # Only the first `count` entries are filled in.
    cls.statics["dumpData"] = app.new(
        f"{BITMAP}$DumpData",
        count=2,
        natives=dump.array("long", [-2, -1, -3]),
        buffers=dump.array("byte[]", buffers),
    )
    heap = load(dump)
    result = heap.bitmaps()
    assert rows(
        result.bitmaps.fillna({"pixels": ""}), "id", "java_bytes", "native_bytes", "dump_bytes", "pixels"
    ) == [
        [hex(good.id), good.size, 128, buffers[1].size, encoding],
        [hex(bad.id), good.size, 0, buffers[0].size, ""],
        [hex(late.id), good.size, 0, 0, ""],
    ]
    assert result.warnings == [f"the pixels of the bitmap {bad.id:#x} do not decode"]
    assert heap.picture(good.id).size == (8, 4)
    assert heap.duplicates().duplicates.empty
