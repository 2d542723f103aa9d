"""From an OutOfMemoryError to its cause, in real JVMs' dumps."""

import shutil
import subprocess
from pathlib import Path

import pytest

import artdump
from tests.support.every_command import in_a_project, page_words, saved  # noqa: F401
from tests.support.framework import App

SOURCES = Path(__file__).with_name("oom")
BUGS = [
    "UPLOADS",
    "RETRIES",
    "SESSIONS",
    "LISTENERS",
    "LOG",
    "CACHE",
    "threadLocals",
    "HISTORY",
    "parseFeed",
    "buildIndex",
    "target",
    "TIMER",
    "finalizer",
    "readAll",
]
needs_a_jdk = pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")


@pytest.fixture
def case(cases):
    return lambda name: next(cases.glob(f"*/{name}.hprof.xz"))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-d", folder, *SOURCES.glob("*.java")], check=True)
    return folder


@pytest.mark.parametrize(
    ("name", "words"),
    [
        (
            "jvm-oom-queue",
            [
                "49,682 tasks are queued in Oom.UPLOADS, each with an Oom$Row",
                "2 of its 2 workers",
                "Thread.sleep",
            ],
        ),
        ("jvm-oom-stack", ["53,369 Oom$Row are in an ArrayList in a local variable of Oom.parseFeed"]),
        ("jvm-javac", ["a JavacTaskImpl in a local variable of Jc.main"]),
        ("jvm-loader-leak", ["5.0 MiB", "Host.described pins 5 classes"]),
    ],
)
def test_the_first_screen_names_the_cause(run, case, name, words):
    done = run("triage", case(name))
    first = " ".join(done.out.split("\n\n")[1].split())
    assert (done.status, [each for each in words if each not in first]) == (0, [])
    assert done.out.count("\n") <= 32


def test_show_tells_what_a_static_owns_beside_what_it_retains(load):
    app = App()
    app.hold(app.library.array_list([shared := app.dump.array("byte", 100_000)]), "app.Log", "LINES")
    app.dump.root(shared, "java_frame")
    shown = load(app.dump).show("Log.LINES").object.iloc[0]
    assert shown.retained_bytes < 100 < 100_000 < shown.owned_bytes


def test_the_thread_that_threw_and_its_frames(case):
    heap = artdump.load(case("jvm-oom-stack"))
    result = heap.threads(values=True)
    first, frames = result.threads.iloc[0], result.frames
    assert (first.thread, first.threw, result.threads.threw.sum()) == ("feed-sync", True, 1)
    frame = frames.loc[frames.retained_bytes.idxmax()]
    assert (frame.method, frame.file, frame.thread_id) == ("com.shop.Oom.parseFeed", "Oom.java", first.id)
    assert frame.retained_bytes >= heap.objects(frame.local).retained_bytes[0] > 45 << 20
    assert "feed-sync" not in set(heap.threads().threads.thread)


def test_on_art_the_error_is_a_local_of_the_thread_that_threw(load):
    app = App()
    for serial in (1, 2):
        app.dump.root(app.library.thread("worker"), "thread_object", thread=serial)
    app.dump.root(app.new("java.lang.OutOfMemoryError"), "java_frame", thread=2)
    assert load(app.dump).threads().threads.query("threw").thread_serial.tolist() == [2]


@pytest.mark.parametrize("name", ["jvm-oom-queue", "jvm-oom-stack", "jvm-javac", "jvm-step-3"])
def test_each_printed_path_can_be_pasted(run, case, name):
    heap = artdump.load(case(name))
    for owner in heap.owners().head(12).query("not path.str.startswith('(class objects)')").itertuples():
        assert owner.id in set(heap.objects(owner.path).id), owner.path
    assert heap.show(heap.owners().path[0]).object.id.notna().all()
    assert len(heap.path(heap.owners().path[0].replace("→", "\n  ->") + ": 12 Row").paths) > 0


def test_a_leaks_suspect_can_be_pasted(load):
    app = App()
    activity = app.activity(True)
    app.hold(app.library.array_list([None, app.new("app.Main$1", **{"this$0": activity})]))
    heap = load(app.dump)
    assert heap.show(heap.leaks().causes.suspect[0]).object.id[0] == hex(activity.id)
    with pytest.raises(artdump.UsageError, match="names no path"):
        heap.show("Holder1.sHeld → nothing")


