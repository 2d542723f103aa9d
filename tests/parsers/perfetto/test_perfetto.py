"""Built heaps as traces, held against the builder's own knowledge and against the same heaps as HPROF."""

import gzip
import random
import zipfile

import numpy as np
import pandas as pd
import pytest

import artdump
from artdump.heap.values import Values
from artdump_parsers.perfetto.recognition import is_trace
from dumpbuilder import Dump, Library, layout, write_phone
from dumpbuilder.library import REGISTRY
from dumpbuilder.objects import JavaClass
from dumpbuilder.perfetto import (
    TRACE_DIALECTS,
    compressed,
    graph_packets,
    process_tree,
    to_trace,
    write_phone_trace,
)
from tests.support.built_device import count_of, process, size_of
from tests.support.random_heaps import random_heap

same = pd.testing.assert_frame_equal


def classes_of(dump):
    return [each for each in dump.objects if isinstance(each, JavaClass)]


@pytest.mark.parametrize("pointer_size", [4, 8])
@pytest.mark.parametrize("android", TRACE_DIALECTS)
def test_every_release_gives_the_built_objects_and_kinds(load, android, pointer_size):
    dump = random_heap(pointer_size, android, pointer_size)
    heap = load(to_trace(dump))
    model, summary = heap._session.heap, heap.summary().iloc[0]
    built = sorted(dump.objects, key=lambda each: each.id)
    assert heap.complete
    assert model.objects.ids.tolist() == [each.id for each in built]
    assert model.sizes.of_objects.tolist() == [each.size for each in built]
    assert [model.classes.names[row] for row in model.objects.classes] == [each.cls.name for each in built]
    assert model.objects.lengths.tolist() == [each.length if each.cls.component else 0 for each in built]
    assert (summary.pointer_size, summary.scheme) == (pointer_size, dump.dialect.flag_scheme)
    assert dump.dialect.release in model.origin.releases
    assert summary.flags_matched == summary.flags_checked
    assert (summary.flags_checked > 10) == (android != "11")
    table = heap.classes().set_index("id")
    for cls in classes_of(dump):
        kind, flags = table.loc[hex(cls.id), ["kind", "flags"]]
        is_hidden = pd.isna(kind) and android == "11" and all(each.cls is not cls for each in built)
        assert is_hidden or kind == cls.kind
        assert pd.isna(flags) or flags == cls.flags


def graph_of(heap):
    model = heap._session.heap
    starts, targets = model.references
    names = [*model.objects.ids.tolist(), "dangling", None]
    return {
        names[row]: [names[target] for target in targets[starts[row] : starts[row + 1]]]
        for row in np.flatnonzero(model.described_classes(np.arange(len(model.objects))) < 0)
    }


