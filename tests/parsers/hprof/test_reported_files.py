"""Files and record streams that broke other HPROF readers."""

import base64
import gzip
import io
import lzma
import zipfile

import pytest

from artdump_parsers.hprof.records import HeapId, SubTag, Tag
from artdump_parsers.model.value_types import ValueType
from dumpbuilder import Dump
from dumpbuilder.hprof import shrink
from tests.parsers.hprof.test_hprof_records import instances, marked, node, start
from tests.support.framework import App
from tests.support.random_heaps import random_heap

COMMANDS = ["analyze", "classes", "replay", "objects", "owners", "leaks", "duplicates", "bitmaps", "check"]


@pytest.fixture
def written(tmp_path):
    def written(content):
        (tmp_path / "app.hprof").write_bytes(content)
        return tmp_path / "app.hprof"

    return written


def refusals(run, path):
    """What the commands say of a file, each in one line and with nothing else."""
    results = [run(command, path) for command in COMMANDS]
    assert {(each.status, each.out, len(each.err.splitlines())) for each in results} == {(3, "", 1)}
    return {each.err for each in results}


def test_b01_an_empty_file(run, written):
    (line,) = refusals(run, written(b""))
    assert "the file is empty, as a refused or unfinished capture leaves it" in line
    assert "debuggable" in line


def test_b01_a_batch_goes_on_past_an_empty_file(run, written):
    folder = written(b"").parent
    Dump().write(folder / "good.hprof")
    tables = run("device", folder, "--workers", "1", "--format", "json").json["tables"]
    (failure,) = tables["failures"]
    assert (len(tables["processes"]), failure["file"].endswith("app.hprof")) == (1, True)
    assert "empty" in failure["error"]


def test_b02_an_archive_named_hprof(run, load, written):
    dump, packed = Dump(), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner.hprof", dump.to_bytes())
    for content in (packed.getvalue(), gzip.compress(dump.to_bytes())):
        heap = load(content)
        assert (heap.complete, heap.summary().objects[0]) == (True, len(dump.objects))
    (line,) = refusals(run, written(b"7z\xbc\xaf\x27\x1c\0\4secret"))
    assert "a 7-Zip archive" in line
    assert "secret" not in line


@pytest.mark.parametrize(
    ("tag", "missing"), [(SubTag.PRIMITIVE_ARRAY_DUMP, 30), (SubTag.OBJECT_ARRAY_DUMP, 1)]
)
def test_b03_a_cut_inside_a_record(run, load, written, tag, missing):
    raw, classes = start()
    is_primitive = tag is SubTag.PRIMITIVE_ARRAY_DUMP
    last = raw.sub(
        tag,
        id=0x2000,
        **{"type": ValueType.LONG, "data": b"x" * 80} if is_primitive else {"elements": [1, 2]},
    )
    raw.segment(classes, node(raw, 0x1000), last)
    whole = raw.to_bytes()
    heap = load(whole[:-missing])
    assert (heap.summary().objects[0], instances(heap, "app.Node")) == (4, 1)
    assert heap.warnings[0] == (
        f"the file is cut off at byte {len(whole) - missing}, {missing} byte{'s' * (missing > 1)} before the"
        f" end of a record; the last good record ends at byte {len(whole) - len(last)}"
    )
    assert {run(command, written(whole[:-missing])).status for command in COMMANDS} == {4}


def test_b03_a_cut_between_segments(run, load, written):
    raw, classes = start()
    raw.segment(classes, node(raw, 0x1000))
    cut = raw.to_bytes()
    assert load(cut).warnings[0] == f"the file is cut off at byte {len(cut)}, before its end record"
    assert run("check", written(cut)).status == 4
    raw.end()
    assert run("check", written(raw.to_bytes())).status == 0


def test_b04_no_heap_in_the_file(run, written):
    (line,) = refusals(run, written(start()[0].to_bytes()))
    assert "it holds no heap data" in line


@pytest.mark.parametrize("holds_a_node", [False, True])
def test_b05_a_segment_of_length_zero_and_then_a_valid_record(load, holds_a_node):
    raw, classes = start(8, "1.0.2")
    raw.segment(classes, node(raw, 0x1000))
    raw.segment(node(raw, 0x2000) * holds_a_node, length=0)
    raw.segment(node(raw, 0x3000))
    raw.end()
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (True, 2 + holds_a_node)
    assert any("states a length of 0 but holds 33 bytes" in each for each in heap.warnings) == holds_a_node


@pytest.mark.parametrize("rest", [b"", b"\x21\0\0", b"\x77" * 40], ids=["nothing", "a cut", "garbage"])
def test_b05_a_segment_of_length_zero_and_no_valid_record(load, rest):
    raw, classes = start(8, "1.0.2")
    raw.segment(classes, node(raw, 0x1000))
    raw.segment()
    heap = load(raw.to_bytes() + rest)
    assert (heap.complete, instances(heap, "app.Node")) == (False, 1)
    assert f"at byte {len(raw.to_bytes())}" in heap.warnings[0]


