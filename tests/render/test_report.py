"""`artdump report`: what it takes as input, and what the file holds."""

import json
import re
import shutil

import pandas as pd
import pytest

import artdump
from artdump.render.document import Table, Treemap, number
from artdump.render.html.sites import Site
from artdump.render.html.tables import grid_of
from artdump.render.html.treemap import tiles_of
from artdump.render.presenters.owners import present
from dumpbuilder import Dump
from dumpbuilder.perfetto import to_trace
from tests.support import SAMPLE
from tests.support.built_device import process
from tests.support.every_command import own_part
from tests.support.every_command import page_words as words
from tests.support.framework import App


def sections(path):
    return re.findall(r'<section id="(\w+)"', own_part(path))


def treemap_of(heap):
    blocks = present(heap.run("owners", tree=True)).sections[0].blocks
    return next(each for each in blocks if isinstance(each, Treemap))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.html"


def test_the_page_opens_with_the_findings(run, out):
    done = run("report", SAMPLE, "-o", out)
    assert (done.status, done.out, done.err) == (0, "", "")
    assert " ".join(run("analyze", SAMPLE).out.partition("\n\n")[0].split()) in words(out)
    assert sections(out) == [
        "triage",
        "owners",
        "leaks",
        "duplicates",
        "bitmaps",
        "classes",
        "flags",
        "loads",
        "cost",
    ]
    assert "SyncManager.sListeners" in words(out).partition("Leak 1:")[2]
    assert "sample_dumps" not in own_part(out)
    top = words(out).partition("class flags save")[0]
    assert ("12 Bitmap are in ImageCache.sInstance" in top, "Fix: remove the element" in top) == (True, True)
    assert "--dex" not in words(out)


def test_a_boot_set_says_that_names_are_missing(run, out, corpus):
    assert run("report", corpus / "art-images" / "a14-redfin-arm64", "-o", out).status == 0
    assert "give the jars with --dex." in words(out).rpartition("Duplicates")[2]
    assert "Cannot tell by any rule: an image is no running process." in words(out)


@pytest.mark.parametrize("has_values", [False, True])
def test_strings_and_pictures_are_private(run, out, tmp_path, has_values):
    app = App()
    bitmap = app.cls("android.graphics.Bitmap", mWidth="int", mHeight="int", mBuffer="object")
    app.hold(app.dump.new(bitmap, mWidth=2, mHeight=1, mBuffer=app.dump.array("byte", bytes(range(8)))))
    for _ in range(3):
        app.hold(app.dump.string("a private text"))
    assert run("report", app.dump.write(tmp_path / "app"), "-o", out, *["--values"] * has_values).status == 0
    assert ("a private text" in own_part(out), "data:image" in own_part(out)) == (has_values, has_values)


def test_a_cut_dump_is_never_free_of_leaks(run, out, tmp_path):
    whole = process("app", nodes=500).to_bytes()
    (tmp_path / "cut").write_bytes(whole[:-2000])
    done = run("report", tmp_path / "cut", "-o", out)
    assert (done.status, "warning" in done.err) == (4, True)
    assert "Partial result." in words(out)
    assert "Cannot tell whether anything leaks." in words(out)
    assert "No leaks" not in words(out)
    assert "0 leaks" not in words(out)


def test_a_graph_cannot_tell_duplicates(run, out, tmp_path):
    app = App()
    app.hold(app.activity(True))
    (tmp_path / "trace").write_bytes(to_trace(app.dump))
    assert run("report", tmp_path / "trace", "-o", out).status == 0
    assert "Cannot tell" in words(out).rpartition("Duplicates")[2]
    assert "Repeats of" not in words(out)
    assert "No leaks" not in words(out)


def test_a_dump_against_a_baseline(run, out, tmp_path):
    old, new = (process("app", nodes=nodes).write(tmp_path / f"{nodes}.hprof") for nodes in (10, 30))
    for baseline, change in ((old, "grew by 320 B"), (new, "stayed at")):
        assert run("report", new, "--baseline", baseline, "-o", out).status == 0
        assert (sections(out)[0], change in words(out)) == ("changes", True)


