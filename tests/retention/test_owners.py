"""`owners` and `diff`: the field paths that hold a heap, and how they change."""

import json
import pickle
import random
from itertools import pairwise

import pytest

import artdump
from dumpbuilder import Dump, Library
from tests.parsers.hprof.test_real_dumps import find


@pytest.fixture
def dump():
    dump = Dump()
    dump.define("android.graphics.Bitmap", {"mBuffer": "object"}, {"dumpData": None}, space="image")
    return dump


def bitmap(dump, size=10_000):
    return dump.new("android.graphics.Bitmap", mBuffer=dump.array("byte", size - 16 - 12))


def static(dump, name, **values):
    return dump.define(name, statics=values)


def top(heap, rows=1):
    return heap.owners().head(rows)[["path", "instances", "class", "retained_bytes"]].to_numpy().tolist()


def test_a_cache_is_named_by_the_apps_own_fields(load, dump):
    first = len(dump.objects)
    entries = Library(dump).hash_map([(dump.new("java.lang.Object"), bitmap(dump)) for _ in range(40)])
    size = sum(each.size for each in dump.objects[first:] if each.cls.name != "java.lang.Class")
    static(
        dump,
        "app.ImageCache",
        sInstance=dump.new(dump.define("app.Cache", {"entries": "object"}), entries=entries),
    )
    assert top(load(dump)) == [
        ["ImageCache.sInstance → entries → [values]", 40, "android.graphics.Bitmap", size]
    ]


def test_a_chain_and_a_tree_are_one_row_each(load, dump):
    message = dump.define("app.Message", {"next": "object", "previous": "object"})
    chain = [dump.new(message) for _ in range(2000)]
    for one, other in pairwise(chain):
        one["next"], other["previous"] = other, one
    view = dump.define("app.View", {"children": "object", "parent": "object"})

    def tree(depth, parent=None):
        made = dump.new(view, parent=parent)
        made["children"] = dump.array(view, [tree(depth - 1, made) for _ in range(3 * (depth > 0))])
        return made

    static(dump, "app.Holder", queue=chain[0], root=tree(5))
    queue, views = top(load(dump), 2)
    assert queue == ["Holder.queue", 2000, "app.Message", 2000 * 16]
    assert views[0].startswith("Holder.root")
    assert views[3] == pytest.approx(364 * 16 + 121 * 24 + 243 * 16, abs=16)


def test_a_linked_map_is_not_shared_with_itself(load, dump):
    node = dump.define("java.util.LinkedHashMap$Entry", dict.fromkeys(["before", "after", "value"], "object"))
    nodes = [dump.new(node, value=bitmap(dump)) for _ in range(9)]
    for one, other in pairwise(nodes):
        one["after"], other["before"] = other, one
    linked = dump.define("java.util.LinkedHashMap", dict.fromkeys(["head", "tail", "table"], "object"))
    static(
        dump, "app.Lru", map=dump.new(linked, head=nodes[0], tail=nodes[-1], table=dump.array(node, nodes))
    )
    assert top(load(dump)) == [["Lru.map → [values]", 9, "android.graphics.Bitmap", 9 * 10_024 + 24 + 48]]


def test_what_two_owners_hold_is_shared_and_names_both(load, dump):
    common = [bitmap(dump) for _ in range(6)]
    static(dump, "app.Gallery", sShown=Library(dump).array_list([*common, bitmap(dump, 30_000)]))
    static(dump, "app.Uploader", sPending=dump.array("java.lang.Object", common))
    owners = load(dump).owners()
    assert owners.path[0] == "Bitmap shared by Gallery.sShown → [], Uploader.sPending → []"
    assert owners.loc[0, ["instances", "retained_bytes", "shared_by"]].tolist() == [
        6,
        60_000,
        "Gallery.sShown → []; Uploader.sPending → []",
    ]
    assert owners.loc[1, ["path", "instances"]].tolist() == ["Gallery.sShown → []", 1]