def test_b06_a_dump_stripped_by_koom(run, load, written):
    raw, classes = start()
    longs = raw.sub(SubTag.PRIMITIVE_ARRAY_DUMP, id=0x2000, count=100, type=ValueType.LONG)
    body = classes + longs + node(raw, 0x1000, 0x2000) + raw.sub(SubTag.ROOT_UNKNOWN, id=0x1000)
    raw.segment(body, length=len(body) + 800)
    raw.end()
    heap = load(raw)
    assert heap.classes().set_index("name").shallow_bytes["long[]"] == 16 + 800
    assert (marked(heap), marked(heap, "primitive_array")) == (1, 1)
    for command in COMMANDS:
        result = run(command, written(raw.to_bytes()))
        assert (result.status, "KOOM removed" in result.err) == (4, True)
    assert "cannot tell" in heap.duplicates().warnings[-1]


@pytest.mark.parametrize("tag", [Tag.STRING, Tag.LOAD_CLASS, Tag.HEAP_DUMP_SEGMENT])
def test_b07_a_length_far_past_the_end(load, tag):
    raw, classes = start()
    raw.segment(classes, node(raw, 0x1000))
    good = len(raw.to_bytes())
    raw.record(tag, b"\x77" * 1437, length=2_700_000_000)
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (False, 1)
    assert heap.warnings[0] == (
        f"the record at byte {good} states a length of 2,700,000,000 with 1,437 bytes left,"
        f" so the last {1437 + 9 * (tag != Tag.HEAP_DUMP_SEGMENT):,} bytes are lost"
    )


def test_b07_matrix_cuts_names_short_under_their_old_length(load):
    app = App()
    for name in ("app.缓存", "app.订单页面管理器的实现类", "app.Café"):
        app.hold(app.new(name))
    heap = load(shrink.matrix(app.dump.to_bytes()))
    assert heap.summary().objects[0] == len(app.dump.objects)
    assert (
        "states a length of 14 but holds 10 bytes, which were read; 2 more faults cost 0" in heap.warnings[0]
    )
    assert heap.warnings[1].startswith("Matrix removed")


def test_b08_segments_and_a_lone_heap_dump_give_one_graph(load):
    dump = random_heap(3)
    segmented = dump.to_bytes()
    assert segmented.count(b"\x1c\0\0\0\0\0\0") > 3
    one, other = load(segmented), load(dump.to_bytes(segments=False))
    assert (one.complete, other.complete, one.summary().objects[0]) == (True, True, len(dump.objects))
    assert one.objects().equals(other.objects())
    assert one.spaces().equals(other.spaces())


def held_by(load, id_size, root):
    """The spaces of the nodes, and how many are marked, in a heap with a root written byte by byte."""
    raw, classes = start(id_size)
    zygote = b"\xfe" + int(HeapId.ZYGOTE).to_bytes(4) + raw.string("zygote").to_bytes(id_size)
    app = b"\xfe" + int(HeapId.APP).to_bytes(4) + raw.string("app").to_bytes(id_size)
    raw.segment(classes, root, zygote, node(raw, 0x2000), app, node(raw, 0x1000))
    raw.end()
    heap = load(raw)
    assert heap.complete
    objects = heap.objects()
    return objects[objects["class"] == "app.Node"].set_index("id")


@pytest.mark.parametrize("id_size", [4, 8])
@pytest.mark.parametrize(("tag", "more"), [(0x89, 0), (0x8B, 0), (0x8D, 0), (0x8E, 8)])
def test_b09_androids_tags_at_both_id_sizes(load, id_size, tag, more):
    nodes = held_by(load, id_size, bytes([tag]) + (0x1000).to_bytes(id_size) + b"\1" * more)
    assert nodes.space.to_dict() == {"0x1000": "app", "0x2000": "zygote"}
    assert nodes.reachability["0x1000"] == "strong"


@pytest.mark.parametrize(("tag", "level"), [(0x8A, "strong"), (0x8C, "strong"), (0x90, "unreachable")])
def test_b10_obsolete_roots(load, tag, level):
    assert held_by(load, 4, bytes([tag]) + (0x1000).to_bytes(4)).reachability["0x1000"] == level


def test_b10_an_array_without_data(load):
    raw, classes = start()
    raw.segment(classes, b"\xc3" + (0x2000).to_bytes(4) + bytes(4) + (7).to_bytes(4) + b"\x0b", node(raw, 8))
    raw.end()
    heap = load(raw)
    assert (heap.complete, instances(heap, "app.Node")) == (True, 1)
    assert heap.classes().set_index("name").shallow_bytes["long[]"] == 16 + 56


def test_a_dump_in_base64_is_named(run, written):
    (said,) = refusals(run, written(base64.encodebytes(Dump().to_bytes())))
    assert "this is Base64 text" in said


def test_two_dumps_in_one_file_are_named(load):
    data = App().dump.to_bytes()
    heap = load(data + data)
    assert not heap.complete
    assert f"another dump begins at byte {len(data):,}" in heap.warnings[0]


@pytest.mark.parametrize(("after", "is_whole"), [(b"\n", True), (b"exit 0\r\n", True), (b"\x1f", False)])
def test_a_line_after_a_whole_gzip_stream_loses_nothing(load, after, is_whole):
    assert load(gzip.compress(App().dump.to_bytes()) + after).complete == is_whole


def test_a_stripped_dump_is_not_told_to_ask_for_pixels(run, written, corpus):
    data = lzma.decompress((corpus / "hprof/android/dialer.hprof.xz").read_bytes())
    words = " ".join(run("bitmaps", written(shrink.shark(data))).out.split())
    assert ("any that it had were stripped" in words, "dumpheap" in words) == (True, False)
