"""Retained and native sizes from traces: the same as from HPROF, and as Perfetto's examples state them."""

import pandas as pd
import pytest

from dumpbuilder import Dump, Library
from dumpbuilder.perfetto import to_trace
from tests.parsers.perfetto.test_perfetto_schema import serialised
from tests.support.random_heaps import random_heap


def objects_of(heap):
    return heap.objects(retain="unreachable").set_index("id").sort_index()


@pytest.fixture
def example(corpus, load):
    return lambda name: load(serialised((corpus / "perfetto" / f"heap_graph_{name}.textproto").read_text()))


@pytest.mark.parametrize("retain", ["strong", "soft", "unreachable"])
@pytest.mark.parametrize("seed", range(3))
def test_hprof_and_trace_retain_alike(load, seed, retain):
    dump = random_heap(seed, "16-qpr2")
    hprof, trace = (load(each).objects(retain=retain) for each in (dump, to_trace(dump)))
    columns = ["id", "class", "space", "reachability", "shallow_bytes", "dominator", "retained_bytes"]
    pd.testing.assert_frame_equal(trace[columns], hprof[columns])


@pytest.mark.parametrize("android", ["13", "16"])
def test_native_bytes_go_to_their_owner(load, android):
    dump = Dump(android)
    library = Library(dump)
    owner = library.thread("main")
    library.register_native(owner, 5001)
    assert objects_of(load(to_trace(dump))).native_bytes[hex(owner.id)] == 5000


def test_the_native_size_example(example):
    native = objects_of(example("native_size")).set_index("class").native_bytes
    assert (native["android.graphics.Bitmap"], native["android.os.BinderProxy"]) == (123_456, 0)


def test_the_dominator_example(example):
    table = example("for_dominator_tree").objects().set_index("class")
    top = table[table.dominator == "root"]
    assert top.retained_bytes.to_dict() == {"R": 39, "S": 1023, "sun.misc.Cleaner": 1024}


def test_the_legacy_example(example):
    assert objects_of(example("legacy")).reachability.value_counts().to_dict() == {
        "strong": 3,
        "unreachable": 3,
    }


def test_show_says_that_values_are_missing(run, tmp_path):
    dump = Dump("16")
    holder = dump.new(dump.define("app.Holder", {"text": "object", "count": "int"}), text="hi")
    held = [holder, holder["text"], dump.array("int", [1, 2]), holder.cls]
    (tmp_path / "t").write_bytes(to_trace(dump))
    for each in held:
        shown = run("show", tmp_path / "t", hex(each.id))
        assert shown.status == 0
        assert "no primitive fields" in shown.err
