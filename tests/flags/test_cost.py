"""What the flags field costs, against arithmetic and against the builder's own class-size formula."""

import pytest

from dumpbuilder import Dump, layout
from dumpbuilder.objects import JavaClass
from tests.support.random_heaps import random_heap


def app_cost(heap):
    row = heap.overhead().set_index("space").loc["app"]
    return row.low, row.bytes, row.high


@pytest.mark.parametrize(
    ("android", "pointer_size", "definition", "cost"),
    [
        # The vtable's length ends at 124 and is padded to 128; without the field it ends at 120.
        ("14", 8, {}, 8),
        # 120 against 116, which is rounded to 120.
        ("14", 8, {"interface": True}, 0),
        # 124 is rounded to 128, against 120.
        ("14", 8, {"interface": True, "statics": {"A": None}}, 8),
        # 128 + 4 * 11 = 172 is rounded to 176, against 168.
        ("14", 4, {}, 8),
        # 176 against 172, which is rounded to 176.
        ("14", 4, {"virtual_methods": 1}, 0),
        # The length ends at 112; without the field at 108, which is padded to 112.
        ("16-qpr2", 8, {}, 0),
        # The length ends at 128; without the field at 124, which is padded to 128.
        ("2015", 8, {}, 0),
    ],
)
def test_one_class_pays_0_or_8(load, android, pointer_size, definition, cost):
    dump = Dump(android=android, pointer_size=pointer_size)
    dump.define("app.Only", **definition)
    assert app_cost(load(dump)) == (cost, cost, cost)


def test_a_hole_before_a_long_hides_the_vtable_length_at_32_bits(load):
    # 172 and 176 both become 184 with the long. Without the field they are 176 and 184.
    dump = Dump(pointer_size=4)
    dump.define("app.Only", statics={"BIG": ("long", 1)})
    assert app_cost(load(dump)) == (0, 4, 8)


def true_costs(dump, monkeypatch, android, pointer_size):
    """By space: the builder's formula under that release, and again with a struct 4 bytes smaller."""
    dialect = Dump(android=android, pointer_size=pointer_size).dialect
    classes = [each for each in dump.objects if isinstance(each, JavaClass)]
    shapes = [
        (c.statics.types, c.vtable_length if c.instantiable else None, c.reference_offsets) for c in classes
    ]

    def sizes():
        return [layout.round_up(layout.class_object_size(dialect, *shape)) for shape in shapes]

    with_field, struct_size = sizes(), layout.class_struct_size(dialect)
    with monkeypatch.context() as patched:
        patched.setattr(layout, "class_struct_size", lambda _: struct_size - 4)
        without = sizes()
    costs = {}
    for cls, more, less in zip(classes, with_field, without, strict=True):
        costs[cls.space] = costs.get(cls.space, 0) + more - less
    return costs


@pytest.mark.parametrize("android", ["2015", "7.0", "7.1", "8.0", "14", "15-qpr2", "16", "16-qpr2"])
@pytest.mark.parametrize("pointer_size", [4, 8])
def test_stored_class_sizes_give_the_true_cost(load, monkeypatch, android, pointer_size):
    dump = random_heap(6, android, pointer_size, objects=20, classes=60)
    truth = true_costs(dump, monkeypatch, android, pointer_size)
    for row in load(dump).overhead().itertuples():
        assert row.low <= truth[row.space] <= row.high
        assert row.low == row.high or pointer_size == 4


@pytest.mark.parametrize(("android", "pointer_size"), [("2015", 8), ("16-qpr2", 8), ("7.0", 4), ("14", 4)])
def test_what_if_under_another_layout(load, monkeypatch, android, pointer_size):
    dump = random_heap(7, "14", 8, objects=20, classes=60)
    heap = load(dump, android=android, pointer_size=pointer_size)
    assert heap.summary().what_if[0]
    truth = true_costs(dump, monkeypatch, android, pointer_size)
    assert {row.space: (row.low, row.high) for row in heap.overhead().itertuples()} == {
        space: (cost, cost) for space, cost in truth.items()
    }


@pytest.mark.parametrize("android", ["dalvik", "6"])
def test_hidden_details_give_a_range_that_the_pointer_size_narrows(load, monkeypatch, android):
    dump = random_heap(8, android, classes=60)
    low, expected, high = app_cost(load(dump))
    assert low < expected < high
    for pointer_size in (4, 8):
        narrowed = app_cost(load(dump, pointer_size=pointer_size))
        assert (
            low
            <= narrowed[0]
            <= true_costs(dump, monkeypatch, "14", pointer_size)["app"]
            <= narrowed[2]
            <= high
        )
    assert narrowed[2] - narrowed[0] < high - low


def test_a_layout_without_flags_is_charged_for_adding_them(load):
    dump = random_heap(9, "14", 8, objects=20, classes=60)
    assert load(dump, android="2015-before").overhead().equals(load(dump, android="2015").overhead())
