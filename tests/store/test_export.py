"""Exported tables, against the naive heap and against what the builder put in."""

import csv
import json
from collections import Counter

import duckdb
import pytest

import artdump
from artdump.core import batches
from artdump.retention import graph_tables
from artdump.store import csv_files
from dumpbuilder import Dump
from tests.reference import plain_reader
from tests.reference.naive_heap import NaiveHeap
from tests.support.built_device import process
from tests.support.random_heaps import random_heap

MANIFEST = "artdump-export.json"
FORMATS = ["parquet", "csv"]


@pytest.fixture
def path(tmp_path):
    return random_heap(1).write(tmp_path / "app.hprof")


def read(folder, table, file_format="csv"):
    """As text, by a reader that is not ours."""
    file = folder / f"{table}.{file_format}"
    if file_format == "csv":
        with file.open(encoding="utf-8", newline="") as lines:
            return list(csv.DictReader(lines))
    found = duckdb.read_parquet(str(file))
    rows = [["" if cell is None else str(cell) for cell in row] for row in found.fetchall()]
    return [dict(zip(found.columns, row, strict=True)) for row in rows]


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def assert_refused(done, status, words):
    assert (done.status, done.out, done.err.count("\n")) == (status, "", 1)
    assert words in done.err


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize("android", ["14", "dalvik", "jvm"])
def test_the_graph_equals_the_naive_heaps(load, tmp_path, monkeypatch, android, file_format):
    monkeypatch.setattr(batches, "ROWS_AT_ONCE", 37)
    monkeypatch.setattr(csv_files, "_BYTES_AT_ONCE", 100)
    data, folder = random_heap(2, android).to_bytes(), tmp_path / "out"
    load(data).export(folder, format=file_format, tables=["objects", "references", "roots"])
    objects, references, roots = (
        read(folder, each, file_format) for each in ("objects", "references", "roots")
    )
    theirs = NaiveHeap(plain_reader.read(data))

    edges = Counter()
    for obj in theirs.objects.values():
        held = [(each, "strong") for each in obj.references]
        held.append((obj.referent, obj.cls.kind.removesuffix("_reference")))
        edges.update((hex(obj.id), hex(each), strength) for each, strength in held if each in theirs.objects)
    assert Counter((row["holder"], row["target"], row["strength"]) for row in references) == edges

    assert [(row["id"], row["class"], row["class_id"] or "0x0") for row in objects] == [
        (hex(each), obj.cls.name, hex(obj.cls.id)) for each, obj in sorted(theirs.objects.items())
    ]
    listed = {target for _, target, _, _ in theirs.roots if target in theirs.objects}
    own = {int(row["id"], 16) for row in objects if row["space"] == "app"}
    assert listed & own <= {int(row["id"], 16) for row in roots} <= listed


@pytest.mark.parametrize("file_format", FORMATS)
def test_fields_elements_and_retained_sizes(run, tmp_path, file_format):
    dump, folder = Dump(), tmp_path / "out"
    base = dump.define("app.Base", fields={"items": "object"}, statics={"first": None})
    leaf, garbage = dump.new(base), dump.new(base)
    array = dump.array("java.lang.Object", [None, None, leaf])
    base.statics["first"] = holder = dump.new(dump.define("app.Sub", extends=base), items=array)
    dump.root(holder, "jni_global")
    assert run("export", dump.write(tmp_path / "a"), "-o", folder, "--format", file_format).status == 0

    references = {tuple(row.values()) for row in read(folder, "references", file_format)}
    assert references >= {
        (hex(base.id), hex(holder.id), "first", "", "app.Base", "strong"),
        (hex(holder.id), hex(array.id), "items", "", "app.Base", "strong"),
        (hex(array.id), hex(leaf.id), "", "2", "", "strong"),
    }
    objects = {int(row["id"], 16): row for row in read(folder, "objects", file_format)}
    assert [objects[each.id]["dominator"] for each in (holder, leaf, garbage)] == ["root", hex(array.id), ""]
    assert [int(objects[each.id]["retained_bytes"]) for each in (array, garbage)] == [
        array.size + leaf.size,
        0,
    ]
    assert objects[garbage.id]["reachability"] == "unreachable"
    assert (hex(holder.id), "jni_global") in {
        (row["id"], row["kind"]) for row in read(folder, "roots", file_format)
    }

    heap = artdump.load(tmp_path / "a")
    assert {tuple(row) for row in heap.references().astype("string").fillna("").to_numpy()} == references
    assert heap.roots().query("kind == 'jni_global'").id.tolist() == [hex(holder.id)]
    assert {each.stem for each in folder.glob(f"*.{file_format}")} == {
        *heap.analyze(),
        *heap.leaks(),
        *heap.triage(),
        *heap.threads(),
        *heap.duplicates(),
        *heap.bitmaps(),
        *heap.cost(),
        *heap.layout(),
        *heap.replay(caches=None),
        *("packages", "loaders", "reachability"),
        *("classes", "objects", "references", "roots", "owners"),
    }


def test_text_is_exact_in_parquet_and_guarded_in_csv(run, tmp_path):
    guarded = {
        "=1+1": "'=1+1",
        'a,"b"': 'a,"b"',
        "": "",
        "x\0a\n": "x\\x00a\\n",
        "x\0b": "x\\x00b",
        "'=1;'@ C:\\new\\\n": "\\x27=1;\\x27@ C:\\x5cnew\\\\n",
        "'); DROP TABLE strings; --": "'); DROP TABLE strings;' --",
        "é☃" * 500_000: "é☃" * 500_000,
    }
    dump, name = Dump(), "@it's\",\x1b"
    ids = [hex(dump.string(text).id) for text in guarded]
    odd = dump.new(dump.define(name))
    path = dump.write(tmp_path / "a")
    for file_format in FORMATS:
        folder = tmp_path / f"it's [{file_format}]*" / "id=1"
        options = ["--format", file_format, "--values", "--table", "strings", "--table", "objects"]
        assert run("export", path, "-o", folder, *options).status == 0
        found = artdump.Tables(folder).sql("FROM objects LEFT JOIN strings USING (id)").set_index("id")
        assert found.value[ids].tolist() == list(guarded)
        assert found["class"][hex(odd.id)] == name
    assert f"{ids[0]},'=1+1\n" in (folder / "strings.csv").read_text("utf-8")


