"""The compiled markers that `--time` runs. Nothing here depends on how long they take."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import artdump
from artdump.collector.choices import Build, Extent
from artdump.collector.collection import collect
from artdump.collector.memory.arena import lay_out
from artdump.collector.memory.marking import start
from artdump.collector.memory.traces import instrumented_trace, modelled_trace
from artdump.collector.memory.visits import USE_BITS
from artdump.collector.scanning.counts import AppliedScanner
from artdump.collector.tables import loads_table
from artdump.collector.timing.intervals import median_with_interval
from artdump.collector.timing.markers import compiled_marker
from artdump.collector.timing.rounds import Timings
from artdump.collector.timing.tables import timing_tables
from artdump.scanners import AFTER, BEFORE
from artdump_parsers.compute.kernels.compiler import dispatcher_for
from dumpbuilder import DIALECTS, Dump
from tests.support.random_heaps import random_heap

COLLECTIONS = ["full", "partial", "everything"]


def assert_instrumented_runs_match_the_model(heap, collection, clear_soft=False):
    flagged = heap._session.flagged
    counted = collect(flagged, Extent(collection), clear_soft)
    loads, arena = loads_table(flagged, counted), lay_out(flagged, counted)
    for scanner in (BEFORE, AFTER):
        made = np.concatenate([piece.copy() for piece in instrumented_trace(flagged, arena, scanner)])
        assert np.array_equal(arena.marked(), counted.marks == 1)
        by_use = np.bincount(made % 2**USE_BITS, minlength=4)[:4]
        assert by_use.tolist() == loads[[scanner.name, "slots", "mark_bits", "tails"]].sum().tolist()
        modelled = modelled_trace(flagged, arena, AppliedScanner(flagged, scanner, Build.RELEASE))
        assert np.array_equal(made, np.concatenate([piece.copy() for piece in modelled]))


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(DIALECTS),
    layout=st.sampled_from([None, None, None, "5.0", "2015", "16-qpr2"]),
    collection=st.sampled_from(COLLECTIONS),
    clear_soft=st.booleans(),
)
def test_instrumented_runs_make_exactly_the_models_loads(load, seed, android, layout, collection, clear_soft):
    heap = load(random_heap(seed, android).to_bytes(shuffle=seed), android=layout)
    assert_instrumented_runs_match_the_model(heap, collection, clear_soft)


@pytest.mark.parametrize(
    "pattern", ["*/*/dialer.hprof.*", "*/*/art16.hprof.*", "*/*/ahat-RI.hprof.*", "art-images/a14-*"]
)
def test_instrumented_runs_on_real_heaps(corpus, pattern):
    heap = artdump.load(next(corpus.glob(pattern)))
    for collection in COLLECTIONS:
        assert_instrumented_runs_match_the_model(heap, collection)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    android=st.sampled_from(["dalvik", "14", "jvm"]),
    collection=st.sampled_from(COLLECTIONS),
    clear_soft=st.booleans(),
)
def test_the_timed_markers_mark_the_counting_replays_set(load, seed, android, collection, clear_soft):
    flagged = load(random_heap(seed, android))._session.flagged
    counted = collect(flagged, Extent(collection), clear_soft)
    arena = lay_out(flagged, counted)
    for scanner in (BEFORE, AFTER):
        arena.clear_marks()
        compiled_marker(scanner, arena.offsets)(arena.memory, arena.regions, start(arena.regions))
        assert np.array_equal(arena.marked(), counted.marks == 1)


@pytest.fixture
def arena(load):
    flagged = load(Dump())._session.flagged
    return lay_out(flagged, collect(flagged, Extent.EVERYTHING, False))


@pytest.mark.parametrize(
    ("scanner", "loads_by_offset"),
    [
        # Android 14's access flags: three tests to dispatch, four for a reference's kind, of which the last
        # is unused, and two for the statics. The component type. Two primitive types. The bitmap.
        (BEFORE, {64: 3 + 4 + 2, 12: 1, 104: 2, 108: 1}),
        # The class flags, to dispatch and for a reference's kind. The statics' three loads. The bitmap.
        (AFTER, {68: 2, 64: 2, 104: 1, 108: 1}),
    ],
)
def test_the_optimiser_keeps_every_load(arena, scanner, loads_by_offset):
    arguments = (arena.memory, arena.regions, start(arena.regions))
    compiled = dispatcher_for(compiled_marker(scanner, arena.offsets).__wrapped__, checked=True)
    compiled.compile(tuple(map(compiled.typeof_pyval, arguments)))
    (code,) = compiled.inspect_llvm().values()

    loaded = re.findall(r"load atomic i32, \S+ (%\S+) monotonic", code)
    addresses = dict(re.findall(r"(%\S+) = getelementptr .*i8, .*, i64 (\S+)$", code, re.MULTILINE))
    sums = dict(re.findall(r"(%\S+) = add .*i64 %\S+, (\d+)$", code, re.MULTILINE))
    offsets = [sums.get(addresses.get(pointer), addresses.get(pointer)) for pointer in loaded]
    for offset, loads in loads_by_offset.items():
        assert offsets.count(str(offset)) >= loads
    assert re.search(r"load atomic i32, .* seq_cst", code)
    assert "call void @llvm.prefetch" in code


def test_a_load_outside_the_memory_raises(arena):
    arena.clear_marks()
    with pytest.raises(IndexError):
        compiled_marker(AFTER, arena.offsets)(arena.memory[:4096], arena.regions, start(arena.regions))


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
