"""`artdump cost`: other layouts, and a larger or smaller class structure or object header."""

import pytest

import artdump
from dumpbuilder import Dump, layout
from dumpbuilder.objects import Instance, JavaClass, String
from tests.support.random_heaps import random_heap


def app_change(heap, **change):
    table = heap.cost(**change).change
    return table[table.space == "app"].set_index("kind").bytes.to_dict()


@pytest.mark.parametrize(
    ("header_bytes", "expected"),
    [
        # Sizes are 12, 16 + 3, 12 + 4 * 2 and 16 + 8, which round to 16, 24, 24 and 24.
        (4, {"normal": 0, "string": 0, "object_array": 0, "primitive_array": 0}),
        (8, {"normal": 8, "string": 8, "object_array": 8, "primitive_array": 8}),
        (-4, {"normal": -8, "string": -8, "object_array": -8, "primitive_array": -8}),
        # The reference after it must be aligned, so one byte costs as much as four.
        (1, {"normal": 0, "string": 0, "object_array": 0, "primitive_array": 0}),
        (5, {"normal": 8, "string": 8, "object_array": 8, "primitive_array": 8}),
    ],
)
def test_a_header_change_on_paper(load, header_bytes, expected):
    dump = Dump()
    dump.new(dump.define("app.Node", fields={"next": "object"}, space="image"))
    dump.string("abc")
    dump.array("java.lang.Object", 2)
    dump.array("long", 1)
    assert app_change(load(dump), header_bytes=header_bytes) == expected


@pytest.mark.parametrize("header_bytes", [-4, -3, 1, 2, 4, 6, 8])
def test_instances_are_laid_out_again_as_the_builder_would(load, header_bytes):
    dump = random_heap(3, objects=300, classes=40)

    def size(cls):
        placement = layout.object_header(dump.dialect)._replace(end=8 + header_bytes)
        for each in reversed(list(cls.lineage())):
            placement = layout.place_fields(dump.dialect, each.fields, placement)
        return layout.round_up(placement.end)

    instances = [each for each in dump.objects if isinstance(each, Instance) and not isinstance(each, String)]
    change = load(dump).cost(header_bytes=header_bytes).change
    of_instances = change[~change.kind.isin(["class", "string", "object_array", "primitive_array"])]
    assert of_instances.bytes.sum() == sum(size(each.cls) - each.size for each in instances)


def test_changing_the_class_structure(load):
    dump = random_heap(4)
    heap = load(dump)
    classes = sum(isinstance(each, JavaClass) for each in dump.objects)
    assert heap.cost(class_bytes=8).change.bytes.sum() == 8 * classes
    assert heap.cost(class_bytes=-4).change.bytes.sum() == -heap.overhead().bytes.sum() < 0
    assert heap.cost().change.empty


def test_the_layouts_table_equals_asking_for_each(load):
    dump = random_heap(4)
    layouts = load(dump).cost().layouts.set_index("layout")
    assert layouts.index[layouts.in_use].tolist() == ["Android 8.0 to 15"]
    for label, android in (("ART 2015", "2015"), ("Android 7.0", "7.0"), ("Android 16 QPR2", "16-qpr2")):
        assert layouts.bytes[label] == load(dump, android=android).overhead().bytes.sum()


def test_the_header_cannot_lose_its_class_pointer(load):
    with pytest.raises(artdump.UsageError, match="-4 to"):
        load(Dump()).cost(header_bytes=-5)


def test_the_command_opens_with_the_change(run, tmp_path):
    dump = Dump()
    path = dump.write(tmp_path / "app.hprof")
    out = run("cost", path, "--class-bytes", 16).out
    assert out.startswith(f"16 bytes more in mirror::Class would cost {16 * len(dump.objects)} B")
    assert "ART 2015" in run("cost", path).out
