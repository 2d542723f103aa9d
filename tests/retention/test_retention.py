"""Reachability, dominators and retained sizes, against ahat and against remove-and-recount."""

import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import artdump
from artdump.heap.class_names import package_of
from dumpbuilder import Dump, Library
from tests.parsers.hprof.test_real_dumps import WITH_AHAT, ahat_table, find
from tests.reference import naive_retention as naive
from tests.reference import plain_reader
from tests.reference.naive_heap import NaiveHeap
from tests.support.random_heaps import random_graph, random_heap


def by_id(table):
    return table.set_index(table.id.map(lambda text: int(text, 16))).sort_index()


@pytest.mark.parametrize("name", WITH_AHAT)
def test_like_ahat_equals_ahat_for_every_object(corpus, name):
    heap, theirs = artdump.load(find(corpus, name)), ahat_table(corpus, name).sort_index()
    ours = by_id(heap.objects(like="ahat")).fillna({"dominator": ""})
    for column in (
        "id",
        "class",
        "reachability",
        "dominator",
        "shallow_bytes",
        "native_bytes",
        "retained_bytes",
    ):
        assert ours[column].tolist() == theirs[column].tolist(), column
    classes = heap.classes(like="ahat").groupby("name").shallow_bytes.sum()
    assert (
        classes[classes > 0].to_dict()
        == theirs.groupby("class").shallow_bytes.sum().loc[lambda sizes: sizes > 0].to_dict()
    )


def assert_equals_remove_and_recount(heap, data, retain):
    plain = plain_reader.read(data)
    theirs = NaiveHeap(plain)
    roots = {target for _, target, _, _ in plain.roots if target in theirs.objects}
    retained = naive.retained_sets(naive.edges_of(theirs, retain), roots)
    ours = by_id(heap.objects(retain=retain))
    sizes = ours.shallow_bytes.to_dict()
    assert ours.reachability.to_dict() == naive.levels_of(theirs, roots)
    assert ours.dominator.dropna().to_dict() == {
        each: "root" if one is None else hex(one)
        for each, one in naive.immediate_dominators(retained).items()
    }
    assert ours.retained_bytes.to_dict() == {
        each: sum(map(sizes.get, retained.get(each, ()))) for each in sizes
    }

    for by, key, group_of in (("class", "name", str), ("package", "package", package_of)):
        groups = {}
        for each, held in retained.items():
            groups.setdefault(group_of(theirs.objects[each].cls.name), set()).update(held)
        table = heap.classes(retained=True, by=by, retain=retain).set_index(key).retained_bytes
        assert table[table > 0].to_dict() == {
            name: sum(map(sizes.get, held)) for name, held in groups.items()
        }
    assert heap.owners(retain=retain).retained_bytes.sum() == sum(map(sizes.get, retained))
    assert (
        heap.reachability().set_index("reachability").bytes.loc[lambda each: each > 0].to_dict()
        == ours.groupby("reachability").shallow_bytes.sum().to_dict()
    )


@settings(max_examples=100)
@given(seed=st.integers(0, 10**6), nodes=st.integers(1, 60), density=st.floats(0.2, 1))
def test_b31_dominators_on_random_graphs(load, seed, nodes, density):
    data = random_graph(seed, nodes, density)[0].to_bytes()
    assert_equals_remove_and_recount(load(data), data, "strong")


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(["dalvik", "jvm"]),
    retain=st.sampled_from(naive.LEVELS),
)
def test_random_heaps_with_every_kind_of_reference(load, seed, android, retain):
    data = random_heap(seed, android).to_bytes()
    assert_equals_remove_and_recount(load(data), data, retain)


def test_the_known_dominators_of_a_real_dump(corpus):
    table = artdump.load(find(corpus, "mat-sun_jdk5_64bit")).objects(class_name="*DominatorTestData$?")
    letters = dict(zip(table.id, table["class"].str[-1], strict=True))
    found = {letters[row.id]: letters.get(row.dominator) for row in table.itertuples()}
    assert found == dict.fromkeys("ABCDEHIK", "R") | {"F": "C", "G": "C", "L": "D", "J": "G", "R": None}