def test_a_chain_is_one_row_and_can_be_opened(case):
    heap = artdump.load(case("jvm-oom-queue"))
    nodes = heap.objects(limit=15).query("`class`.str.endswith('LinkedBlockingQueue$Node')")
    assert len(nodes) == 1
    assert nodes.chain.item() >= 49_682
    assert (
        heap.objects(under=nodes.id.item())["class"].value_counts()["java.util.concurrent.FutureTask"]
        >= 49_681
    )


def test_instances_have_the_columns_of_the_class_that_has_any(run, case):
    heap = artdump.load(case("jvm-two-events"))
    expected = heap.instances("com.shop.Event", values=True)
    assert list(heap.instances("Event")) == list(expected)
    query = "SELECT * FROM instances('com.shop.Event') -- not instances('Nothing')"
    found = heap.sql(query, values=True)
    assert (list(found), len(found)) == (list(expected), len(expected))
    numbers = [each for each in expected.columns[4:-2] if expected[each].dtype.kind == "i"]
    assert found[numbers].to_numpy().tolist() == expected[numbers].to_numpy().tolist()
    assert heap.sql(query)[numbers].isna().all(axis=None)


def test_a_series(run, cases):
    files = sorted((cases / "series").glob("jvm-step-*"))
    result = artdump.diff(files)
    assert result.dumps.file.str.extract(r"step-(\d+)")[0].astype(int).tolist() == [1, 2, 3, 4, 5, 6, 10]
    owners = result.owners
    for name in ("App.SESSIONS", "App.LOG", "App.LISTENERS", "App.DIRECT", "(thread) Thread", "App.LRU"):
        own = owners[owners.path.str.startswith(name)].iloc[0]
        assert own.trend == ("levelled" if name == "App.LRU" else "growing"), name
    direct = result.series[result.series.path == owners.path[0]]
    assert direct.native_bytes.tolist() == [each << 22 for each in (1, 2, 3, 4, 5, 6, 10)]
    assert run("report", *files, "-o", "page.html").status == 0
    assert "Over the 7 dumps" in page_words("page.html")


@needs_a_jdk
def test_each_bug_of_the_field_is_one_cluster(run, compiled):
    Path("field").mkdir()
    for bug in BUGS:
        for size in (300, 2000):
            options = [
                "-Xmx12m",
                "-XX:+HeapDumpOnOutOfMemoryError",
                f"-XX:HeapDumpPath=field/{bug}-{size}.hprof",
            ]
            subprocess.run(
                ["java", *options, "-cp", compiled, "shop.Bugs", bug, str(size)],
                capture_output=True,
                check=False,
            )
    Path("field/bad.hprof").write_text("no dump")
    done = run("triage", "field", "--format", "json")
    clusters, members = (done.json["tables"][name] for name in ("clusters", "members"))
    assert (done.status, [each["dumps"] for each in clusters]) == (4, [2] * len(BUGS))
    for member in members:
        assert Path(member["file"]).name.partition("-")[0] in clusters[member["cluster"] - 1]["subject"]
    assert "bad.hprof" in run("triage", "field").out


def test_dumps_cluster_by_their_leaks_each_under_its_own_builds_mapping():
    for build, (holder, field) in enumerate([("a", "b"), ("c", "d")]):
        app = App()
        app.hold(app.activity(True), holder, field)
        saved(app.dump, f"{build}.hprof")
        Path(f"{build}.txt").write_text(f"app.Tracker -> {holder}:\n    java.lang.Object sLast -> {field}\n")
    clusters = artdump.triage(["0.hprof", "1.hprof"], mapping=["0.txt", "1.txt"]).clusters
    assert clusters.query("kind == 'leak'")[["subject", "dumps"]].to_numpy().tolist() == [
        ["app.MainActivity, held by Tracker.sLast", 2]
    ]


@pytest.fixture(scope="module")
def values(compiled):
    subprocess.run(["java", "-cp", compiled, "shop.Values", compiled / "values.hprof"], check=True)
    return artdump.load(compiled / "values.hprof")


