"""Queries, and the manual's examples against what the sample was built to hold."""

import io
import re

import pytest

import artdump
from artdump.retention import view
from dumpbuilder import Dump
from dumpbuilder.perfetto import to_trace
from tests.store.test_export import assert_refused, contents
from tests.support import ROOT, SAMPLE
from tests.support.framework import App

EXAMPLES = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    dump = Dump()
    node = dump.define("app.Node", fields={"next": "object"})
    dump.root(dump.new(node, next=dump.new(node, next=dump.new(node))))
    dump.string("=\x1b[2J")
    return dump.write(tmp_path_factory.mktemp("sql") / "app.hprof")


@pytest.mark.parametrize("through", ["heap", "parquet"])
def test_the_manuals_examples(tmp_path, through):
    heap = artdump.Tables(artdump.load(SAMPLE), values=True)
    device = artdump.Tables(artdump.analyze_device(SAMPLE, workers=1))
    if through != "heap":
        heap.export(tmp_path / "heap", format=through)
        device.export(tmp_path / "device", format=through)
        heap, device = artdump.Tables(tmp_path / "heap"), artdump.Tables(tmp_path / "device")
    garbage, bitmaps, statics, stacks, strings = map(heap.sql, EXAMPLES[:-1])
    assert garbage.set_index("class").objects["java.util.ArrayList"] == 40
    assert bitmaps.set_index("field").native_bytes["value"] == 12 * 1080 * 720 * 4
    assert (statics.declaring_class[0].rpartition(".")[2], statics.field[0]) == ("ImageCache", "sInstance")
    assert stacks.retained_bytes[0] // 1024 == 64
    # One of three greetings, drawn at random for 900 postcards.
    assert strings.copies[strings.value.str.startswith("The weather")].between(200, 400).tolist() == [True]
    assert device.sql(EXAMPLES[-1]).classes.tolist() == [331]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) AS n FROM refs WHERE field = 'next'",
        """SELECT sum(1) AS n FROM main."References" JOIN refs r USING (holder) WHERE r.field = 'next';""",
        "-- é\nWITH objects AS (SELECT 2 AS n) FROM objects; -- done\n",
        "SELECT 2 AS n, FROM summary WHERE objects > 0 -- a column, not the table",
    ],
)
def test_only_the_tables_in_use_are_computed(run, path, monkeypatch, query):
    monkeypatch.delattr(view, "find_dominators")
    assert run("sql", path, "--format", "csv", "--", query).out == "n\n2\n"


def test_a_query_from_a_file_or_standard_input(run, path, tmp_path, monkeypatch):
    query = tmp_path / "query.sql"
    query.write_text("SELECT instances FROM classes WHERE name = 'app.Node'", "utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(query.read_bytes())))
    for given in (["--file", query], ["-"]):
        assert run("sql", path, *given).out.split() == ["instances", "3"]
    assert_refused(run("sql", path, "--file", query, "-o", query), 2, "this is an input")
    assert_refused(run("sql", path, "--file", tmp_path / "absent"), 2, "cannot read the query")


def test_without_a_query_the_tables_are_listed(run, path):
    assert re.search(r"^roots +id, kind, thread_serial, frame$", run("sql", path).out, re.MULTILINE)
    listed = run("sql", path, "--format", "json").json["tables"]["columns"]
    assert {"table": "objects", "column": "retained_bytes", "type": "BIGINT"} in listed
    assert "leaks" in run("sql", path, "SHOW TABLES").out


def test_any_result_fits_every_format(run, path):
    query = """SELECT 1 AS a, 2 AS a, [1, 2] AS l, 0.5 AS flags, NULL::INT AS n, (2**60)::HUGEINT + 1 AS h
        FROM range(30)"""
    rows = run("sql", path, query, "--format", "json").json["tables"]["rows"]
    assert rows == 30 * [{"a": 1, "a_1": 2, "l": "[1, 2]", "flags": 0.5, "n": None, "h": 2**60 + 1}]
    assert "There are more rows" in run("sql", path, query).out
    assert run("sql", path, query, "--format", "csv", "--limit", 2).out.count("\n") == 3


@pytest.mark.parametrize(
    ("format_name", "shown"), [("text", "=\\x1b"), ("csv", "'=\\x1b"), ("markdown", "x1b")]
)
def test_headings_made_of_a_dumps_text_are_guarded(run, path, format_name, shown):
    out = run("sql", path, "PIVOT strings ON value", "--values", "--format", format_name).out
    assert shown in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELEC 1", 'near "SELEC"'),
        ("SELECT nope FROM flags", '"nope" not found'),
        ("FROM nope", "there is no table 'nope'; choose from summary"),
        ("FROM references", "write refs"),
        ("FROM strings", "--values"),
        ("SELECT 'a'::INT", "Could not convert"),
        ("", "one statement"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("SET enable_external_access = true", "only reads"),
        ("SELECT '\udcff'", "not UTF-8"),
    ],
)
def test_a_faulty_query_gets_one_line(run, path, query, words):
    assert_refused(run("sql", path, query), 2, words)


def test_a_query_reaches_no_file_and_no_extension(run, path, tmp_path):
    artdump.load(path).export(tmp_path, format="csv", tables="roots")
    before = contents(tmp_path)
    assert_refused(run("sql", tmp_path, f"FROM read_blob('{path}')"), 2, "no file or address")
    copy = f"COPY\xa0(PIVOT roots ON kind) TO '{tmp_path / 'roots.csv'}'"
    assert_refused(run("sql", tmp_path, copy), 2, "only reads")
    assert contents(tmp_path) == before
    for setting in ("autoinstall_known_extensions", "autoload_known_extensions", "enable_external_access"):
        assert artdump.Tables(tmp_path).sql(f"SELECT current_setting('{setting}') AS s").s.tolist() == [False]


def test_the_tables_of_the_analyses(run):
    done = run("sql", SAMPLE, "select count(*) from leaks", "--format", "csv")
    # The sample was built with a destroyed activity and its view, and 31 bitmaps.
    assert (done.status, done.out.split()[1]) == (0, "2")
    heap = artdump.load(SAMPLE)
    assert heap.sql("SELECT count(*) AS n FROM bitmaps JOIN objects USING (id)").n[0] == 31
    assert heap.sql("SELECT count(value) AS n FROM duplicates").n[0] == 0
    assert heap.sql("SELECT count(value) AS n FROM duplicates", values=True).n[0] > 0
    assert {"refs", "leaks", "timing"} <= set(heap.sql("SHOW TABLES").name)


def test_what_one_table_cannot_tell_makes_only_its_own_queries_partial(run, tmp_path):
    app = App()
    app.hold(app.activity(True))
    (tmp_path / "trace").write_bytes(to_trace(app.dump))
    exported = run("export", tmp_path / "trace", "-o", tmp_path / "tables")
    assert (exported.status, "cannot tell by the rules for activity" in exported.err) == (0, True)
    for origin in (tmp_path / "trace", tmp_path / "tables"):
        leaks, objects = (run("sql", origin, f"SELECT count(*) FROM {each}") for each in ("leaks", "objects"))
        assert (leaks.status, leaks.out[:7], "cannot tell" in leaks.err) == (4, "PARTIAL", True)
        assert (objects.status, "cannot tell" in objects.err) == (0, False)
