"""Rare records, odd lengths and missing pieces in HPROF files."""

from itertools import compress

import pytest

import artdump
from artdump_parsers.formats import read_snapshot
from artdump_parsers.hprof import outline, scan
from artdump_parsers.hprof.records import RECORD_HEADER, SubTag, Tag, records_for
from artdump_parsers.model.value_types import ValueType
from dumpbuilder import ROOT_KINDS, Dump, RawDump, several_snapshots
from tests.support.random_heaps import random_heap

OBJECT, LONGS, NODE = 0x100, 0x200, 0x300


def start(id_size=4, version="1.0.3", is_rooted=True):
    """A file with three classes' names, and the sub-records that define them."""
    raw = RawDump(id_size, version)
    for class_id, name in ((OBJECT, "java.lang.Object"), (LONGS, "long[]"), (NODE, "app.Node")):
        raw.load_class(class_id, name)
    fields = [{"name": raw.string("next"), "type": ValueType.OBJECT}]
    classes = [
        raw.sub(SubTag.CLASS_DUMP, id=OBJECT, instance_size=8),
        raw.sub(SubTag.CLASS_DUMP, id=LONGS, superclass=OBJECT),
        raw.sub(SubTag.CLASS_DUMP, id=NODE, superclass=OBJECT, instance_size=12, fields=fields),
        *[raw.sub(SubTag.ROOT_STICKY_CLASS, id=LONGS)] * is_rooted,
    ]
    return raw, b"".join(classes)


def node(raw, id, next=0):
    return raw.sub(SubTag.INSTANCE_DUMP, id=id, class_id=NODE, data=raw.records.id.build(next))


def instances(heap, name):
    classes = heap.classes()
    return classes.instances[classes.name == name].sum()


def marked(heap, kind="normal"):
    return heap.loads().set_index("kind").objects[kind]


@pytest.mark.parametrize("id_size", [4, 8])
def test_every_top_level_record_is_passed_over(load, id_size):
    raw, classes = start(id_size)
    for tag in records_for(id_size).bodies.keys() - {Tag.STRING, Tag.LOAD_CLASS, Tag.HEAP_DUMP_END}:
        raw.record(tag)
    raw.segment(classes)
    raw.record(0x77, b"a tag from the future")
    raw.segment(node(raw, 0x1000))
    raw.end()
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (True, 1)
    assert "1 record of an unknown kind, the first with tag 0x77" in heap.warnings[0]


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize("kind", ROOT_KINDS)
def test_every_root_kind_holds_its_object_but_unreachable_does_not(load, kind, id_size):
    dump = Dump(id_size=id_size)
    dump.root(dump.new(dump.define("app.Node", fields={"next": "object"})), kind, thread=7)
    assert marked(load(dump)) == (kind != "unreachable")


def test_constant_pools_and_arrays_without_data(load):
    raw, classes = start()
    raw.load_class(0x400, "app.Old")
    constants = [
        {"index": 1, "type": ValueType.LONG, "value": 5},
        {"index": 2, "type": ValueType.BYTE, "value": 1},
    ]
    statics = [{"name": raw.string("held"), "type": ValueType.OBJECT, "value": 0x1000}]
    raw.segment(
        classes,
        raw.sub(SubTag.CLASS_DUMP, id=0x400, superclass=OBJECT, constants=constants, statics=statics),
        raw.sub(SubTag.PRIMITIVE_ARRAY_NODATA, id=0x2000, count=2**28, type=ValueType.LONG),
        node(raw, 0x1000),
        raw.sub(SubTag.ROOT_STICKY_CLASS, id=0x400),
    )
    raw.end()
    heap = load(raw)
    assert heap.classes().set_index("name").shallow_bytes["long[]"] == 16 + 2**31
    assert marked(heap) == 1


def test_b13_a_class_that_is_written_twice(load):
    raw, classes = start()
    root = raw.sub(SubTag.ROOT_UNKNOWN, id=0x1000)
    raw.segment(classes, node(raw, 0x1000), node(raw, 0x1000, 0x2000), node(raw, 0x2000), classes, root)
    raw.end()
    heap = load(raw)
    assert (instances(heap, "app.Node"), marked(heap), heap.summary().classes[0]) == (2, 1, 3)
    assert heap.complete
    assert "4 records" in heap.warnings[0]


def test_an_instance_shorter_than_its_class_is_not_read(load):
    raw, classes = start()
    raw.heap_dump(
        classes, raw.sub(SubTag.ROOT_UNKNOWN, id=8), raw.sub(SubTag.INSTANCE_DUMP, id=8, class_id=NODE)
    )
    heap = load(raw)
    assert not heap.analyze().complete
    assert instances(heap, "app.Node (unreadable)") == 1