def test_a_back_pointer_shares_its_target(load, dump):
    screen = dump.new(
        dump.define("app.Screen", {"view": "object", "photo": "object"}), photo=bitmap(dump, 90_000)
    )
    screen["view"] = view = dump.new(dump.define("app.View", {"context": "object"}), context=screen)
    static(dump, "app.A", sScreen=screen)
    assert top(load(dump))[0][0] == "A.sScreen → photo"
    static(dump, "app.B", sView=view)
    assert top(load(dump))[0][0] == "(Screen shared by A.sScreen, B.sView) → photo"


def holder(dump, name, **values):
    return dump.new(dump.classes.get(name) or dump.define(name, dict.fromkeys(values, "object")), **values)


def test_a_rows_steps_travel_with_the_table(load, dump):
    screen = holder(dump, "app.Screen", **{"a → (b": bitmap(dump, 90_000)})
    static(dump, "app.A", sScreens=dump.array("java.lang.Object", [screen]))
    dump.root(holder(dump, "app.Stub", screen=screen), "jni_global")
    table = pickle.loads(pickle.dumps(load(dump).owners().head(1)))
    assert json.loads(table.steps[0]) == [
        {
            "link": "shared",
            "name": "Screen",
            "text": "(Screen shared by (JNI global) Stub → screen, A.sScreens → [])",
        },
        {"link": "field", "name": "a → (b"},
    ]


def test_a_librarys_field_twice_on_a_path_is_no_recursion(load, dump):
    cache = holder(dump, "kotlin.Lazy", _value=holder(dump, "app.Cache", photo=bitmap(dump)))
    static(dump, "app.G", repo=holder(dump, "kotlin.Lazy", _value=holder(dump, "app.Repo", cache=cache)))
    assert top(load(dump))[0][0] == "G.repo → _value → cache → _value → photo"


@pytest.mark.parametrize(("value_size", "rows"), [(32, ["[keys]"]), (8000, ["[keys]", "[values]"])])
def test_heavy_keys_are_not_blamed_on_the_values(load, dump, value_size, rows):
    pairs = [(bitmap(dump), bitmap(dump, value_size)) for _ in range(10)]
    static(dump, "app.Q", map=Library(dump).hash_map(pairs))
    found = [row for row in top(load(dump), 9) if row[0].startswith("Q.map")]
    assert [row[0] for row in found] == [f"Q.map → {each}" for each in rows]
    assert all(row[3] == 10 * value_size for row in found[1:])


@pytest.mark.parametrize("count", [1, 3, 4, 20])
def test_the_field_that_holds_most_of_a_collection_takes_its_row(load, dump, count):
    screens = [holder(dump, "app.Screen", photo=bitmap(dump)) for _ in range(count)]
    static(dump, "app.Registry", all=(array := dump.array("java.lang.Object", screens)))
    assert [row for row in top(load(dump), 9) if row[0].startswith("Registry")] == [
        ["Registry.all → [] → photo", count, "android.graphics.Bitmap", array.size + count * (16 + 10_000)]
    ]


def test_what_lambdas_captured_is_named(load, dump):
    activities = [holder(dump, "app.MainActivity", photo=bitmap(dump)) for _ in range(8)]
    listeners = [holder(dump, "app.Sync$$ExternalSyntheticLambda0", **{"f$0": each}) for each in activities]
    static(dump, "app.Sync", listeners=Library(dump).array_list(listeners))
    assert top(load(dump))[0][:3] == ["Sync.listeners → [] → f$0", 8, "app.MainActivity"]


def test_singletons_in_one_map_have_a_row_each(load, dump):
    sizes = [90_000, 30_000, 32, 32, 32, 32]
    services = [
        holder(dump, f"app.Service{n}", **{f"f{n}": bitmap(dump, size)}) for n, size in enumerate(sizes)
    ]
    static(dump, "app.Locator", all=dump.array("java.lang.Object", services))
    assert [(row[0], row[3]) for row in top(load(dump), 2)] == [
        ("Locator.all → [] → f0", 90_000),
        ("Locator.all → [] → f1", 30_000),
    ]


def test_one_singleton_is_not_blamed_for_the_others(load, dump):
    services = [holder(dump, "app.Big", photo=bitmap(dump, 90_000)), *(bitmap(dump, 4000) for _ in range(5))]
    static(dump, "app.Locator", all=dump.array("java.lang.Object", services))
    assert top(load(dump)) == [["Locator.all → [] → photo", 1, "android.graphics.Bitmap", 90_000]]


