"""The shared pages that processes wrote to, against the kernel's record and against planted writes."""

import re
import tarfile

import pandas as pd
import pytest

import artdump
from dumpbuilder import Dump
from tests.support.built_device import process, size_of, survey, write

PAGE = 4096
CHILDREN = [f"child{number}" for number in (1, 2, 3, 4)]
CELLS, TABLE = 0x7900_0000, 0x7A00_0000


@pytest.fixture(scope="module")
def dumps(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    with tarfile.open(corpus / "running-art/pages/dumps.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return lambda *names: [folder / f"{name}.hprof" for name in names]


@pytest.fixture(scope="module")
def copied(corpus):
    """Each page that the kernel gave a child a copy of."""
    tables = {
        name: pd.read_csv(corpus / f"running-art/pages/{name}.pages.tsv.xz", sep="\t") for name in CHILDREN
    }
    return {
        (name, int(address, 16))
        for name, table in tables.items()
        for address in table.query("own == 1 and space != 'image-native'").address
    }


def pages_of(result):
    return set(zip(result.pages.process, result.pages.address, strict=True))


@pytest.mark.parametrize(("extra", "basis"), [(["zygote"], "zygote"), ([], "majority")])
def test_the_pages_are_the_kernels(dumps, copied, extra, basis):
    result = survey(*dumps(*CHILDREN, *extra))
    found, summary = pages_of(result), result.summary.iloc[0]
    assert len(found & copied) >= 0.75 * len(copied)
    assert len(found & copied) >= 0.97 * len(found)
    assert summary.estimated_bytes == pytest.approx(summary.bytes + PAGE * len(copied), rel=0.1)
    assert summary.estimated_field_bytes == pytest.approx(41 * 1024, rel=0.1)
    assert summary.bytes < summary.estimated_bytes < summary.dirty_bytes
    assert set(result.processes.compared_with) == {basis}
    # The small heaps do not show it themselves.
    assert set(result.processes.collector) == {"cc"}


@pytest.mark.parametrize(
    ("child", "expected"),
    [
        ("child2", {("java.lang.String", "hash"): 87, ("java.lang.Class", "name"): 34}),
        ("child4", {("java.lang.Object", "lock word: identity hash"): 55}),
    ],
)
def test_what_dirtied_them(dumps, child, expected):
    dirtied = survey(*dumps("zygote", child)).dirtied.set_index(["class", "field"])
    assert dirtied.sole_pages.iloc[: len(expected)].to_dict() == expected


def test_written_image_objects_are_named_as_art_reads_them(dumps):
    entries = set(survey(*dumps("zygote", "child2")).written.entry.dropna())
    assert "Ljava/lang/ThreadGroup;.systemThreadGroup:Ljava/lang/ThreadGroup;" in entries
    assert "Landroid/icu/util/TimeZone;" in entries


@pytest.mark.parametrize(
    ("change", "expected"), [({"header_bytes": -4}, -321_616), ({"class_bytes": 8}, 37_920)]
)
def test_what_ifs_count_what_is_shared_once(dumps, change, expected):
    result = survey(*dumps("zygote", *CHILDREN), **change)
    assert result.change.bytes.sum() == result.change_by_class.bytes.sum() == expected
    assert abs(result.change.estimated_bytes.sum()) > abs(expected)


def test_the_report_leads_with_the_estimate(run, dumps):
    text = " ".join(run("device", *dumps("zygote", *CHILDREN)).out.split())
    assert text.startswith(
        "The Java heap of 5 processes, with 1 boot image and 1 zygote, takes an estimated 6.1"
    )
    assert "88 87 1 java.lang.String.hash" in text


def test_a_saving_that_the_dirtied_pages_turn_into_a_cost(run, dumps):
    done = run("device", *dumps("zygote", *CHILDREN), "--header-bytes", -4, "--class-bytes", 64)
    assert re.search("would save .* dirtied pages, it would cost", " ".join(done.out.split()))


def forked(name, cells=(), elements=(), locked=()):
    """Its zygote has a cell on each of 64 pages, and an array of 4,000 ints."""
    dump = process(name)
    cell = dump.define("android.pre.Cell", {"value": "int"}, space="zygote")
    for page in range(64):
        made = dump.new(cell, value=1 + (page in cells), space="zygote", id=CELLS + page * PAGE)
        made.monitor = 7 * (page in locked)
        dump.root(made)
    dump.root(dump.array("int", [place in elements for place in range(4000)], space="zygote", id=TABLE))
    # Every process has its own name, which would be a write of its own.
    dump.classes["android.ddm.DdmHandleAppName"].statics["mAppName"] = None
    return dump


@pytest.mark.parametrize("has_zygote", [True, False])
def test_sixty_processes_with_planted_writes(tmp_path, has_zygote):
    dumps = {
        f"p{n}": forked(f"p{n}", {n, 63} if n % 3 == 0 else {n}, {50 * n}, {n} if n < 5 else ())
        for n in range(60)
    }
    expected = {(f"p{n}", CELLS + n * PAGE) for n in range(60)}
    expected |= {(f"p{n}", CELLS + 63 * PAGE) for n in range(0, 60, 3)}
    expected |= {(f"p{n}", TABLE + (12 + 4 * 50 * n) // PAGE * PAGE) for n in range(60)}
    result = survey(write(tmp_path, **dumps, **{"zygote": forked("zygote")} if has_zygote else {}))
    assert pages_of(result) == expected
    summary = result.summary.iloc[0]
    assert summary.estimated_bytes == summary.bytes + PAGE * 140
    assert result.dirtied.to_numpy().tolist() == [
        ["android.pre.Cell", "value", 60, 80, 75, 80],
        ["int[]", "[]", 60, 60, 60, 60],
        ["java.lang.Object", "lock word: lock", 5, 5, 0, 5],
    ]


def test_pages_of_16_kib(tmp_path):
    write(tmp_path, zygote=forked("zygote"), app=forked("app", cells={0, 3, 4}))
    result = survey(tmp_path, page_size=4 * PAGE)
    assert result.pages.address.tolist() == [CELLS, CELLS + 4 * PAGE]
    assert result.summary.estimated_bytes[0] - result.summary.bytes[0] == 8 * PAGE


@pytest.mark.parametrize(("step", "expected"), [(4 * PAGE, 4 * PAGE), (5 * PAGE, PAGE)])
def test_large_objects_show_the_page_size(tmp_path, step, expected):
    dump = process()
    for number in range(6):
        dump.array("byte", 13_000, id=0x9000_0000 + number * step)
    assert survey(write(tmp_path, app=dump)).summary.page_bytes[0] == expected


def test_two_processes_keep_the_range_and_say_why(run, tmp_path):
    write(tmp_path, a=forked("a", {1}), b=forked("b", {2}))
    result = survey(tmp_path)
    assert (result.pages.empty, result.summary.estimated_bytes.isna().all()) == (True, True)
    assert "too few for a majority" in " ".join(run("device", tmp_path).out.split())


def test_flags_by_process_and_space(tmp_path):
    dumps = {"a": process("a", nodes=3), "b": process("b", nodes=5)}
    table = survey(write(tmp_path, **dumps)).process_flags
    assert table.groupby(["process", "space"]).bytes.sum().to_dict() == {
        (name, space): size_of(dump, space)
        for name, dump in dumps.items()
        for space in ("app", "image", "zygote")
    }
    assert table.query("space == 'app' and kind == 'normal'").objects.tolist() == [3, 5]
    own = artdump.load(tmp_path / "b.hprof").flags(space="app").set_index("kind")
    assert (own.objects["normal"], own.bytes.sum()) == (5, size_of(dumps["b"], "app"))


def test_a_classs_shape_and_words(load):
    dump = Dump()
    base = dump.define("app.Base", {"size": "long"}, space="zygote")
    leaf = dump.define("app.Leaf", {"next": "object"}, extends=base, loader=dump.loader())
    made = dump.new(leaf)
    made.monitor = 0x8000_1234
    heap = load(dump)
    shape = heap.classes().set_index("name").loc["app.Leaf"]
    assert shape[["space", "superclass", "instance_size", "reference_bitmap"]].tolist() == [
        "app",
        "app.Base",
        20,
        0b100,
    ]
    assert shape.loader_id == hex(leaf.loader.id)
    words = heap.instances("java.lang.Class").set_index("represents").loc["app.Leaf"]
    assert words[["objectSize", "superClass", "address"]].tolist() == [20, hex(base.id), leaf.id]
    assert heap.instances("app.Leaf").lock_word.tolist() == [0x8000_1234]


def test_every_word_of_a_real_class_is_filled(dumps):
    table = artdump.load(*dumps("zygote")).instances("java.lang.Class")
    assert [name for name in table if table[name].isna().all()] == []