def test_b23_classes_without_names_get_one_from_their_id(load):
    raw, classes = start()
    raw.heap_dump(
        classes,
        raw.sub(SubTag.CLASS_DUMP, id=0x500, superclass=OBJECT),
        raw.sub(SubTag.CLASS_DUMP, id=0x600, superclass=OBJECT),
        raw.sub(SubTag.OBJECT_ARRAY_DUMP, id=0x1000, class_id=0x600, elements=[0]),
    )
    kinds = load(raw).classes().set_index("name").kind
    assert (kinds["class@0x500"], kinds["class@0x600[]"]) == ("no_references", "object_array")


def test_only_made_up_names_count_as_unnamed(tmp_path):
    raw, classes = start()
    raw.load_class(0x400, "class@0x400")
    raw.heap_dump(
        classes,
        *(raw.sub(SubTag.CLASS_DUMP, id=each, superclass=OBJECT) for each in (0x400, 0x500)),
        raw.sub(SubTag.INSTANCE_DUMP, id=0x1000, class_id=0x600),
        raw.sub(SubTag.OBJECT_ARRAY_DUMP, id=0x2000, class_id=0x700, elements=[0]),
    )
    (tmp_path / "dump").write_bytes(raw.to_bytes())
    found = read_snapshot(tmp_path / "dump").classes
    assert list(compress(found.names, found.is_unnamed)) == ["class@0x500", "class@0x600", "class@0x700[]"]


def test_invented_arrays_may_lie_in_another_order_than_their_owners(tmp_path):
    raw, classes = start()
    overhead = {"name": raw.string("$classOverhead"), "type": ValueType.OBJECT}
    raw.load_class(0x400, "java.lang.Class")
    raw.heap_dump(
        classes,
        raw.sub(SubTag.CLASS_DUMP, id=0x400, superclass=OBJECT, instance_size=100),
        raw.sub(SubTag.CLASS_DUMP, id=0x500, superclass=OBJECT, statics=[overhead | {"value": 0x2000}]),
        raw.sub(SubTag.CLASS_DUMP, id=0x600, superclass=OBJECT, statics=[overhead | {"value": 0x1000}]),
        raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=0x1000, type=ValueType.BYTE, count=16, data=bytes(16)),
        raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=0x2000, type=ValueType.BYTE, count=8, data=bytes(8)),
    )
    (tmp_path / "dump").write_bytes(raw.to_bytes())
    found = read_snapshot(tmp_path / "dump").classes
    assert found.stored.class_sizes[found.is_unnamed].tolist() == [108, 116]


def test_a_cycle_of_superclasses_is_broken(load):
    raw, classes = start()
    cycle = [
        raw.sub(SubTag.CLASS_DUMP, id=one, superclass=other) for one, other in ((8, 16), (16, 8), (24, 8))
    ]
    raw.heap_dump(classes, *cycle)
    heap = load(raw)
    assert not heap.complete
    assert heap.classes().kind.isna().sum() == 3


@pytest.mark.parametrize("name", ["Fånark", "smile\U0001f600", "nul\0", "$Proxy3", "a$$Lambda$1"])
def test_names_are_decoded(load, name):
    dump = Dump()
    dump.define(name)
    assert name in load(dump).classes().name.tolist()


def test_an_unknown_tag_loses_only_the_rest_of_its_segment(load):
    raw, classes = start()
    raw.segment(classes, node(raw, 0x1000), b"\x77", node(raw, 0x2000))
    raw.segment(node(raw, 0x3000))
    raw.end()
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (False, 2)
    assert "lost 22 bytes of the heap to an unknown tag 0x77" in heap.warnings[0]


def test_a_killed_writer_leaves_a_partial_result(load):
    raw, classes = start(8, "1.0.1")
    raw.heap_dump(classes, node(raw, 0x1000), node(raw, 0x2000)[:-3], length=0)
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (False, 1)