def test_a_shared_structure_is_named_by_the_ways_into_it(load, dump):
    activity = holder(dump, "app.Main", decor=None, hero=None)
    activity["decor"] = decor = holder(dump, "android.view.Group", context=activity, children=None)
    views = [
        holder(dump, "android.view.View", context=activity, parent=decor, image=bitmap(dump))
        for _ in range(5)
    ]
    decor["children"], activity["hero"] = dump.array("java.lang.Object", views), views[0]
    static(dump, "app.Leak", activity=activity)
    static(dump, "android.view.Windows", roots=dump.array("java.lang.Object", [decor]))
    sharers = load(dump).owners().shared_by.dropna()
    assert {frozenset(each.split("; ")) for each in sharers} == {
        frozenset(["Leak.activity", "Windows.roots → []"])
    }


def test_strings_that_very_many_paths_share_blame_none(load, dump):
    texts = [dump.string(str(number) * 5000) for number in range(6)]
    static(dump, "app.Many", **{f"s{n}": dump.array("java.lang.Object", texts) for n in range(30)})
    assert top(load(dump))[0][:2] == ["String shared by 30 paths", 6]


def test_statics_that_read_alike_get_their_packages(load, dump):
    static(dump, "app.a.Cache", all=bitmap(dump, 90_000), own=bitmap(dump, 50_000))
    static(dump, "app.b.Cache", all=bitmap(dump, 70_000))
    assert [row[0] for row in top(load(dump), 3)] == ["app.a.Cache.all", "app.b.Cache.all", "Cache.own"]


def test_a_local_variable_owns_only_what_no_field_holds(load, dump):
    kept, buffer = bitmap(dump, 90_000), bitmap(dump, 70_000)
    static(dump, "app.App", photo=kept)
    weakly = bitmap(dump, 50_000)
    static(dump, "app.Weak", photo=dump.new("java.lang.ref.WeakReference", referent=weakly))
    task = holder(dump, "app.Task", job=holder(dump, "app.Job", buffer=buffer))
    Library(dump).thread("worker", holding=[kept, buffer, weakly, task])
    heap = load(dump)
    assert [(row[0], row[3]) for row in top(heap, 3)] == [
        ("App.photo", 90_000),
        ("(local variable) Task → job → buffer", 70_000),
        ("(local variable) Bitmap", 50_000),
    ]
    held = heap.reachability().set_index("reachability").bytes[["strong", "soft"]].sum()
    assert heap.owners().retained_bytes.sum() == held


def test_pictures_that_exist_for_the_dump_own_nothing(load, dump):
    mine, extra = dump.array("byte", 50_000), dump.array("byte", 90_000)
    data = dump.define("android.graphics.Bitmap$DumpData", {"buffers": "object"})
    dump.classes["android.graphics.Bitmap"].statics["dumpData"] = dump.new(
        data, buffers=dump.array("byte[]", [mine, extra])
    )
    static(dump, "app.Store", sPicture=mine)
    heap = load(dump)
    assert top(heap) == [["Store.sPicture", 1, "byte[]", mine.size]]
    assert not heap.owners().path.str.contains("dumpData").any()


def test_the_real_pair_grew_in_its_two_known_fields(corpus, run):
    paths = [find(corpus, name) for name in ("art16-base", "art16")]
    done = run("diff", *paths, "--mapping", corpus / "hprof/android/art16.map", "--format", "json")
    assert (done.status, done.err) == (0, "")
    tables = done.json["tables"]
    assert [(row["path"], row["bytes_delta"]) for row in tables["owners"][:2]] == [
        ("Main.stuff → bigArray", 600_000),
        ("Main.stuff → stackSmasherAdded", 10_000 * 16),
    ]
    classes = {row["name"]: row["instances_delta"] for row in tables["classes"]}
    assert (classes["DumpedStuff$AddedObject"], classes["DumpedStuff$RemovedObject"]) == (1, -1)
    grown = tables["dumps"][1]["bytes"] - tables["dumps"][0]["bytes"]
    assert (
        sum(row["bytes_delta"] for row in tables["owners"])
        == sum(row["bytes_delta"] for row in tables["classes"])
        == grown
    )


