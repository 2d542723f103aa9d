"""Traces and mappings: cut, damaged or past a limit."""

import pytest

from artdump_parsers import limits
from artdump_parsers.errors import InputError
from artdump_parsers.formats import read_snapshot
from artdump_parsers.mapping import read_mapping
from artdump_parsers.perfetto.schema import HeapGraph, HeapGraphObject, HeapGraphType
from dumpbuilder.perfetto import compressed, graph_packets, process_tree
from dumpbuilder.perfetto.packets import packet, packets_of_graph
from dumpbuilder.perfetto.wire import blob, message, number, packed
from fuzzing.heaps import small_heap


@pytest.fixture(scope="module")
def heap():
    return small_heap()


@pytest.fixture
def read(tmp_path):
    def read(*packets):
        path = tmp_path / "trace"
        path.unlink(missing_ok=True)
        path.write_bytes(b"".join(packets))
        return read_snapshot(path)

    return read


def graph(*records):
    return packets_of_graph(records, pid=7, timestamp=1, packet_bytes=1 << 30)


def type_with_fields(count):
    fields = packed(HeapGraphType.REFERENCE_FIELD_ID, range(1, count + 1))
    name, size = blob(HeapGraphType.CLASS_NAME, "Wide"), number(HeapGraphType.OBJECT_SIZE, 8 + 4 * count)
    return message(HeapGraph.TYPES, number(HeapGraphType.ID, 1), name, size, fields)


def instance(*parts):
    head = number(HeapGraphObject.ID_DELTA, 2) + number(HeapGraphObject.TYPE_ID, 1)
    return message(HeapGraph.OBJECTS, head, *parts)


@pytest.mark.parametrize(
    "pack", [lambda each: each, lambda each: compressed([each])], ids=["plain", "deflate"]
)
def test_a_cut_anywhere_keeps_the_objects_ahead_of_it(read, heap, pack):
    data, counts = b"".join(map(pack, graph_packets(heap, packet_bytes=500))), []
    truth = {each.id for each in heap.objects}
    for length in range(len(data) // 5, len(data), len(data) // 25):
        snapshot = read(data[:length])
        assert f"of {length:,}" in snapshot.losses[0].cause or "ends early" in snapshot.losses[0].cause
        assert set(snapshot.objects.ids.tolist()) <= truth
        counts.append(len(snapshot.objects))
    assert counts == sorted(counts)
    assert counts[0] < counts[-1] == len(truth)


def test_a_damaged_packet_is_located(read, heap):
    first, rest = process_tree({1000: "app"}), graph_packets(heap)
    packed_badly = compressed([first])[:-1] + b"\xff"
    (loss,) = read(first, packed_badly, *rest).losses
    assert loss.cause == f"1 compressed packet cannot be unpacked, at byte {len(first) + 5}"
    for last in (rest, [compressed(rest)]):
        (loss,) = read(first, packet(b"\x07"), *last).losses
        assert loss.cause == f"the trace has 1 malformed packet, at byte {len(first) + 5}"


def test_a_graph_without_types_or_objects(read):
    with pytest.raises(InputError, match="is empty"):
        read(*graph())


def test_slots_that_no_object_lists_are_not_allocated(read):
    with pytest.raises(InputError, match="claim 900,000,000 references"):
        read(*graph(type_with_fields(30_000), instance() * 30_000))


def test_references_that_name_no_field_are_kept_without_a_search_for_each(read):
    # A search of every slot for each of these would take minutes.
    count = 400_000
    names = blob(HeapGraphObject.REFERENCE_FIELD_ID, b"\x00" * count)
    targets = blob(HeapGraphObject.REFERENCE_OBJECT_ID, b"\x02" * count)
    references = read(*graph(type_with_fields(200_000), instance(names, targets))).contents.references()
    assert (references.targets == 0).sum() == count


@pytest.mark.parametrize("limit", [{"max_objects": 50}, {"max_depth": 2}, {"max_name_length": 20}])
def test_limits(read, heap, limit):
    (flag,) = limit
    with (
        limits.applied(limits.Limits(**limit)),
        pytest.raises(limits.LimitError, match=flag.replace("_", "-")),
    ):
        read(*graph_packets(heap))


@pytest.mark.parametrize("digits", [20, 5000])
def test_a_method_with_an_impossible_line_is_passed_over(tmp_path, digits):
    absurd = "9" * digits
    lines = [f"1:{absurd}:void one():5 -> a", f"1:9:void two():{absurd} -> a", "1:9:void three():30 -> a"]
    (tmp_path / "mapping").write_text("\n  ".join(["app.Node -> a.a:", *lines]))
    assert read_mapping(tmp_path / "mapping").classes["a.a"].frame("a", 2) == ("app.Node", "three", 30)


@pytest.mark.parametrize("text", ["{} -> a:", "b -> a:\n  int {} -> a"])
def test_a_mapped_name_past_the_limit(tmp_path, text):
    (tmp_path / "mapping").write_text(text.format("x" * 5000))
    with pytest.raises(limits.LimitError, match="5,000 bytes"):
        _ = read_mapping(tmp_path / "mapping").classes["a"].fields
