"""Traces that pass through Perfetto's own schema, which shares no field number with the reader."""

import re

import pytest
from google.protobuf import text_format
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from artdump.heap.values import Values
from artdump_parsers.io.decompression import zstd_module
from artdump_parsers.perfetto import schema
from dumpbuilder import Dump
from dumpbuilder.perfetto import TRACE_DIALECTS, to_trace
from dumpbuilder.perfetto.packets import packet
from dumpbuilder.perfetto.wire import blob, message, number
from tests.support.random_heaps import random_heap

NEWER_THAN_THE_PACKAGE = {
    "BITMAP_WIDTH_FIELD",
    "BITMAP_HEIGHT_FIELD",
    "ArtProcessMetadata",
    "ART_PROCESS_METADATA",
    "ZSTD_COMPRESSED_PACKETS",
}


def serialised(text):
    # Newer schemas moved the field into an extension, which has the same bytes.
    return text_format.Parse(
        re.sub(r"\[[\w.]+\.heap_graph\]", "heap_graph", text), Trace()
    ).SerializeToString()


@pytest.fixture
def example(corpus):
    return lambda name: serialised((corpus / "perfetto" / f"{name}.textproto").read_text())


def test_field_numbers_are_perfetto_s():
    nested = {"Process": "ProcessTree.Process", "PackageInfo": "PackagesList.PackageInfo"}
    for name, fields in vars(schema).items():
        if isinstance(fields, type) and name not in {"IntEnum", "Wire", "HeapType", *NEWER_THAN_THE_PACKAGE}:
            theirs = Trace.DESCRIPTOR.file.pool.FindMessageTypeByName(
                f"perfetto.protos.{nested.get(name, name)}"
            )
            for field in (each for each in fields if each.name not in NEWER_THAN_THE_PACKAGE):
                assert theirs.fields_by_name[field.name.lower()].number == field


@pytest.mark.parametrize("android", TRACE_DIALECTS)
def test_a_built_trace_survives_perfetto_s_text_form(load, android):
    ours = to_trace(random_heap(5, android))
    theirs = serialised(text_format.MessageToString(Trace.FromString(ours)))
    assert theirs != ours
    for name, table in load(theirs).analyze().items():
        assert name == "summary" or table.equals(load(ours).analyze()[name])


def test_zstd_packets_and_art_s_own_process_name(load):
    dump = Dump()
    name = packet(message(131, number(1, 1000), blob(3, "com.example")))
    heap = load(packet(blob(133, zstd_module().compress(name + to_trace(dump)))), process="com.example")
    assert heap.complete
    assert heap.summary().objects[0] == len(dump.objects)


def test_unpacked_lists_and_unknown_fields(load):
    holder = message(2, number(1, 2), number(2, 1), number(5, 0), b"\xf9\x01" + bytes(8), number(5, 2))
    graph = message(56, holder, message(9, number(1, 1), blob(3, "A[]")), b"\xfd\x01" + bytes(4))
    assert load(packet(graph))._session.heap.references.targets.tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("package", "name", "field"), [("com.example", "app.Cache", "next"), ("x.y", "a", "b")]
)
def test_a_mapping_applies_to_its_own_package(load, package, name, field):
    dump = Dump()
    cls = dump.define("a", {"b": "object"}, {"c": "text"}, loader=dump.loader())
    dump.array(cls, [dump.new(cls, b="x")])
    mapping = f"""packet {{ deobfuscation_mapping {{ package_name: "{package}" obfuscated_classes {{
        obfuscated_name: "a" deobfuscated_name: "app.Cache"
        obfuscated_members {{ obfuscated_name: "b" deobfuscated_name: "next" }}
        obfuscated_members {{ obfuscated_name: "c" deobfuscated_name: "app.Other.TITLE" }} }} }} }}"""
    heap = load(to_trace(dump) + serialised(mapping))
    values = Values(heap._session.heap)
    assert {name, f"{name}[]"} <= set(heap.classes().name)
    assert values.references(values.instances_of(name), name, field)[0] >= 0
    assert len(values.static_references(*(("app.Other", "TITLE") if name != "a" else ("a", "c")))) == 1


def test_the_legacy_example(load, example):
    result = load(example("heap_graph_legacy")).analyze()
    assert (result.summary.objects[0], result.collection.marked[0]) == (6, 3)


def test_the_interleaved_example(load, example):
    data = example("heap_graph_interleaved")
    assert [load(data, process=each).summary().objects[0] for each in ("system_server", 3)] == [4, 1]


def test_the_example_with_spaces_and_a_mapping(load, example):
    heap = load(example("heap_graph"))
    assert heap.spaces().objects.tolist() == [6, 1]
    assert heap.classes().set_index("name").shallow_bytes["DeobfuscatedA"] == 1024