def app(listeners, scratch, lambda_number):
    dump = Dump()
    dump.array("byte", 64 * lambda_number)  # Garbage, which also moves every address.
    listener = dump.define(f"app.Main$$ExternalSyntheticLambda{lambda_number}", {"f$0": "object"})
    held = [dump.new(listener, **{"f$0": dump.array("byte", 1012)}) for _ in range(listeners)]
    static(dump, "app.Bus", sListeners=Library(dump).array_list(held), sScratch=dump.array("byte", scratch))
    return dump


def test_a_series_puts_what_grows_every_time_first(load, run, tmp_path):
    dumps = [app(5, 100, 1), app(6, 90_000, 2), app(8, 50_000, 3)]
    result = artdump.diff(map(load, dumps))
    assert result.owners[["path", "instances_delta", "grew_every_time"]].to_numpy().tolist() == [
        ["Bus.sListeners → []", 3, True],
        ["Bus.sScratch", 0, False],
    ]
    assert result.classes.set_index("name").instances_delta["app.Main$$Lambda"] == 3
    assert result.dumps.garbage_objects.tolist() == [1, 1, 1]
    paths = [dump.write(tmp_path / f"run{number}") for number, dump in enumerate(dumps)]
    assert "1 owner kept growing" in " ".join(run("diff", *paths).out.split())


def test_a_dump_does_not_differ_from_itself(run, tmp_path):
    paths = [app(5, 100, number).write(tmp_path / f"run{number}") for number in (1, 2)]
    result = artdump.diff(paths)
    assert result.owners.empty
    assert result.classes.empty
    assert "stayed at" in run("diff", *paths).out
    assert run("diff", paths[0]).status == 2


def growth(load, make):
    return artdump.diff([load(make(0)), load(make(1))]).owners[["path", "bytes_delta"]].to_numpy().tolist()


def test_shared_arrays_are_matched_though_they_gain_a_sharer(load):
    def make(later):
        dump = Dump()
        one, other = dump.array("byte", 90_004 + 800 * later), dump.array("byte", 50_004)
        static(dump, "app.M", a=one if later else None, b=one, c=one, x=other, y=other)
        return dump

    assert growth(load, make) == [["byte[] shared by M.a, M.b, M.c", 800]]


def test_the_one_field_that_grew_in_many_objects_is_named(load):
    def make(later):
        dump = Dump()
        sessions = [
            holder(
                dump, "app.Session", log=dump.array("byte", 4 + 800 * later), icon=dump.array("byte", 9000)
            )
            for _ in range(4)
        ]
        static(dump, "app.Registry", all=Library(dump).array_list(sessions))
        return dump

    assert growth(load, make) == [["Registry.all → [] → log", 4 * 800]]


@pytest.mark.parametrize("seed", range(8))
def test_reversing_a_list_changes_nothing(load, seed):
    def make(later):
        dump, choose = Dump(), random.Random(seed).choice
        classes = [dump.define(f"app.C{n}", {"p": "object", "q": "object"}) for n in range(4)]
        nodes = [dump.new(choose(classes)) for _ in range(30)]
        arrays = [dump.array("byte", 5000) for _ in range(10)]
        for node in nodes:
            node["p"], node["q"] = choose(nodes + arrays), choose(arrays + [None] * 10)
        static(dump, "app.H", all=Library(dump).array_list(nodes[11::-1] if later else nodes[:12]))
        return dump

    assert growth(load, make) == []


def test_asking_for_owners_first_changes_no_retained_size(dump, load):
    # Only a local variable holds this cycle in the image, and `owners` leaves such roots out.
    node = dump.define("app.Node", {"next": "object"}, space="image")
    first = dump.new(node, space="image")
    first["next"] = second = dump.new(node, next=first, space="image")
    dump.root(second, "java_frame")
    heap = load(dump)
    heap.owners()
    assert heap.objects(class_name="app.Node").retained_bytes.tolist() == [32, 16]
