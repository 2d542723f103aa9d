"""The compiled markers that `--time` runs. Nothing here depends on how long they take."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import artdump
from artdump.collector.memory import instructions
from artdump.collector.memory.visits import USE_BITS
from artdump.collector.timing.intervals import median_with_interval
from artdump.collector.timing.markers import Marker
from artdump.collector.timing.rounds import Timings
from artdump.collector.timing.tables import timing_tables
from artdump.scanners import AFTER, BEFORE, CC, CMC, SIZE_OF, VISIT_CLASS, VISIT_SLOTS, Holder, Word
from artdump_parsers.compute.kernels.compiler import dispatcher_for
from dumpbuilder import DIALECTS, Dump
from tests.support import ROOT
from tests.support.random_heaps import random_heap
from tests.support.replayed import Replayed

COLLECTIONS = ["full", "partial", "everything"]
COLLECTORS = ["cms", "cc", "cmc"]
COUNTED = ["after", "slots", "mark_bits", "tails", "native_roots"]
LOCK_WORD = Word(Holder.OBJECT, "monitor_")
IDEAS = [
    *sorted((ROOT / "examples/scanners").glob("*.py")),
    AFTER.prefetching(13),
    CMC.not_pushing(["string", "no_references"], where=lambda cls: len(cls.name) % 2).prefetching(True),
    CC.on_marking([LOCK_WORD]).not_pushing("primitive_array"),
    BEFORE.skipping(VISIT_CLASS, ["normal", "object_array"], where=lambda cls: cls.is_immune),
    CMC.skipping(SIZE_OF, "normal", where=lambda cls: cls.size < 24),
]


def assert_streams_what_is_counted(heap, replayed, scanner):
    collection = replayed.collection
    loads = heap.replay(
        scanner=scanner,
        collector=collection.plan.collector.value,
        collection=collection.extent.value,
        clear_soft=collection.clear_soft,
        caches=None,
    ).loads
    trace = replayed.trace(scanner)
    assert replayed.has_marked_alike()
    assert np.bincount(trace % 2**USE_BITS, minlength=5)[:5].tolist() == loads[COUNTED].sum().tolist()
    return trace


def traced(replayed, marker, loop, room):
    trace = np.zeros(room + 1, np.int64)
    loop(replayed.arena.memory, replayed.arena.regions, marker.prepare(), trace)
    assert replayed.has_marked_alike()
    return trace[1 : trace[0] + 1]


@pytest.fixture
def uncompiled(monkeypatch):
    """Lets Python run a loop, since compiling each takes seconds."""

    def execute(instruction, memory, address, value):
        if instruction is instructions.likely:
            return value
        assert 0 <= address <= len(memory) - 4
        word = memory[address : address + 4].view(np.uint32)
        if instruction is instructions.store:
            word[0] = value
        return int(word[0])

    monkeypatch.setattr(type(instructions.store), "__call__", execute)


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(DIALECTS),
    layout=st.sampled_from([None, None, None, "5.0", "2015", "16-qpr2"]),
    collector=st.sampled_from(COLLECTORS),
    collection=st.sampled_from(COLLECTIONS),
    clear_soft=st.booleans(),
    scanner=st.sampled_from(["before", "after"]),
)
def test_a_collectors_code_makes_exactly_the_counted_loads(
    load, uncompiled, seed, android, layout, collector, collection, clear_soft, scanner
):
    heap = load(random_heap(seed, android).to_bytes(shuffle=seed), android=layout)
    replayed = Replayed(heap, collection, collector, clear_soft)
    modelled = assert_streams_what_is_counted(heap, replayed, scanner)
    marker = Marker(replayed.flagged, replayed.arena, replayed.applied(scanner))
    assert np.array_equal(traced(replayed, marker, marker.loop.__wrapped__, len(modelled)), modelled)
    assert marker.notices == []


@pytest.mark.parametrize("scanner", ["today", *IDEAS])
@pytest.mark.parametrize(
    ("seed", "android", "collector"), [(1, "14", "cc"), (2, "dalvik", "cms"), (3, "16", "cmc")]
)
def test_any_scanners_code_makes_the_loads_of_its_steps(load, uncompiled, scanner, seed, android, collector):
    replayed = Replayed(load(random_heap(seed, android)), "full", collector)
    modelled = replayed.trace(scanner)
    marker = Marker(replayed.flagged, replayed.arena, replayed.applied(scanner))
    assert np.array_equal(traced(replayed, marker, marker.loop.__wrapped__, len(modelled)), modelled)
    assert marker.notices == []


def test_steps_that_cannot_tell_the_kinds_apart_are_timed_with_the_load_that_can(load, uncompiled):
    replayed = Replayed(load(random_heap(1)), "everything")
    scanner = AFTER.scanning("normal", [VISIT_CLASS, VISIT_SLOTS])
    marker = Marker(replayed.flagged, replayed.arena, replayed.applied(scanner))
    traced(replayed, marker, marker.loop.__wrapped__, 10**6)
    assert "also loads class.class_flags_" in str(marker.notices[0])


@pytest.mark.parametrize(
    "pattern",
    [
        "*/*/dialer.hprof.*",
        "*/*/ahat-RI.hprof.*",
        "art-images/a11-*",
        "*/a14-cmc/child1.hprof.*",
        "*/a5-cms/child1.hprof.*",
    ],
)
def test_the_stream_of_a_real_heap_has_the_counted_loads(corpus, pattern):
    heap = artdump.load(next(corpus.glob(pattern)))
    for collector, collection in zip(COLLECTORS, ["full", "everything", "partial"], strict=True):
        assert_streams_what_is_counted(heap, Replayed(heap, collection, collector), "after")


def test_the_optimiser_keeps_every_load(load):
    replayed = Replayed(load(Dump()), "everything", "cmc")
    arena, marker = replayed.arena, Marker(replayed.flagged, replayed.arena, replayed.applied("after"))
    arguments = (arena.memory, arena.regions, marker.prepare(), None)
    compiled = dispatcher_for(marker.loop.__wrapped__, checked=True)
    compiled.compile(tuple(map(compiled.typeof_pyval, arguments)))
    (code,) = compiled.inspect_llvm().values()

    loaded = re.findall(r"load atomic i32, \S+ (%\S+) monotonic", code)
    addresses = dict(re.findall(r"(%\S+) = getelementptr .*i8, .*, i64 (\S+)$", code, re.MULTILINE))
    sums = dict(re.findall(r"(%\S+) = add .*i64 %\S+, (\d+)$", code, re.MULTILINE))
    offsets = [sums.get(addresses.get(pointer), addresses.get(pointer)) for pointer in loaded]
    # Nothing uses Android 14's class size or object size, or the access flags that tell a proxy.
    assert {"72", "96", "64"} <= set(offsets)
    assert re.search(r"load atomic i32, .* seq_cst", code)
    with pytest.raises(IndexError):
        compiled(arena.memory[:4096], *arguments[1:])


def test_the_timing_tables(load):
    heap = load(random_heap(1))
    result = heap.replay(time=True, rounds=6, caches=None)
    assert list(result.timing) == ["scanner", "seconds", "marked"]
    assert result.timing.scanner.tolist() == ["before", "after"]
    assert set(result.timing.marked) == {heap.loads().objects.sum()}
    assert result.ratios.comparison.tolist() == ["scanner", "control"]
    assert result.warnings == []


@pytest.mark.parametrize(("count", "low", "high"), [(6, 1, 6), (10, 2, 9), (20, 6, 15), (100, 40, 61)])
def test_the_interval_has_the_sign_tests_ranks(count, low, high):
    assert median_with_interval(np.arange(count, 0.0, -1)) == ((count + 1) / 2, low, high)


def test_ratios_are_taken_within_rounds():
    drifting = np.arange(1.0, 11.0)
    seconds = np.stack([drifting, 0.9 * drifting, drifting * np.tile([0.99, 1.01], 5)], axis=1)
    ratios = timing_tables(Timings(seconds, [np.ones(3, bool)] * 2), BEFORE, AFTER)["ratios"]
    assert ratios.ratio.tolist() == pytest.approx([0.9, 1])
    assert ratios.differs.tolist() == [True, False]
