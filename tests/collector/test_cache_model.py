"""The stream of addresses, and the caches that it runs through."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import artdump
from artdump.collector.memory import traces
from artdump.scanners import AFTER, GET_CLASS_FLAGS, Holder, Word
from dumpbuilder import Dump
from tests.reference import naive_cache
from tests.support import ROOT
from tests.support.random_heaps import random_heap
from tests.support.replayed import Replayed

EXAMPLES = sorted((ROOT / "examples/scanners").glob("*.py"))
SCANNERS = ["before", "after", "today", "cc", *EXAMPLES]
NO_PUSH = AFTER.not_pushing(["no_references", "string", "primitive_array"])
SIZES = ["l1_bytes", "l1_ways", "l2_bytes", "l2_ways", "line_bytes"]


@settings(max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    scanner=st.sampled_from(SCANNERS),
    caches=st.sampled_from(["256:1,1K:2", "512:2,2K:4,32", "768:4,3K:8", "1K:16,1K:1", "small"]),
)
def test_the_counts_equal_a_naive_simulators(load, seed, scanner, caches):
    heap = load(random_heap(seed))
    row = heap.replay(
        scanner=scanner, caches=caches, collector="cms", collection="everything", clear_soft=False
    ).cache.iloc[1]
    expected = naive_cache.simulate(Replayed(heap, "everything").accesses(scanner), *row[SIZES])
    ours = row.drop(["cache", "scanner", *SIZES]).to_dict()
    for level in ("l1", "l2"):
        expected[f"{level}_fetches"] = expected[f"{level}_misses"] + expected[f"prefetch_{level}_misses"]
    assert ours == {column: expected[column] for column in ours}
    assert expected["l2_misses"] > 0


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(["dalvik", "6", "14", "16", "jvm"]),
    scanner=st.sampled_from(SCANNERS),
    build=st.sampled_from(["release", "debug", "no-inline"]),
    collector=st.sampled_from(["cms", "cc", "cmc"]),
)
def test_every_scanner_marks_alike_and_streams_the_loads_that_are_counted(
    load, seed, android, scanner, build, collector
):
    heap = load(random_heap(seed, android))
    counted = heap.replay(
        scanner=scanner, build=build, caches=None, collector=collector, clear_soft=False
    ).scanners.iloc[1]
    replayed = Replayed(heap, collector=collector)
    uses = [use for _, use in replayed.accesses(scanner, build)]
    assert uses.count("dispatch") == counted.merged
    assert uses.count("prefetch") == (counted.pushed if counted.collector == "cms" else 0)
    assert replayed.has_marked_alike()


@pytest.mark.parametrize("android", ["dalvik", "7.1", "16", "jvm"])
def test_objects_are_prefetched_in_the_order_of_the_counting_replay(load, android):
    replayed = Replayed(load(random_heap(5, android)), "everything")
    prefetched = [address for address, use in replayed.accesses("after") if use == "prefetch"]
    assert prefetched == replayed.arena.addresses[replayed.collection.order].tolist()


@pytest.mark.parametrize("scanner", ["before", NO_PUSH])
def test_pausing_does_not_change_the_stream(load, monkeypatch, scanner):
    replayed = Replayed(load(random_heap(2)), "everything")
    whole = replayed.accesses(scanner, "debug")
    monkeypatch.setattr(traces, "PIECE_LENGTH", 1)
    assert replayed.accesses(scanner, "debug") == whole


def test_the_stream_of_one_object_has_arts_offsets(load):
    dump = Dump(android="2015")
    cls = dump.define("app.Node", fields={"left": "object", "right": "object"}, space="image")
    node = dump.new(cls)
    dump.root(node)
    replayed = Replayed(load(dump), "partial")
    obj, klass = replayed.addresses[node.id], replayed.addresses[cls.id]

    def scan(scanner):
        return [address for address, use in replayed.accesses(scanner) if use in ("dispatch", "slot")]

    assert scan("after") == [obj, klass + 80, klass + 116, obj + 8, obj + 12]
    first, _class_root, *rest = scan("before")
    assert [first, *rest] == [
        obj,
        klass + 12,
        klass + 44,
        klass + 44,
        klass + 116,
        obj + 8,
        obj + 12,
        klass + 44,
    ]
    in_header = AFTER.replacing(GET_CLASS_FLAGS, Word(Holder.OBJECT, "monitor_"))
    assert scan(in_header) == [obj, obj + 4, klass + 116, obj + 8, obj + 12]


@pytest.mark.parametrize("android", ["7.1", "14", "16"])
def test_arts_objects_keep_their_cache_sets(load, android):
    addresses = Replayed(load(random_heap(4, android))).addresses
    assert {(address - each) % 65536 for each, address in addresses.items()} == {0}


def test_a_jvms_objects_are_packed_at_arts_sizes(load):
    dump = Dump(android="jvm")
    cls = dump.define("app.Node", fields={"left": "object", "right": "object", "size": "int"})
    objects = [dump.new(cls), dump.array("char", 3), dump.array(cls, 5), dump.new(cls)]
    addresses = Replayed(load(dump)).addresses
    # 8 + 12, 12 + 6 and 12 + 20, each rounded up to 8. The array's class comes in between.
    first, chars, nodes, last = (addresses[each.id] for each in objects)
    assert last - nodes == 32
    following = np.array(sorted(addresses.values()))
    assert [following[following > each][0] - each for each in (first, chars)] == [24, 24]


def test_not_pushing_turns_prefetches_into_misses(load):
    dump = Dump()
    dump.root(dump.array("java.lang.Object", [dump.array("byte", 200) for _ in range(100)]))
    old, new = load(dump).replay(scanner=NO_PUSH, caches="big").cache.itertuples()
    assert old.prefetch_l1_misses - new.prefetch_l1_misses >= 99
    assert new.dispatch_l1_misses - old.dispatch_l1_misses >= 99


@pytest.mark.parametrize("caches", ["huge", "32K,1M", "32K:0,1M:8", "100:4,1M:8", "32K:4,1M:8,48", 32])
def test_impossible_caches_are_refused(load, caches):
    with pytest.raises(artdump.UsageError, match="cache"):
        load(Dump()).replay(caches=caches)
