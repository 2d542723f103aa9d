"""Strings, collections, bitmaps and graphs on which other readers have failed."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artdump.heap import decoding
from dumpbuilder import Dump
from tests.support import oddities
from tests.support.every_command import in_a_project, page_words, run_all, saved  # noqa: F401
from tests.support.oddities import OddApp

TEXTS = ["plain", "Fånark", "☃ and \U0001f600", "", "nul\0"]


@pytest.mark.parametrize(("android", "objects_a_string"), [("5.1", 2), ("6", 1), ("8.0", 1), ("jvm", 2)])
def test_b25_strings_decode_by_their_array(load, android, objects_a_string):
    app = OddApp(android)
    before = len(app.dump.objects)
    for text in TEXTS:
        app.dump.root(app.dump.string(text))
    heap = load(app)
    assert heap.sql("FROM strings", values=True).value.tolist() == TEXTS
    assert heap.summary().objects[0] == before + objects_a_string * len(TEXTS)
    scanned = heap.loads().set_index("kind").objects
    assert scanned["string"] + scanned["primitive_array"] == objects_a_string * len(TEXTS)


def test_b25_strings_that_share_an_array(load):
    app = OddApp("5.1")
    shared = app.dump.array("char", "one two one".encode("utf-16-be"))
    for offset in (0, 4, 8):
        app.hold(app.dump.new("java.lang.String", value=shared, offset=offset, count=3))
    heap = load(app)
    assert heap.instances("java.lang.String", values=True).text.tolist() == ["one", "two", "one"]
    repeated = heap.duplicates(values=True).duplicates
    assert repeated[["value", "copies", "wasted_bytes"]].to_numpy().tolist() == [["one", 2, 24]]


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.lists(st.sampled_from(b"\0a\xd8\xdb\xdc\xdf\xff")).map(bytes), st.integers(0, 2)))
)
def test_decoding_equals_pythons_codecs(monkeypatch, texts):
    monkeypatch.setattr(decoding, "_POINTS_AT_ONCE", 5)
    texts = [(raw[: len(raw) // 2 * 2], encoding) for raw, encoding in texts]
    sizes = np.array([len(raw) for raw, _ in texts], np.int64)
    data = np.frombuffer(b"".join(raw for raw, _ in texts), np.uint8)
    found = decoding.decoded(
        data, sizes.cumsum() - sizes, sizes, np.array([each for _, each in texts], np.int64)
    )
    assert found == [
        raw.decode(("latin-1", "utf-16-le", "utf-16-be")[each], "surrogatepass")
        .encode(errors="backslashreplace")
        .decode()
        for raw, each in texts
    ]


def test_b26_a_thread_whose_name_is_missing(run):
    app = OddApp()
    activity = oddities.thread_whose_name_dangles(app)
    assert "root: java frame, in thread #40" in run("path", saved(app), hex(activity.id), "--values").out
    assert "Leak 1: app.MainActivity" in run("leaks", "app.hprof").out


def test_b26_a_string_without_characters_and_half_a_pair(run, load):
    app = OddApp("5.1")
    half = app.dump.string("a\ud83d\x1b")
    empty = [app.hold(app.dump.new("java.lang.String", value=None, count=3)) for _ in range(2)]
    holder = hex(app.hold(app.node(half, empty[0])).id)
    out = {name: run("show", saved(app), holder, "--format", name).out for name in ("text", "json", "csv")}
    assert '"a\\ud83d\\x1b"' in out["text"]
    assert f"{empty[0].id:#x} java.lang.String" in out["text"]
    assert [each["text"] for each in json.loads(out["json"])["tables"]["fields"]] == ["a\\ud83d\x1b", None]
    assert [each["text"] for each in csv.DictReader(io.StringIO(out["csv"]))] == ["a\\ud83d\\x1b", ""]
    assert "The input lacks its characters." in " ".join(
        run("show", "app.hprof", hex(empty[0].id)).out.split()
    )
    assert load(app).duplicates().duplicates.empty


def test_b27_collections_that_differ_from_the_source(load):
    app = OddApp("7.1")
    held = oddities.unusual_collections(app)
    heap = load(app)
    assert [heap.path(each.id).steps.reference.dropna().tolist() for each in held] == [
        ["sHeld", "table", "[1]", "value"],
        ["sHeld", "last", "item"],
        ["sHeld", "elementData"],
    ]
    assert heap.owners().retained_bytes.sum() == heap.reachability().bytes[0]
    assert heap.objects(class_name="HashSet").retained_bytes.tolist() == [16]
    assert heap.duplicates().collections.empty


def test_b28_bitmaps_without_pixels(load):
    app = OddApp()
    live, cleaned = oddities.bitmaps_without_pixels(app)
    heap = load(app)
    result = heap.bitmaps()
    assert result.bitmaps[["id", "java_bytes", "native_bytes"]].to_numpy().tolist() == [
        [hex(live.id), live.size, 20_000],
        [hex(cleaned.id), live.size, 0],
    ]
    assert (result.complete, result.warnings, heap.picture(live.id)) == (True, [], None)
    assert heap.objects(class_name="Bitmap").loc[0, ["retained_bytes", "native_bytes"]].tolist() == [
        live.size,
        20_000,
    ]
    assert heap.reachability().native_bytes.sum() == 20_000


def test_b29_fields_that_share_an_obfuscated_name(run, load, tmp_path):
    app = OddApp()
    app.hold(app.new("x.a", a=app.new("x.b", a=7)), "x.c", "a")
    (tmp_path / "mapping.txt").write_text(
        "# compiler: R8\napp.Cart -> x.a:\n    # a comment\n    app.Item first -> a\n"
        '# {"id":"sourceFile"}\napp.Item -> x.b:\n      # long wrong -> a\n    long price -> a\n'
        "app.Shop -> x.c:\n    app.Cart sCart -> a\napp.NotLoaded -> x.d:\n"
    )
    heap = load(app, mapping="mapping.txt")
    assert heap.instances("app.Item").price.tolist() == [7]
    assert heap.path("app.Item").steps.reference.dropna().tolist() == ["sCart", "first"]
    done = run("analyze", saved(app), "--mapping", "mapping.txt")
    assert (done.err, "The mapping names 3 classes here." in " ".join(done.out.split())) == ("", True)


def test_b30_the_strong_path_beats_a_shorter_weak_one(load):
    app = OddApp()
    steps = oddities.weak_short_cut(app)
    found = load(app).path(steps[-1].id)
    assert found.paths.loc[0, ["reachability", "length"]].tolist() == ["strong", 4]
    assert found.steps.id.tolist() == [hex(each.id) for each in (app.dump.classes["app.Long"], *steps)]


def test_b30_only_the_inherited_referent_is_weak(load):
    app = OddApp()
    key, value, own = app.node(), app.node(), app.node()
    entry = app.cls("java.util.WeakHashMap$Entry", "java.lang.ref.WeakReference", value="object")
    app.hold(app.dump.new(entry, referent=key, value=value))
    app.hold(app.new("app.Shadowing", "java.lang.ref.WeakReference", referent=own))
    found = load(app).objects(class_name="Node").set_index("id").reachability
    assert found[[hex(each.id) for each in (key, value, own)]].tolist() == ["weak", "strong", "strong"]


def test_b31_dominators_are_exact(load):
    app = OddApp()
    nodes = oddities.graph_that_misleads_a_breadth_first_search(app)
    letters = {hex(each.id): letter for letter, each in nodes.items()}
    table = load(app).objects(class_name="Node")
    assert {
        letters[each.id]: (letters.get(each.dominator), each.retained_bytes) for each in table.itertuples()
    } == {
        "r": (None, 6 * 16),
        **dict.fromkeys("abc", ("r", 16)),
        "d": ("r", 32),
        "e": ("d", 16),
    }


def test_b32_totals_agree_in_a_dump_of_garbage(run, load):
    app = OddApp()
    arrays = [app.dump.array("byte", 1004 + remainder) for remainder in (0, 1, 2, 4, 6)]
    app.hold(arrays[0])
    app.dump.array("byte", 1_000_000 - 12)
    heap = load(app)
    sizes = heap.objects().set_index("id").shallow_bytes
    assert sizes[[hex(each.id) for each in arrays]].tolist() == [1016, 1024, 1024, 1024, 1024]
    total, levels = (
        sum(each.size for each in app.dump.objects),
        heap.reachability().set_index("reachability").bytes,
    )
    assert (levels["unreachable"], levels.sum(), heap.summary().bytes[0]) == (1_004_096, total, total)
    assert heap.summary().size_model[0] == "ART"
    for command in ("objects", "owners"):
        words = " ".join(run(command, saved(app)).out.split())
        assert (
            f"and {total / 1024:.1f} KiB, {(total - 1_004_096) / 1024:.1f} KiB is strongly reachable,"
            in words
        )
        assert "and 980.6 KiB is unreachable." in words
        assert ("Sizes are ART's." in words) == (command == "objects")
    jvm = saved(Dump(android="jvm"))
    for command in ("objects", "owners", "classes", "analyze"):
        assert "Sizes are estimates for " in " ".join(run(command, jvm).out.split())


def test_every_command_reads_a_dump_with_all_the_oddities(run):
    app = oddities.all_at_once()
    done = run_all(run, saved(app), "0x80000000", "app.Node", "json")
    assert {name: each.status for name, each in done.items() if each.status} == {"check": 1}
    tables = {
        name: {key: pd.DataFrame(rows) for key, rows in each.json["tables"].items()}
        for name, each in done.items()
    }
    # One class is left out, and one is added by hand.
    objects, total = tables["analyze"]["summary"].loc[0, ["objects", "bytes"]]
    assert objects == len(app.dump.objects) == len(tables["objects"]["objects"])
    assert total == tables["classes"]["classes"].shallow_bytes.sum() == tables["sql"]["rows"].bytes.sum()
    assert total == tables["device"]["summary"].bytes[0]
    held = tables["diff"]["dumps"].iloc[0]
    assert tables["owners"]["owners"].retained_bytes.sum() == held.bytes == total - held.garbage_bytes
    assert tables["path"]["paths"].instances.sum() == sum(
        each.cls.name == "app.Node" for each in app.dump.objects
    )
    assert tables["show"]["object"].dominator[0] == "0x7ffffff8"
    assert len(tables["leaks"]["causes"]) == len(tables["check"]["checks"]) == 2
    assert tables["duplicates"]["duplicates"].value.tolist() == ["half a pair: \\ud83d"]
    assert tables["bitmaps"]["bitmaps"].native_bytes.tolist() == [20_000, 0]
    assert run("export", "app.hprof", "-o", "tables", "--values", "--format", "csv").status == 0
    assert pd.read_csv("tables/objects.csv").shallow_bytes.sum() == total
    assert run("report", "app.hprof", "-o", "page.html", "--values").status == 0
    assert "2 leaks, of 2 objects" in page_words("page.html")