def test_b31_a_long_chain_with_shared_objects_at_its_end(load):
    dump = Dump()
    node = dump.define("app.Node", {"next": "object"})
    leaves = [dump.new("java.lang.Object") for _ in range(50)]
    head = dump.array("java.lang.Object", leaves)
    end_size = head.size
    for _ in range(10_000):
        head = dump.new(node, next=head)
    dump.root(head)
    dump.root(dump.array("java.lang.Object", leaves))
    top = load(dump).objects(limit=1).iloc[0]
    assert (top.id, top.retained_bytes) == (hex(head.id), 10_000 * 16 + end_size)


def test_native_bytes_are_kept_apart(corpus):
    heap = artdump.load(find(corpus, "art16"), mapping=corpus / "hprof/android/art16.map")
    stuff = heap.instances("DumpedStuff").iloc[0]
    objects = heap.objects().set_index("id")
    assert objects.loc[
        stuff.anObject, ["native_bytes", "retained_native_bytes", "retained_bytes"]
    ].tolist() == [50_000, 50_000, 8]
    assert objects.native_bytes[stuff.aCleanedObject] == 0
    assert objects.retained_native_bytes[stuff.id] == 50_000
    assert heap.reachability().bytes.sum() == heap.summary().bytes[0]


@pytest.mark.parametrize(
    "filters",
    [{}, {"space": "zygote"}, {"reachability": "unreachable"}, {"class_name": "ClassLoader"}],
    ids=str,
)
def test_a_limit_and_filters_pick_from_the_whole_table(load, monkeypatch, filters):
    monkeypatch.setattr("artdump.retention.object_tables.BLOCK_LENGTH", 16)
    dump = random_heap(1)
    heap = load(dump)
    whole = heap.objects()
    assert len(whole) == len(dump.objects)
    # With a class, chains are not folded.
    filters = {"class_name": "*"} | filters
    for column, value in (each for each in filters.items() if each[1] != "*"):
        family = [
            name
            for name, cls in dump.classes.items()
            if dump.classes["java.lang.ClassLoader"] in cls.lineage()
        ]
        whole = whole[whole["class"].isin(family) if column == "class_name" else whole[column] == value]
    assert len(whole) > 0
    for limit in (0, 7, 100):
        pd.testing.assert_frame_equal(
            heap.objects(limit=limit, **filters), whole.head(limit).reset_index(drop=True)
        )


def test_what_the_image_holds_lives_and_android_7s_zygote_garbage_does_not(load):
    dump = Dump(android="7.1")
    node = dump.define("app.Node", {"next": "object"})
    held, dropped = dump.new(node), dump.new(node)
    in_image = dump.new(node, next=dump.new(node, next=held, space="image"), space="image")
    dump.new(node, next=dropped, space="zygote")
    objects = load(dump).objects().set_index("id")
    assert objects.reachability[[hex(held.id), hex(dropped.id)]].tolist() == ["strong", "unreachable"]
    assert objects.loc[hex(in_image.id), ["dominator", "retained_bytes"]].tolist() == ["root", 48]
    garbage = load(dump).objects(retain="unreachable", reachability="unreachable")
    assert garbage.retained_bytes.tolist() == [32, 16]


def test_classes_by_loader(load):
    dump = Dump()
    loader = dump.loader()
    dump.root(loader)
    plugin = dump.define("app.Plugin", {"pixels": "object"}, {"one": None}, loader=loader)
    plugin.statics["one"] = one = dump.new(plugin, pixels=dump.array("byte", 100))
    Library(dump).register_native(one, 4096)
    row = load(dump).classes(retained=True, by="loader").set_index("id").loc[hex(loader.id)]
    assert row.tolist() == ["dalvik.system.PathClassLoader", 1, 1, 16, 16 + 112, 4096]


def test_every_input_has_retained_sizes(corpus):
    heap = artdump.load(corpus / "art-images/a13-aurora-arm/ClockworkPhone.art")
    objects = heap.objects()
    assert (
        objects.retained_bytes[objects.dominator == "root"].sum()
        == heap.owners().retained_bytes.sum()
        == heap.summary().bytes[0]
    )
    example = random.Random(0).choice(objects.id.tolist())
    assert heap.path(example).steps.id.iloc[-1] == heap.show(example).object.id[0] == example
    with pytest.raises(artdump.UsageError, match="only HPROF"):
        heap.objects(like="ahat")