@needs_a_jdk
@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("LINKED", "b2 c3 a1"),
        ("PAIRS", "a1 b2 c3"),
        ("SKIPPING", "a1 b2 c3"),
        ("BAG", "1 2 3"),
        ("CACHE", "a1 b2 c3"),
        ("BY_SIZE", "S1 L3"),
        ("SIZES", "S L"),
        ("KEYS", "a b c"),
        ("WITH_NULL", "1 - 3"),
        ("NODES", "- - -"),
        ("RANGE", ""),
    ],
)
def test_entries_come_in_a_collections_own_order_or_not_at_all(values, name, entries):
    shown = values.show(f"Values.{name}")
    assert " ".join(shown.entries.key_text.fillna("") + shown.entries.text.fillna("-")) == entries
    assert shown.object["size"].dropna().tolist() == [len(entries.split())] * bool(entries)


@needs_a_jdk
def test_cached_boxes_spell_nothing_after_redaction(values):
    values.redact("redacted.hprof")
    redacted = artdump.load("redacted.hprof")
    assert redacted.show("Values.SPELT").fields.value.nunique() == 1
    before, after = (each.show("Values.DIGITS").entries.value.tolist() for each in (values, redacted))
    assert (before != after, len(set(after))) == (True, 8)


@needs_a_jdk
def test_a_field_is_private_whatever_its_name(values):
    query = "SELECT address, length FROM instances('Values$Card')"
    assert values.sql(query).isna().all(axis=None)
    assert values.sql(query, values=True).to_numpy().tolist() == [[4111111111111111, 16]]


@needs_a_jdk
def test_the_jdks_collections_and_values(values):
    heap = values
    for kind in ("LISTS", "SETS", "MAPS", "OF_ONE"):
        for field in heap.show(f"Values.{kind}").fields.to_dict("records"):
            shown = heap.show(field["value"])
            entries = [
                f"{key}{text}"
                for key, text in zip(shown.entries.key_text.fillna(""), shown.entries.text, strict=True)
            ]
            expected = (
                ["a1", "b2", "c3"]
                if "Map" in field["class"] or "Hashtable" in field["class"]
                else ["1", "2", "3"]
            )
            expected = expected[: 1 if kind == "OF_ONE" else 3]
            assert (entries if kind == "LISTS" else sorted(entries)) == expected, field["class"]
            assert {shown.object["size"][0], field["size"] or len(expected)} == {len(expected)}, field[
                "class"
            ]
    assert heap.show("Values.OTHERS").fields.text.tolist() == [
        "2.5",
        "'c'",
        "true",
        "OPEN",
        "ab\u0416",
        "01 ff",
        "cd",
    ]


def test_androids_and_kotlins_collections(load):
    app = App()
    deleted, array = app.new("java.lang.Object"), app.dump.array
    app.dump.define(
        "android.util.SparseArray",
        {"mKeys": "object", "mValues": "object", "mSize": "long"},
        {"DELETED": deleted},
    )
    values = array("java.lang.Object", ["x", deleted, "y", None])
    held = {
        "sparse": app.new(
            "android.util.SparseArray", mKeys=array("int", [4, 5, 6, 0]), mValues=values, mSize=3
        ),
        "paired": app.new(
            "android.util.ArrayMap",
            mArray=array("java.lang.Object", ["4", "x", "6", "y", None, None]),
            mSize=2,
        ),
        "scatter": app.new(
            "androidx.collection.ScatterMap",
            keys=array("java.lang.Object", ["4", "stale", "6"]),
            values=array("java.lang.Object", ["x", "stale", "y"]),
            metadata=array("long", [0x7FFFFFFFFF01FE01]),
        ),
        "built": app.new(
            "kotlin.collections.builders.MapBuilder",
            keysArray=array("java.lang.Object", ["4", None, "6"]),
            valuesArray=array("java.lang.Object", ["x", None, "y"]),
            length=3,
        ),
    }
    app.dump.define("app.All", statics=held)
    heap = load(app.dump)
    for name in held:
        entries = heap.show(f"All.{name}").entries
        assert (entries.key_text.fillna(entries.key) + entries.text).tolist() == ["4x", "6y"], name
