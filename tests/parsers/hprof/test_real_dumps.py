"""Real HPROF files, against their published counts, other tools, and the reference implementations."""

import csv
import lzma
from pathlib import Path

import pandas as pd
import pytest

import artdump
from artdump.collector.choices import Request
from artdump.collector.collection import collect
from artdump_parsers.io.opening import open_source
from tests.reference import plain_reader
from tests.reference.naive_heap import NaiveHeap
from tests.support.agreement import assert_same_heap, assert_same_marking

WITH_AHAT = ["art16", "art16-base", "dialer", "leak_service_binder", "ahat-RI"]
SMALL = [
    *WITH_AHAT,
    "leak_service_binder_ignored",
    "slurp-hprof-64",
    "pyhprof-example-java",
    "mat-sun_jdk5_64bit",
    "mat-sun_jdk6_30_x64_compressedOops",
    "mat-oracle_jdk7_21_hprofagent",
]


def find(corpus, name):
    (path,) = corpus.glob(f"hprof/*/{name}.hprof.*")
    return path


def ahat_table(corpus, name):
    with lzma.open(corpus / f"hprof/ahat/{name}.tsv.xz", "rt") as file:
        table = pd.read_csv(file, sep="\t", keep_default_na=False)
    return table.set_index(table.id.map(lambda text: int(text, 16)))


@pytest.mark.parametrize("name", [*SMALL[2:], "mat-java_pid1884.0001"])
def test_counts_equal_the_manifest(corpus, name):
    with (corpus / "MANIFEST.tsv").open() as file:
        rows = {Path(row["file"]).name: row for row in csv.DictReader(file, delimiter="\t")}
    path = find(corpus, name)
    listed = rows[path.name]
    result = artdump.load(path).analyze()
    summary, flags = result.summary.iloc[0], result.flags.set_index("kind")
    counts = [int(listed[column]) for column in ("classes", "instances", "object_arrays", "primitive_arrays")]

    assert result.complete
    assert (summary.classes, summary.records) == (counts[0], sum(counts))
    assert flags.objects["object_array"] == counts[2]
    assert flags.objects["primitive_array"] == counts[3] - (summary.records - summary.objects)
    for table in (result.flags, result.spaces):
        assert (table.objects.sum(), table.bytes.sum()) == (summary.objects, summary.bytes)
    assert result.flags.classes.sum() == result.overhead.classes.sum() == summary.classes


def test_dialer_is_a_what_if_without_its_invented_arrays(corpus):
    result = artdump.load(find(corpus, "dialer")).analyze()
    summary = result.summary.iloc[0]
    assert (summary.records, summary.objects) == (43_687, 42_391)
    assert (summary.runtime, summary.what_if, summary.layout) == ("dalvik", True, "Android 14")
    assert summary.flags_checked == 0
    assert summary.pointer_size is pd.NA
    assert result.overhead.set_index("space").classes.to_dict() == {"app": 38, "zygote": 3533}


@pytest.mark.parametrize("name", ["art16", "art16-base"])
def test_rebuilt_words_equal_the_stored_ones(corpus, name):
    heap = artdump.load(find(corpus, name))
    classes, summary = heap.classes(), heap.summary().iloc[0]
    assert classes["flags"].tolist() == classes.stored_flags.tolist()
    assert classes.set_index("name")["flags"]["long[]"] == 0xC0001001
    assert (summary.flags_checked, summary.flags_matched) == (1126, 1126)
    assert (summary.layout, summary.scheme, summary.pointer_size) == ("Android 16", "B", 8)
    assert heap.warnings == []
    (cost,) = heap.overhead().itertuples()
    assert cost.low == cost.bytes == cost.high > 0


@pytest.mark.parametrize("name", SMALL)
def test_scan_and_marking_agree_with_the_plain_implementations(corpus, name):
    path = find(corpus, name)
    heap = artdump.load(path, snapshot=1)
    plain = plain_reader.read(open_source(path, bool).data.tobytes())
    naive = NaiveHeap(plain)
    assert_same_heap(heap, plain, naive)
    assert_same_marking(heap, naive, "cms")
    assert_same_marking(heap, naive, "cc", "partial", clear_soft=True)


@pytest.mark.parametrize("name", WITH_AHAT)
def test_marked_set_is_what_ahat_calls_strong_soft_or_finalizer(corpus, name):
    flagged = artdump.load(find(corpus, name))._session.flagged
    ids = flagged.heap.objects.ids
    ahat = ahat_table(corpus, name).drop(flagged.heap.snapshot.invented.ids.tolist())
    assert sorted(ahat.index) == ids.tolist()
    for clear_soft, kept in ((False, ["strong", "soft", "finalizer"]), (True, ["strong", "finalizer"])):
        marked = ids[collect(flagged, Request.of("cms", "full", clear_soft)).marks == 1]
        assert set(marked.tolist()) == set(ahat.index[ahat.reachability.isin(kept)])


@pytest.mark.parametrize("name", ["art16", "art16-base"])
def test_sizes_are_the_gaps_between_addresses(corpus, name):
    """ART packs a region's objects end to end, so the ids are an oracle that owes nothing to our rules."""
    model = artdump.load(find(corpus, name))._session.heap
    gaps = (model.objects.ids[1:] - model.objects.ids[:-1]).astype("int64")
    sizes = model.sizes.of_objects[:-1]
    assert (sizes <= gaps).all()
    assert (sizes == gaps).mean() > 0.95


def test_jvm_sizes_equal_jmaps(corpus):
    heap = artdump.load(find(corpus, "mat-sun_jdk6_30_x64_compressedOops"))
    classes = heap.classes().set_index("name")
    each = classes.shallow_bytes / classes.instances
    names = ["java.lang.String", "java.util.HashMap", "java.lang.Thread", "java.lang.Object"]
    assert each[names].tolist() == [32, 48, 112, 16]
    assert heap.summary().size_model[0] == "HotSpot, 12-byte headers and 4-byte references"


def test_a_jvm_without_compressed_references_is_recognised(corpus):
    # JDK 5 had no compressed references.
    summary = artdump.load(find(corpus, "mat-sun_jdk5_64bit")).summary()
    assert summary.size_model[0] == "HotSpot, 16-byte headers and 8-byte references"


def test_each_snapshot_of_a_file_can_be_read(corpus):
    path = find(corpus, "mat-oracle_jdk7_21_hprofagent")
    data = open_source(path, bool).data.tobytes()
    for number in (1, 2):
        records = artdump.load(path, snapshot=number).summary().records[0]
        assert records == len(plain_reader.read(data, number).records)
    assert "snapshot 2 of 2" in artdump.load(path).warnings[0]