@pytest.mark.parametrize("wraps", [False, True], ids=["segments", "one length that wraps"])
def test_a_file_past_4_gib(tmp_path, wraps):
    raw, classes = start(8, "1.0.2")
    count, path = 2**28, tmp_path / "sparse.hprof"
    arrays = [
        raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=n << 32, count=count, type=ValueType.LONG) for n in (1, 2, 3)
    ]
    last = node(raw, 0x1000, 3 << 32) + raw.sub(SubTag.ROOT_UNKNOWN, id=0x1000)
    pieces = [(classes, 0), *((array, 8 * count) for array in arrays), (last, 0)]

    def header(tag, length):
        return RECORD_HEADER.build({"tag": tag, "microseconds": 0, "length": length % 2**32})

    with path.open("wb") as file:
        file.write(raw.to_bytes())
        if wraps:
            file.write(header(Tag.HEAP_DUMP_SEGMENT, sum(len(data) + hole for data, hole in pieces)))
        for data, hole in pieces:
            file.write(data if wraps else header(Tag.HEAP_DUMP_SEGMENT, len(data) + hole) + data)
            file.seek(hole, 1)
        file.write(header(Tag.HEAP_DUMP_END, 0))
    heap = artdump.load(path)
    assert heap.complete
    assert heap.classes().set_index("name").shallow_bytes["long[]"] == 3 * (16 + 2**31)
    assert (marked(heap), marked(heap, "primitive_array")) == (1, 1)


def test_batches_and_blocks_change_nothing(load, monkeypatch):
    data = random_heap(5).to_bytes(shuffle=5)
    whole = load(data).analyze()
    monkeypatch.setattr(scan, "_BYTES_IN_A_BLOCK", 300)
    monkeypatch.setattr(outline, "_BATCH_LENGTH", 2)
    monkeypatch.setattr("artdump_parsers.compute.blocks.BLOCK_LENGTH", 7)
    pieced = load(data).analyze()
    assert all(pieced[name].equals(whole[name]) for name in whole.keys() - {"summary"})


@pytest.mark.parametrize("segments", [True, False])
def test_a_cut_after_a_whole_snapshot_is_partial_unless_that_one_was_asked_for(load, segments):
    dump = Dump(android="jvm")
    first, both = dump.to_bytes(segments=segments), several_snapshots(dump, dump, segments=segments)
    for length in (len(first) + 4, len(first) + 12, len(both) - 20):
        heap = load(both[:length])
        assert (heap.complete, heap.summary().snapshot[0]) == (False, 1)
    assert load(both[:-20], snapshot=1).complete


def test_bytes_after_the_end_are_only_a_warning(load):
    heap = load(Dump().to_bytes() + bytes(100))
    assert heap.complete
    assert "the last 100 bytes" in heap.warnings[0]


def test_an_empty_segment_ahead_of_a_name(load):
    raw, classes = start()
    raw.segment()
    raw.append(RECORD_HEADER.build({"tag": Tag.STRING, "microseconds": 77, "length": 5}) + b"\0\0\0\1x")
    raw.segment(classes, node(raw, 0x1000))
    raw.end()
    assert load(raw).complete


def test_a_dump_without_names_is_partial(load):
    raw, classes = start()
    raw.parts.clear()
    raw.heap_dump(classes)
    heap = load(raw)
    assert (heap.complete, heap.warnings[0]) == (False, "the dump has no name for 3 classes")


def test_a_dump_without_roots_says_so(load):
    raw, classes = start(is_rooted=False)
    raw.heap_dump(classes)
    assert load(raw).warnings == ["the dump lists no roots, so nothing in it is reachable"]


def test_a_dump_with_only_the_flags_among_its_class_fields(load):
    raw, _ = start()
    flags = [{"name": raw.string("$class$classFlags"), "type": ValueType.INT, "value": 1}]
    raw.heap_dump(
        raw.sub(SubTag.CLASS_DUMP, id=OBJECT, instance_size=8, statics=flags),
        raw.sub(SubTag.CLASS_DUMP, id=NODE, superclass=OBJECT, instance_size=8, statics=flags),
        raw.sub(SubTag.ROOT_STICKY_CLASS, id=NODE),
    )
    result = load(raw).analyze()
    summary = result.summary.iloc[0]
    assert (summary.scheme, summary.what_if, summary.flags_matched, summary.bytes) == ("A", False, 2, 2 * 120)
    assert result.collection.marked[0] == 2


@pytest.mark.parametrize(
    "options", [{"snapshot": "1"}, {"snapshot": 1.5}, {"pointer_size": 2}, {"android": 3}]
)
def test_the_library_refuses_wrong_arguments(load, options):
    with pytest.raises(artdump.UsageError):
        load(Dump(), **options)


def test_a_file_that_is_rewritten_between_the_two_scans_is_refused(load, monkeypatch):
    walk = scan._walk

    def find_less_the_second_time(data, shapes, starts, ends, place, columns):
        return walk(data, shapes, starts, starts if len(columns.ids) else ends, place, columns)

    monkeypatch.setattr(scan, "_walk", find_less_the_second_time)
    with pytest.raises(artdump.InputError, match="changed while"):
        load(Dump())
