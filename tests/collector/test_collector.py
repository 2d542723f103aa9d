"""The offline collector on heaps small enough to work out on paper."""

import pytest

import artdump
from artdump.collector.choices import Request
from artdump.collector.collection import collect
from dumpbuilder import Dump


@pytest.fixture
def dump():
    dump = Dump()
    dump.define("app.Node", fields={"left": "object", "right": "object"}, space="image")
    return dump


def reference(dump, strength, referent):
    return dump.new(f"java.lang.ref.{strength}Reference", referent=referent)


def scanned(heap, collection="full", clear_soft=None, collector="cms"):
    replayed = collect(heap._session.flagged, Request.of(collector, collection, clear_soft), keep_order=True)
    return set(heap._session.heap.objects.ids[replayed.order].tolist())


def test_loads_of_each_kind(load, dump):
    leaves = [dump.string("hi"), dump.array("int", 3), dump.new("java.lang.Object"), None]
    dump.root(dump.new("app.Node", left=dump.array("java.lang.Object", leaves)))
    result = load(dump).analyze(collector="cms")
    loads = result.loads.set_index("kind")
    # Every class is in the immune image, so only the four references between app objects test a mark bit.
    assert loads[loads.objects > 0].to_dict("split")["data"] == [
        # objects, before, after, slots, mark bits, tails, native roots
        [1, 7, 3, 2, 1, 0, 0],  # normal
        [1, 7, 2, 0, 0, 0, 0],  # no references
        [1, 4, 2, 0, 0, 0, 0],  # string
        [1, 4, 2, 0, 0, 0, 0],  # primitive array
        [1, 5, 3, 4, 3, 0, 0],  # object array
    ]
    replay = result.collection.iloc[0]
    assert (replay.loads_before, replay.loads_after) == (27 + 6 + 4, 12 + 6 + 4)
    assert replay.saving == pytest.approx(15 / 37)


def test_a_string_with_a_real_array_is_scanned_like_any_object(load):
    dump = Dump(android="dalvik")
    dump.root(dump.string("hi"))
    loads = load(dump).loads(collection="partial").set_index("kind")
    assert loads.loc["string", ["objects", "before", "after", "slots"]].tolist() == [1, 7, 3, 1]
    assert loads.objects["primitive_array"] == 1


def test_which_referents_survive(load, dump):
    nodes = {strength: dump.new("app.Node") for strength in ("Soft", "Weak", "Finalizer", "Phantom")}
    for strength, node in nodes.items():
        dump.root(reference(dump, strength, node))
    heap = load(dump)
    for clear_soft, kept in ((False, {"Soft", "Finalizer"}), (True, {"Finalizer"})):
        marked = scanned(heap, clear_soft=clear_soft)
        assert {strength for strength, node in nodes.items() if node.id in marked} == kept


def test_weak_references_are_cleared_before_finalizers_revive_and_phantom_ones_after(load, dump):
    node = dump.new("app.Node")
    for strength in ("Weak", "Finalizer", "Phantom"):
        dump.root(reference(dump, strength, node))
    replay = load(dump).analyze().collection.iloc[0]
    assert (replay.weak_cleared, replay.finalized, replay.phantom_cleared, replay.garbage) == (1, 1, 0, 0)


def test_a_chain_of_soft_references_is_kept_whole(load, dump):
    held = last = dump.new("app.Node")
    for _ in range(500):
        held = reference(dump, "Soft", held)
    dump.root(held)
    assert last.id in scanned(load(dump), collector="cc")


def test_immune_spaces(load, dump):
    from_image, from_zygote = dump.new("app.Node"), dump.new("app.Node")
    in_image = dump.new("app.Node", left=from_image, space="image")
    # The dump gives it a root, but no real one holds it.
    dead_in_zygote = dump.new("app.Node", left=from_zygote, space="zygote")
    live_in_zygote = dump.new("app.Node", space="zygote")
    dump.root(live_in_zygote)
    heap = load(dump)
    assert scanned(heap, "full") == {from_image.id, live_in_zygote.id}
    assert scanned(heap, "partial") == {from_image.id, from_zygote.id}
    for collector in ("cc", "cmc"):
        assert scanned(heap, "full", collector=collector) == {from_image.id, from_zygote.id}
    everything = scanned(heap, "everything")
    assert {in_image.id, from_image.id, live_in_zygote.id} <= everything
    assert not {dead_in_zygote.id, from_zygote.id} & everything


