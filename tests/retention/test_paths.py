"""`path`, `show` and `instances`."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import artdump
from dumpbuilder import Dump, Library
from tests.parsers.hprof.test_real_dumps import find
from tests.support.random_heaps import random_graph


def distances(nodes, roots, cut=()):
    found = {root: 0 for root in roots if (None, root) not in cut}
    for holder in (waiting := list(found)):
        for field in "abc":
            held = nodes[holder][field]
            if held and hex(held.id) not in found and (holder, field) not in cut:
                found[hex(held.id)] = found[holder] + 1
                waiting.append(hex(held.id))
    return found


@settings(max_examples=80)
@given(seed=st.integers(0, 10**6), count=st.integers(2, 9), density=st.floats(0.4, 1))
def test_paths_are_shortest_and_cuts_smallest(load, seed, count, density):
    dump, made = random_graph(seed, count, density)
    nodes = {hex(each.id): each for each in made}
    roots = [hex(root.target.id) for root in dump.roots if root.target in made]
    target = hex(made[-1].id)
    result, reached = load(dump).path(target, all=True), distances(nodes, roots)
    if target not in reached:
        assert (result.paths.reachability[0], len(result.steps), len(result.cuts)) == ("unreachable", 0, 0)
        return
    steps = result.steps
    assert (steps.id.iloc[0] in roots, steps.id.iloc[-1], len(steps) - 1) == (True, target, reached[target])
    for holder, field, held in zip(steps.id, steps.reference, steps.id[1:], strict=False):
        assert hex(nodes[holder][field].id) == held

    cut = {
        (None, row.target) if row.root == "jni_global" else (row.id, row.reference)
        for row in result.cuts.fillna("").itertuples()
    }
    assert target not in distances(nodes, roots, cut)
    references = [(None, root) for root in roots] + [
        (each, field) for each in reached for field in "abc" if nodes[each][field]
    ]
    assert all(
        target in distances(nodes, roots, set(fewer)) for fewer in combinations(references, len(cut) - 1)
    )


def test_a_longer_strong_path_beats_a_weak_one(load, run, tmp_path):
    dump = Dump()
    node = dump.define("app.Node", {"next": "object"})
    target, weakly = dump.new("java.lang.Object"), dump.new("java.lang.Object")
    for each in (target, weakly):
        dump.root(dump.new("java.lang.ref.WeakReference", referent=each))
    head = target
    for _ in range(500):
        head = dump.new(node, next=head)
    dump.root(Library(dump).thread("uploader"), "thread_object", thread=42)
    dump.root(head, "java_frame", thread=42)
    heap = load(dump)
    assert heap.path(target.id, values=True).paths.loc[
        0, ["length", "reachability", "root", "thread"]
    ].tolist() == [
        500,
        "strong",
        "java_frame",
        "uploader",
    ]
    assert heap.path(weakly.id).paths.reachability[0] == "weak"
    out = run("path", dump.write(tmp_path / "app"), hex(target.id), "--values").out
    assert "root: java frame, in thread uploader" in out
    assert "498 more like it" in out


def test_a_classes_instances_are_grouped_by_path(load):
    dump = Dump()
    item = dump.define("app.Item")
    held = Library(dump).hash_map([(f"key{n}", dump.new(item)) for n in range(30)])
    dump.define(
        "app.Store", statics={"sAll": held, "sOne": dump.new(dump.define("app.Special", extends=item))}
    )
    dump.new(item)
    paths = load(dump).path("Item").paths.fillna({"owner": ""})
    assert paths[["owner", "instances", "reachability"]].to_numpy().tolist() == [
        ["Store.sAll → [values]", 30, "strong"],
        ["Store.sOne", 1, "strong"],
        ["", 1, "unreachable"],
    ]


def test_only_the_paths_that_are_shown_are_named_but_all_are_counted(load, run, tmp_path):
    dump = Dump()
    item = dump.define("app.Item")
    dump.define("app.Store", statics={f"sItem{n:02}": dump.new(item) for n in range(60)})
    paths = load(dump).run("path", what="Item", limit=2).paths
    assert paths.owner.dropna().tolist() == ["Store.sItem00", "Store.sItem01"]
    assert paths.instances.sum() == 60
    file = dump.write(tmp_path / "many.hprof")
    assert "The first 5 of 60 paths" in run("path", file, "Item").out
    assert "Store.sItem57" in run("path", file, "Item", "--limit", "58").out
    assert "Store.sItem59" in run("path", file, "Item", "--format", "csv", "--table", "paths").out


def test_each_frame_and_jni_global_is_cut_but_a_repeated_mark_only_once(load):
    dump = Dump()
    target = dump.new(dump.define("app.Target"))
    library = Library(dump)
    for name in ("one", "two"):
        library.thread(name, holding=[target])
    for kind in ("jni_global", "vm_internal") * 3:
        dump.root(target, kind)
    cuts = load(dump).path(target.id, all=True, values=True).cuts
    assert cuts.root.value_counts().loc[lambda counts: counts > 0].to_dict() == {
        "jni_global": 3,
        "java_frame": 2,
        "vm_internal": 1,
    }
    assert sorted(cuts.thread.dropna()) == ["one", "two"]


def test_a_dead_end_says_what_to_try_next(run, tmp_path):
    dump = Dump()
    unused = dump.define("app.Unused")
    dump.root(dump.new("java.lang.ref.SoftReference", referent=dump.new(dump.define("app.Cached"))))
    path = dump.write(tmp_path / "app")
    assert "--retain soft" in run("path", path, "Cach*", "--all").out
    assert f"{unused.id:#x}  app.Unused" in run("path", path, "Unused").out
    (mapping := tmp_path / "mapping.txt").write_text("app.Clear -> app.Unused:\n")
    assert "give --mapping" in run("path", path, "Zzz").err
    assert "give --mapping" not in run("path", path, "Zzz", "--mapping", mapping).err


def test_the_real_leaks_paths(corpus):
    steps = artdump.load(find(corpus, "dialer")).path("0xb100ca00").steps
    assert steps.reference.dropna().tolist() == ["sInstance", "mContext"]
    assert steps.represents[0].endswith(".DefaultVoicemailNotifier")
    assert artdump.load(find(corpus, "leak_service_binder")).path("0xb0fa7cb0").paths.root[0] == "jni_global"


@pytest.mark.parametrize("android", ["dalvik", "5.1", "6", "14", "jvm"])
def test_show_and_instances_read_every_type(load, android):
    dump = Dump(android=android)
    types = {
        "z": "boolean",
        "b": "byte",
        "c": "char",
        "s": "short",
        "i": "int",
        "j": "long",
        "f": "float",
        "d": "double",
        "name": "object",
    }
    given = {"z": 1, "b": -2, "c": 0xE9, "s": -300, "i": -(2**31), "j": 2**63 - 1, "f": 1.5, "d": -0.1}
    base = dump.define("app.Base", {"i": "int"})
    cls = dump.define("app.All", types, {"COUNT": ("long", -7), "sOne": None}, extends=base)
    cls.statics["sOne"] = one = dump.new(cls, name="hé世", **given)
    one["app.Base", "i"] = 9
    numbers = dump.array("short", [1, -1, 3])
    heap = load(dump)

    shown = heap.show(one.id)
    assert shown.fields.name.tolist() == [*sorted(types), "i"]
    values = [
        "-2",
        "'\\xe9'",
        "-0.1",
        "1.5",
        str(-(2**31)),
        str(2**63 - 1),
        hex(one["name"].id),
        "-300",
        "true",
        "9",
    ]
    assert shown.fields.value.tolist() == values
    assert shown.fields.text.dropna().tolist() == ["hé世"]
    assert shown.referrers[["represents", "reference"]].to_numpy().tolist() == [["app.All", "sOne"]]
    assert heap.show(cls.id).fields.set_index("name").value[["COUNT", "sOne"]].tolist() == ["-7", hex(one.id)]
    assert heap.show(numbers.id).fields.value.tolist() == ["1", "-1", "3"]

    row = heap.instances("All").iloc[0]
    assert {name: row["All.i" if name == "i" else name] for name in given} == given
    assert (row["Base.i"], row["name"]) == (9, hex(one["name"].id))
    assert heap.instances("app.All", values=True)["name"][0] == "hé世"


def test_values_in_real_dumps(corpus):
    cars = artdump.load(find(corpus, "pyhprof-example-java"))
    assert "Fånark" in cars.instances("java.lang.String", values=True).text.tolist()
    assert artdump.load(find(corpus, "ahat-RI")).show("0x500001a8").object.text.isna().all()

    heap = artdump.load(find(corpus, "art16"), mapping=corpus / "hprof/android/art16.map")
    stuff = heap.instances("DumpedStuff", values=True).iloc[0]
    assert (stuff.basicString, stuff.nonAscii) == ("hello, world", "Sigma (Ʃ) is not ASCII")
    assert heap.show(stuff.bigArray, limit=3).object.length[0] == 1_000_000
    stack = heap.show(stuff.objectAllocatedAtKnownSubSite).stack
    assert stack.method.tolist()[:2] == ["allocateObjectAtKnownSubSite", "allocateObjectAtKnownSite"]
    assert stack["class"][0] == "DumpedStuff"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "0x8"], "no object has the id 0x8"),
        (["show", "Nothing"], "no class is named"),
        (["path", "app.Nod"], "Did you mean app.Node?"),
    ],
)
def test_what_is_not_there_gets_one_line(run, tmp_path, arguments, cause):
    path = random_graph(0, 3, 1)[0].write(tmp_path / "app")
    done = run(arguments[0], path, *arguments[1:])
    assert (done.status, len(done.err.splitlines())) == (2, 1)
    assert cause in done.err


@pytest.mark.parametrize("format_name", ["text", "json", "csv", "markdown"])
@pytest.mark.parametrize("limit", [[], ["--limit", "0"]])
def test_every_command_in_every_format(run, tmp_path, format_name, limit):
    dump, nodes = random_graph(1, 9, 1)
    path, node = dump.write(tmp_path / "app"), hex(nodes[0].id)
    commands = [
        ["objects"],
        ["owners"],
        ["classes", "--retained", "--by", "loader"],
        ["path", "Node", "--all"],
        ["path", "WeakReference"],
        ["show", node],
        ["diff", path],
    ]
    for command, *rest in commands:
        done = run(command, path, *rest, "--format", format_name, *limit)
        assert (done.status, done.err) == (0, "")
        assert done.out.strip()