def same_loads(ours, theirs):
    """But for a class's native roots, which each input lets estimate in its own way."""
    estimated = dict.fromkeys(["mark_bits", "tails", "native_roots"], 0)
    same(*(table[table.kind != "class"] for table in (ours, theirs)))
    same(*(table.assign(**estimated) for table in (ours, theirs)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("android", ["16", "16-qpr2"])
def test_hprof_and_trace_agree(load, android, seed):
    dump = random_heap(seed, android)
    if android == "16":
        for cache in (each for each in dump.objects if each.cls.kind == "dex_cache"):
            cache.natively_held.clear()
    hprof, trace = load(dump), load(to_trace(dump))
    for table in ("flags", "spaces"):
        same(getattr(trace, table)(), getattr(hprof, table)())
    same_loads(trace.loads(), hprof.loads())
    same_loads(trace.loads(collection="everything"), hprof.loads(collection="everything"))
    assert android == "16" or graph_of(trace) == graph_of(hprof)


@pytest.mark.parametrize("android", ["11", "12", "13", "14", "15"])
def test_older_releases_fill_the_same_slots_but_for_referents(load, android):
    dump = random_heap(1, android)
    heap = load(to_trace(dump))
    model, values = heap._session.heap, Values(heap._session.heap)
    names = [*model.objects.ids.tolist(), "unknown", None]
    for each in dump.objects:
        row = np.array([names.index(each.id)])
        for declarer, slots in getattr(each, "slots", {}).items():
            for name in (name for name, kind in slots.types.items() if kind == "object"):
                since = "13" if each.cls.kind == "phantom_reference" else "15"
                is_hidden = isinstance(slots[name], int) or (name == "referent" and android < since)
                expected = "unknown" if is_hidden else slots[name] and slots[name].id
                assert names[values.references(row, declarer.name, name)[0]] == expected
    assert any("referents" in warning for warning in heap.warnings) == (android < "15")
    assert any("spaces" in warning for warning in heap.warnings)


def test_the_phone_heap_agrees_too(tmp_path):
    shape = {"objects": 6000, "classes": 300, "android": "16"}
    hprof = artdump.load(write_phone(tmp_path / "a", **shape))
    trace = artdump.load(write_phone_trace(tmp_path / "b", **shape))
    for table in ("flags", "spaces"):
        same(getattr(trace, table)(), getattr(hprof, table)())
    same_loads(trace.loads(), hprof.loads())


@pytest.mark.parametrize("pointer_size", [4, 8])
@pytest.mark.parametrize("android", ["11", "14", "16", "16-qpr2"])
def test_the_range_holds_each_class_s_true_cost(load, monkeypatch, android, pointer_size):
    dump = random_heap(3, android, pointer_size, classes=150)
    heap = load(to_trace(dump))
    without_field = layout.class_struct_size(dump.dialect) - 4
    monkeypatch.setattr(layout, "class_struct_size", lambda _dialect: without_field)
    costs, truths = heap._session.flagged.costs, []
    for cls in sorted(classes_of(dump), key=lambda each: each.id):
        vtable = cls.vtable_length if cls.instantiable else None
        smaller = layout.class_object_size(dump.dialect, cls.statics.types, vtable, cls.reference_offsets)
        truths.append(cls.size - layout.round_up(smaller))
    assert (costs.low[0] <= truths).all()
    assert (costs.high[0] >= truths).all()
    assert heap.overhead().low.sum() <= sum(truths) <= heap.overhead().high.sum()
    assert not any("formula" in warning for warning in heap.warnings)


def test_a_stated_kind_that_differs_is_a_mismatch(load):
    dump = Dump()
    dump.define("app.Odd", {"next": "object"}, stored_flags=0x1)
    (row,) = load(to_trace(dump)).mismatches().to_dict("records")
    assert (row["name"], row["flags"], row["stored_flags"]) == ("app.Odd", 0, 1)


@pytest.mark.parametrize(("android", "size"), [("12", None), ("13", 5000)])
def test_only_a_registry_s_size_has_a_value(load, android, size):
    dump = Dump(android)
    library = Library(dump)
    library.register_native(library.thread("main"), 5001)
    heap = load(to_trace(dump))
    values = Values(heap._session.heap)
    found = values.numbers(values.instances_of(REGISTRY), REGISTRY, "size")
    assert (found.values[0] if found.is_known[0] else None) == size
    assert any("native sizes" in warning for warning in heap.warnings) == (size is None)
    assert not values.numbers(values.instances_of("java.lang.Thread"), "java.lang.Thread", "tid").is_known[0]
    assert values.texts(values.instances_of("java.lang.String")) == [None]


def test_two_classes_of_one_name_keep_their_own_statics(load):
    dump = Dump()
    held = [dump.string(text) for text in "ab"]
    for each in held:
        dump.define("app.Twice", statics={"name": each}, loader=dump.loader())
    model = load(to_trace(dump))._session.heap
    assert model.objects.ids[Values(model).static_references("app.Twice", "name")].tolist() == [
        each.id for each in held
    ]


@pytest.fixture
def several(tmp_path):
    """Interleaved: two dumps of pid 10, one of 20, and one of 30, which has no name."""
    heaps = {pid: process(nodes=pid, android="16") for pid in (10, 20, 30)}
    earlier = graph_packets(process(nodes=1, android="16"), 10, timestamp=1)
    streams = [graph_packets(heap, pid, timestamp=2, packet_bytes=900) for pid, heap in heaps.items()]
    mixed = [each[index] for index in range(max(map(len, streams))) for each in streams if each[index:]]
    path = tmp_path / "device.pftrace"
    names = process_tree({10: "com.example", 20: "system_server"})
    path.write_bytes(b"".join([*earlier, compressed(mixed[:9]), *mixed[9:], names]))
    return path, heaps


def test_a_process_and_its_snapshot_are_chosen(run, several):
    path, heaps = several
    for wanted, pid in (("com.example", 10), (20, 20), ("30", 30)):
        assert artdump.load(path, process=wanted).summary().objects[0] == len(heaps[pid].objects)
    assert artdump.load(path, process=10, snapshot=1).summary().objects[0] == len(heaps[10].objects) - 9
    assert run("classes", path, "--process", "system_server").status == 0
    for options in ([], ["--process", "other"]):
        refused = run("analyze", path, *options)
        assert (refused.status, refused.err.count("\n")) == (2, 1)
        assert "com.example (pid 10), system_server (pid 20), pid 30." in refused.err
    assert run("analyze", path, "--process", 20, "--snapshot", 2).status == 2


def test_device_takes_each_process_and_shares_their_zygote(several):
    path, heaps = several
    result = artdump.analyze_device(path, workers=1)
    assert result.complete
    assert dict(zip(result.processes.pid, result.processes.name, strict=True)) == {
        10: "com.example",
        20: "system_server",
        30: "pid 30",
    }
    spaces = result.spaces.set_index("space")
    assert spaces.objects["app"] == sum(count_of(heap, "app") for heap in heaps.values())
    assert spaces.bytes["zygote"] == size_of(heaps[10], "zygote")
    assert spaces.naive_bytes["image"] == 3 * size_of(heaps[10], "image")


@pytest.mark.parametrize("command", ["analyze", "classes", "cost", "replay"])
@pytest.mark.parametrize("android", ["11", "14", "16-qpr2"])
def test_commands_take_a_packed_trace(run, tmp_path, android, command):
    with zipfile.ZipFile(tmp_path / "t", "w") as archive:
        archive.writestr("notes", "\nread me")
        archive.writestr("trace", gzip.compress(to_trace(random_heap(0, android))))
    options = {"cost": ["--header-bytes", 4]}.get(command, [])
    assert run(command, tmp_path / "t", *options).status == 0


def test_objects_after_lost_packets_get_no_wrong_address(load):
    dump = random_heap(0, "16")
    packets = graph_packets(dump, packet_bytes=1000)
    heap = load(b"".join(packets[:2] + packets[3:]))
    assert not heap.complete
    assert "were lost" in heap.warnings[0]
    sizes = dict(
        zip(
            heap._session.heap.objects.ids.tolist(), heap._session.heap.sizes.of_objects.tolist(), strict=True
        )
    )
    assert sizes.keys() < {each.id for each in dump.objects}
    assert all(each.id in sizes for each in dump.objects if each.space == "app")


def test_cuts_and_damaged_compression_are_partial(load, run, tmp_path):
    packets = graph_packets(random_heap(0, "16"), packet_bytes=1000)
    broken = compressed(packets[3:5])[:-4] + b"\0\0\0\0"
    for data, cause in (
        (b"".join(packets[:-1]), "ends early"),
        (b"".join(packets)[:-9], "cut off"),
        (b"".join([*packets[:3], broken, *packets[5:]]), "cannot be unpacked"),
    ):
        (tmp_path / "t").write_bytes(data)
        partial = run("analyze", tmp_path / "t")
        assert partial.status == 4
        assert cause in partial.err


def test_a_trace_without_a_graph_says_how_to_get_one(run, tmp_path):
    (tmp_path / "t").write_bytes(process_tree({1: "init"}))
    refused = run("analyze", tmp_path / "t")
    assert (refused.status, refused.err.count("\n")) == (3, 1)
    assert "android.java_hprof" in refused.err
    (tmp_path / "d").write_bytes(Dump().to_bytes())
    assert run("analyze", tmp_path / "d", "-o", tmp_path / "t").status == 2
    assert run("analyze", tmp_path / "d", "--process", 1).status == 2


@pytest.mark.parametrize("head", [b"", b"\n", b"\n\n# notes\n" * 60, b"\n\0" * 99, b"\n\x03\xff\xff\xff\0"])
def test_other_files_are_no_traces(head):
    assert not is_trace(head)


@pytest.mark.parametrize("android", ["11", "16-qpr2"])
def test_changed_bytes_give_a_result_or_one_error(load, android):
    data, rng = to_trace(random_heap(2, android, objects=30, classes=4)), random.Random(0)
    for _ in range(100):
        damaged = bytearray(data)
        for _ in range(rng.choice([1, 3, 10])):
            damaged[rng.randrange(len(data))] = rng.choice([0, 1, 2, 0x7F, 0xFF, rng.randrange(256)])
        try:
            heap = load(bytes(damaged))
            heap.analyze()
            heap.owners()
        except artdump.ArtdumpError:
            continue