def test_a_loader_holds_its_classes_through_an_array_that_is_no_object(load, dump):
    loader, held = dump.loader(), dump.new("app.Node")
    plugin = dump.define("app.Plugin", statics={"held": held}, loader=loader)
    assert scanned(load(dump)) == set()
    dump.root(loader)
    assert scanned(load(dump)) == {loader.id, plugin.id, held.id}


def test_an_unknown_collection_is_refused(load, dump):
    with pytest.raises(artdump.UsageError, match="full, partial, everything"):
        load(dump).loads(collection="sticky")


@pytest.mark.parametrize(
    ("options", "cleared"),
    [
        (["--collector", "cms"], 1),
        (["--collector", "cms", "--keep-soft"], 0),
        (["--collector", "cc"], 0),
        ([], 0),
        (["--clear-soft"], 1),
    ],
)
def test_only_mark_sweep_clears_soft_references_unasked(run, tmp_path, dump, options, cleared):
    dump.root(reference(dump, "Soft", dump.new("app.Node")))
    (replay,) = run("analyze", dump.write(tmp_path / "app.hprof"), *options, "--format", "json").json[
        "tables"
    ]["collection"]
    assert (replay["soft_cleared"], replay["garbage"], replay["clear_soft"]) == (
        cleared,
        cleared,
        bool(cleared),
    )


@pytest.mark.parametrize(
    ("android", "asked", "expected"),
    [
        ("dalvik", None, ["cms", "release"]),
        ("5.1", None, ["cms", "release"]),
        ("7.1", None, ["cms", "release"]),
        ("8.0", None, ["cc", "release"]),
        ("10", None, ["cc", "release"]),
        ("12", None, ["cc", "assumed"]),
        ("14", None, ["cmc", "assumed"]),
        ("16", None, ["cmc", "assumed"]),
        ("jvm", None, ["cmc", "assumed"]),
        ("14", "2015", ["cms", "release"]),
        ("12", "11", ["cc", "release"]),
    ],
)
def test_the_collector_is_the_releases(load, android, asked, expected):
    replay = load(Dump(android=android), android=asked).analyze().collection
    assert replay.loc[0, ["collector", "collector_source"]].tolist() == expected


@pytest.mark.parametrize(
    ("android", "offsets", "expected"),
    [
        ("12", [0, 0x40000 - 8], ["cmc", "addresses"]),
        ("14", [0, 0x40000], ["cc", "addresses"]),
        # An allocation buffer's end leaves a gap too.
        ("14", [0, 0x40000 - 0x4000, 0x40000], ["cmc", "assumed"]),
        (
            "14",
            [0, *(0x40000 * (1 + each // 2) - 16 * (each % 2) for each in range(16))],
            ["cc", "addresses"],
        ),
    ],
)
def test_the_addresses_tell_copying_from_compacting(load, android, offsets, expected):
    dump = Dump(android=android)
    node = dump.define("app.Node", fields={"left": "object", "right": "object"}, space="image")
    for offset in offsets:
        dump.new(node, id=0x12C00000 + offset)
    # A large object has pages of its own, under either collector.
    dump.array("byte", 20_000, id=0x14000000 - 4096)
    replay = load(dump).analyze().collection
    assert replay.loc[0, ["collector", "collector_source"]].tolist() == expected


@pytest.mark.parametrize(("offset", "garbage"), [(0x100, 1), (0x180, 6)])
def test_an_app_image_begins_behind_its_header(load, dump, offset, garbage):
    dump.new("app.Node", space="image", id=0x6F000100)
    held, first = dump.new("app.Node"), 0x40000000 + offset
    cache = dump.dex_cache(id=first)
    caches = dump.array("java.lang.Object", [cache], id=first + 112)
    dump.array("java.lang.Object", [caches, None, None], id=first + 128)
    dump.new("app.Node", left=held, id=first + 152)
    # Another mapping.
    dump.new("app.Node", id=0x40001000)
    heap = load(dump)
    assert heap.analyze().collection.garbage[0] == garbage
    assert heap.reachability().set_index("reachability").objects["unreachable"] == garbage
    if garbage == 1:
        assert heap.path(held.id).paths.root.tolist() == ["app_image"]


@pytest.mark.parametrize(("android", "leaks"), [("7.1", 0), ("8.1", 1)])
def test_what_a_dead_zygote_object_holds_leaks_from_android_8(load, android, leaks):
    dump = Dump(android=android)
    hook = dump.define("app.Hook", fields={"held": "object"}, space="zygote")
    dump.new(hook, held=dump.new(dump.define("app.Screen")), space="zygote")
    found = load(dump).leaks(expect_gone="app.Screen")
    assert found.causes.root.tolist() == ["zygote"] * leaks
    assert found.cuts.reference.tolist() == ["held"] * leaks