def test_strings_are_written_only_on_request(run, path, tmp_path):
    folder = tmp_path / "out"
    assert_refused(run("export", path, "-o", folder, "--table", "strings"), 2, "--values")
    assert_refused(run("export", path, "-o", folder, "--table", "nope"), 2, "choose from summary")
    assert not folder.exists()
    run("export", path, "-o", folder, "--format", "csv", "--values")
    (folder / "notes.txt").write_text("mine")
    run("export", path, "-o", folder)
    assert {name for name in contents(folder) if "strings" in name or "parquet" not in name} == {
        MANIFEST,
        "notes.txt",
    }


def test_a_device(run, tmp_path):
    file_format = "csv"
    dumps, folder = tmp_path / "dumps", tmp_path / "out"
    dumps.mkdir()
    process("com.a").write(dumps / "a.hprof")
    for given in ([dumps], [dumps / "a.hprof", "--device"]):
        assert run("export", *given, "-o", folder, "--format", file_format).status == 0
        assert [row["name"] for row in read(folder, "processes", file_format)] == ["com.a"]
    done = run("export", dumps, tmp_path / "absent.hprof", "-o", folder, "--format", file_format)
    assert done.status == 4
    done = run("sql", folder, "SELECT count(*) AS n FROM failures", "--format", "json")
    assert (done.status, done.json["complete"], done.json["tables"]) == (4, False, {"rows": [{"n": 1}]})
    assert_refused(run("export", dumps, "-o", folder, "--values"), 2, "--values does not apply to a device")


def test_a_boot_set_is_one_heap(run, corpus):
    boot = min(
        corpus.rglob("boot.art"), key=lambda each: sum(one.stat().st_size for one in each.parent.iterdir())
    )
    done = run("sql", boot.parent, "SELECT count(*) > 0 AS any FROM refs", "--format", "json")
    assert done.json["tables"] == {"rows": [{"any": True}]}


def test_no_other_file_is_replaced(run, path, tmp_path):
    folder = tmp_path / "out"
    options = ["-o", folder, "--format", "csv", "--table", "roots"]
    run("export", path, *options)
    (folder / "roots.csv").write_bytes(path.read_bytes())
    (folder / "flags.csv").write_text("mine")
    before = contents(folder)
    assert_refused(run("export", folder / "roots.csv", *options), 2, "roots.csv: it has changed")
    assert_refused(run("export", path, *options[:-1], "flags"), 2, "flags.csv: no export wrote this")
    assert_refused(run("export", folder, *options), 2, "an export already")
    assert_refused(run("export", path, "-o", path), 2, "is a file")
    assert_refused(run("export", path, "-o", path / "below"), 2, "cannot export here")
    assert contents(folder) == before


@pytest.mark.parametrize("file_format", FORMATS)
def test_an_interrupted_export_changes_nothing(run, path, tmp_path, monkeypatch, file_format):
    run("export", path, "-o", tmp_path / "old", "--table", "flags")
    before, whole = contents(tmp_path / "old"), graph_tables.root_batches

    def interrupted(view):
        yield from whole(view)
        raise KeyboardInterrupt

    monkeypatch.setattr(graph_tables, "root_batches", interrupted)
    for name in ("old", "new"):
        options = ["--format", file_format, "--table", "spaces", "--table", "roots"]
        assert run("export", path, "-o", tmp_path / name, *options).status == 130
    assert contents(tmp_path / "old") == before
    assert not (tmp_path / "new").exists()


VERSION_1 = {
    "version": 1,
    "format": "csv",
    "complete": True,
    "warnings": [],
    "tables": {"roots": {"rows": 2, "columns": {"id": "VARCHAR", "frame": "BIGINT"}}},
}


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "roots.csv").write_text("id,frame\n0x10,3\n0x18,\n")
    (tmp_path / MANIFEST).write_text(json.dumps(VERSION_1))
    return tmp_path


def test_a_folder_of_version_1_opens(run, stored):
    assert run("sql", stored, "FROM roots", "--format", "json").json["tables"]["rows"] == [
        {"id": "0x10", "frame": 3},
        {"id": "0x18", "frame": None},
    ]
    assert_refused(run("sql", stored, "FROM roots", "-o", stored / "roots.csv"), 2, "this is an input")


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        (MANIFEST, json.dumps(VERSION_1 | {"version": 3}), "Upgrade artdump"),
        (MANIFEST, json.dumps(VERSION_1 | {"format": "parquet"}), "missing"),
        (MANIFEST, json.dumps(VERSION_1).replace("roots", "../roots"), "damaged"),
        (MANIFEST, json.dumps(VERSION_1).replace("BIGINT", "BIGINT'"), "damaged"),
        (MANIFEST, "[", "damaged"),
        ("roots.csv", "id,frame\n0x10,3\n", "2 were exported"),
        ("roots.csv", "id,frame\n0x10,3\n0x1", "damaged"),
    ],
)
def test_a_damaged_folder(run, stored, file, text, words):
    (stored / file).write_text(text)
    assert_refused(run("sql", stored, "FROM roots"), 3, words)
