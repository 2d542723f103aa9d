"""`owners` and `diff`: the field paths that hold a heap, and how they change."""

from itertools import pairwise

import pytest

import artdump
from dumpbuilder import Dump, Library
from tests.test_real_dumps import find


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
    assert top(load(dump))[0][0] == "(Screen shared by A.sScreen, View.context) → photo"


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
    assert "1 owner grew every time" in " ".join(run("diff", *paths).out.split())


def test_a_dump_does_not_differ_from_itself(run, tmp_path):
    paths = [app(5, 100, number).write(tmp_path / f"run{number}") for number in (1, 2)]
    result = artdump.diff(paths)
    assert result.owners.empty
    assert result.classes.empty
    assert "stayed at" in run("diff", *paths).out
    assert run("diff", paths[0]).status == 2