def test_the_ways_to_name_a_device(run, out, tmp_path):
    (folder := tmp_path / "dumps").mkdir()
    dumps = [process(name, nodes=5).write(folder / f"{name}.hprof") for name in ("one", "two")]
    archive = shutil.make_archive(tmp_path / "dumps", "zip", folder)
    for arguments in (dumps, [folder], [archive, "--device"]):
        assert run("report", *arguments, "-o", out).status == 0
        assert "The Java heap of 2 processes" in words(out)
    assert run("report", dumps[0], "--baseline", folder, "-o", out).status == 0
    assert "Processes that shrank" in words(out)

    (folder / "empty.hprof").touch()
    assert run("report", folder, "-o", out).status == 4
    assert (sections(out)[0], "empty.hprof" in words(out)) == ("failures", True)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["{dump}"], 2, "Missing option"),
        (["{dump}", "-o", "{dump}"], 2, "never changes"),
        (["{folder}", "-o", "{dump}"], 2, "never replaces"),
        ([str(SAMPLE), "--baseline", "{dump}", "-o", "{dump}"], 2, "never changes"),
        (["{folder}", "--values", "-o", "{out}"], 2, "for one dump"),
        (["{folder}/absent", "-o", "{out}"], 3, "absent"),
        ([__file__, "-o", "{out}"], 3, "not a Java heap dump"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, out, tmp_path, arguments, status, cause):
    dump = Dump().write(tmp_path / "app.hprof")
    out.write_text("an earlier page")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    done = run("report", *(each.format(dump=dump, folder=tmp_path, out=out) for each in arguments))
    (line,) = done.err.splitlines()
    assert (done.status, cause in line) == (status, True)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_name_with_an_arrow_or_a_parenthesis_is_one_tile(load):
    app = App()
    app.hold(app.dump.array("byte", 100_000), "app.Cache", "a → (b shared by c")
    tiles = tiles_of(treemap_of(load(app.dump)), Site())
    assert [tile.name for tile in tiles if "shared by c" in tile.name] == ["Cache.a → (b shared by c"]


def test_each_held_byte_is_in_one_tile():
    heap = artdump.load(SAMPLE)
    owners, tiles = heap.owners(), tiles_of(treemap_of(heap), Site())
    java, native = owners.retained_bytes.sum(), owners.native_bytes.sum()
    assert [sum(tile.own[measure] for tile in tiles) for measure in (0, 1)] == [java + native, java]
    assert all(tile.parent < place for place, tile in enumerate(tiles))


def test_no_row_is_larger_than_its_tile():
    owners = artdump.load(SAMPLE).owners()
    assert (owners.total_bytes >= owners.retained_bytes + owners.native_bytes).all()


def test_a_cut_table_keeps_the_largest_by_each_measure():
    frame = pd.DataFrame({"a": range(100, 0, -1), "b": range(100)})
    cut = grid_of(
        Table("", frame, [number("A", "a"), number("B", "b")], keeps_largest=["a", "b"], most_on_page=4),
        Site(),
    )
    assert [row[0][1] for row in cut.rows] == [100, 99, 2, 1]


def test_many_long_names_make_no_large_page(run, out, tmp_path):
    dump = Dump()
    for n in range(4000):
        cls = dump.define(f"app.C{n}{'<' * 500}", statics={"held": None})
        cls.statics["held"] = dump.array("long", [n // 2] * 4)
    assert run("report", dump.write(tmp_path / "app"), "-o", out, "--values").status == 0
    assert out.stat().st_size < 10_000_000
    assert "This page holds the largest" in words(out)
    for embedded in re.findall('<script type="application/json">(.*?)</script>', own_part(out)):
        json.loads(embedded)
