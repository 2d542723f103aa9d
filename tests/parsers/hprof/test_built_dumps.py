"""Built dumps in every dialect, against the builder's own knowledge and the reference implementations."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dumpbuilder import DIALECTS, Dump, hprof_conv, several_snapshots
from dumpbuilder.layout import round_up
from dumpbuilder.objects import JavaClass
from tests.reference import plain_reader
from tests.reference.naive_heap import NaiveHeap
from tests.support.agreement import assert_same_heap, assert_same_marking
from tests.support.random_heaps import random_heap

WITH_CLASS_SIZES = DIALECTS[DIALECTS.index("2015") : DIALECTS.index("16-qpr2") + 1]
WITH_STORED_FLAGS = WITH_CLASS_SIZES[WITH_CLASS_SIZES.index("8.1") :]


def classes_of(dump):
    return [each for each in dump.objects if isinstance(each, JavaClass)]


@pytest.mark.parametrize("android", DIALECTS)
def test_every_dialect_reads_as_it_was_built(load, android):
    dump = random_heap(1, android)
    data = dump.to_bytes()
    heap = load(data)
    plain = plain_reader.read(data)
    assert heap.warnings == []
    assert_same_heap(heap, plain, NaiveHeap(plain))

    sizes = dict(
        zip(
            heap._session.heap.objects.ids.tolist(), heap._session.heap.sizes.of_objects.tolist(), strict=True
        )
    )
    for each in dump.objects:
        size = sizes.pop(each.id)
        if android == "dalvik" and each.cls.component:
            # Dalvik's 16-byte array header is counted as ART's, which has 12 bytes unless it needs padding.
            assert size == round_up(each.unrounded_size - 4 * (each.cls.name not in ("long[]", "double[]")))
        elif android in (*WITH_CLASS_SIZES, "dalvik") or not isinstance(each, JavaClass):
            assert size == each.size
    assert sizes == {}
    kinds = heap.flags().set_index("kind").objects
    assert kinds[kinds > 0].to_dict() == Counter(each.cls.kind for each in dump.objects)
    assert heap.summary().what_if[0] == (android not in WITH_CLASS_SIZES)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(["dalvik", "5.1", "6", "2015", "7.1", "8.0", "14", "16", "16-qpr2", "jvm"]),
    collection=st.sampled_from(["full", "partial", "everything"]),
    collector=st.sampled_from(["cms", "cc", "cmc"]),
    clear_soft=st.sampled_from([None, False, True]),
)
def test_marking_equals_the_naive_marker_on_random_heaps(
    load, seed, android, collector, collection, clear_soft
):
    data = random_heap(seed, android).to_bytes(shuffle=seed)
    assert_same_marking(load(data), NaiveHeap(plain_reader.read(data)), collector, collection, clear_soft)


@pytest.mark.parametrize("android", WITH_CLASS_SIZES)
@pytest.mark.parametrize("pointer_size", [4, 8])
def test_layout_and_flags_are_told_from_the_data(load, android, pointer_size):
    dump = random_heap(2, android, pointer_size, objects=20)
    heap = load(dump)
    summary = heap.summary().iloc[0]
    assert android in [release.name for release in heap._session.flagged.layout.own.releases]
    assert (summary.pointer_size, summary.layout_source) == (pointer_size, "detected")
    assert heap.classes().set_index("id")["flags"].to_dict() == {hex(c.id): c.flags for c in classes_of(dump)}
    checked = len(classes_of(dump)) if android in WITH_STORED_FLAGS else 0
    assert (summary.flags_checked, summary.flags_matched) == (checked, checked)


@pytest.mark.parametrize(
    "options",
    [{"order": "instances_first"}, {"order": "address"}, {"segments": False}, {"empty_segments": 40}],
    ids=str,
)
@pytest.mark.parametrize("android", ["14", "jvm"])
def test_the_order_and_cutting_of_records_change_nothing(load, android, options):
    dump = random_heap(3, android)
    usual, other = load(dump).analyze(), load(dump.to_bytes(**options)).analyze()
    assert other.complete
    for table in ("spaces", "flags", "loads", "overhead"):
        assert other[table].equals(usual[table])


@pytest.mark.parametrize(("android", "id_size"), [("14", 8), ("dalvik", 8), ("jvm", 4)])
def test_either_id_size(load, android, id_size):
    dump = Dump(android=android, id_size=id_size)
    node = dump.define("app.Node", fields={"next": "object", "weight": "long"})
    dump.root(dump.new(node, next=dump.array(node, [dump.new(node), None, dump.string("hi")])))
    data = dump.to_bytes()
    plain = plain_reader.read(data)
    assert_same_heap(load(data), plain, NaiveHeap(plain))


@pytest.mark.parametrize("android", ["dalvik", "5.1", "7.1", "14"])
def test_hprof_conv_output_is_still_android(load, android):
    data = random_heap(4, android).to_bytes()
    original, converted = load(data), load(hprof_conv(data))
    assert converted.flags().equals(original.flags())
    assert converted.summary().runtime[0] == original.summary().runtime[0]
    assert converted.spaces().space.tolist() == ["app"]
    assert converted.complete
    assert "hprof-conv" in converted.warnings[0]


def test_snapshots_that_reuse_ids_are_kept_apart(load):
    first, second = Dump(android="jvm"), Dump(android="jvm")
    assert first.new(first.define("app.Early")).id == second.new(second.define("app.Late")).id
    for segments in (True, False):
        data = several_snapshots(first, second, segments=segments)
        for options, name in (
            ({"snapshot": 1}, "app.Early"),
            ({"snapshot": 2}, "app.Late"),
            ({}, "app.Late"),
        ):
            names = load(data, **options).classes().name
            assert names[names.str.startswith("app.")].tolist() == [name]
