"""The cost model against real boot images, which know what HPROF files hide."""

import json
from functools import cache

import numpy as np
import pytest

import artdump
from artdump.flags.header_change import instance_sizes
from artdump_parsers.formats import read_snapshot
from benchmarks.cost_error import Shown, price, showing
from dumpbuilder import layout
from dumpbuilder.dialect import Dialect

SETS = ["a7.0", "a7.1", "a8.0", "a8.1", "a9", "a10", "a11", "a12", "a13", "a14", "a15", "a15qpr2", "a16"]


def folder(corpus, prefix):
    (path,) = corpus.glob(f"art-images/{prefix}-*")
    return path


def true_cost(corpus, prefix):
    path = folder(corpus, prefix)
    images = json.loads((path.parent / "expected.json").read_text())["sets"][path.name]["images"]
    return sum(image["flags_field_cost"]["bytes"] for image in images.values() if not image["app_image"])


@pytest.mark.parametrize("prefix", SETS)
def test_the_truth_lies_inside_the_range_whatever_is_hidden(corpus, prefix):
    snapshot, truth = read_snapshot(folder(corpus, prefix)), true_cost(corpus, prefix)
    prices = {shown: price(showing(snapshot, shown)) for shown in Shown}
    assert prices[Shown.EVERYTHING] == (truth, truth, truth)
    for each in prices.values():
        assert each.low <= truth <= each.high
    assert prices[Shown.NOTHING].low < prices[Shown.NOTHING].high
    if snapshot.origin.pointer_size == 8:
        assert prices[Shown.SIZE_AND_ACCESS_FLAGS] == prices[Shown.SIZE] == (truth, truth, truth)


@pytest.mark.parametrize("shown", list(Shown)[1:], ids=lambda shown: shown.name)
@pytest.mark.parametrize("prefix", ["a7.1", "a9", "a15"])
def test_both_bounds_can_be_reached(corpus, monkeypatch, prefix, shown):
    """By trying, with the builder's formula, every vtable that each class could have."""
    snapshot = read_snapshot(folder(corpus, prefix))
    flagged = showing(snapshot, shown)
    classes, stored = snapshot.classes, snapshot.classes.stored
    true_struct_size = layout.class_struct_size

    @cache
    def size(pointer_size, shrink, statics, vtable_length):
        monkeypatch.setattr(layout, "class_struct_size", lambda dialect: true_struct_size(dialect) - shrink)
        kinds = ("object", "long", "int", "short", "byte")
        types = {f"{kind}{n}": kind for kind, count in zip(kinds, statics, strict=True) for n in range(count)}
        return layout.class_object_size(
            Dialect(flagged.layout.release.name, pointer_size), types, vtable_length, []
        )

    def possible_costs(row, pointer_size):
        statics = tuple(int(column[row]) for column in flagged.heap.shapes.statics)
        true_length = int(stored.vtable_lengths[row]) if stored.vtable_lengths[row] >= 0 else None
        if classes.is_array[row] or classes.is_primitive[row] or classes.names[row] == "java.lang.Object":
            lengths = [true_length]
        elif shown in (Shown.SIZE, Shown.SIZE_AND_ACCESS_FLAGS):
            near = [None] if true_length is None else range(true_length - 2, true_length + 3)
            lengths = [
                each for each in near if size(pointer_size, 0, statics, each) == stored.class_sizes[row]
            ]
        else:
            lengths = [11, 12] + [None] * (not flagged.heap.census.objects[row].any())
        rounded = [
            [layout.round_up(size(pointer_size, shrink, statics, each)) for shrink in (0, 4)]
            for each in lengths
        ]
        return [more - less for more, less in rounded]

    pointer_sizes = (4, 8) if shown is Shown.NOTHING else (snapshot.origin.pointer_size,)
    costs = [
        [possible_costs(row, each) for row in np.flatnonzero(classes.is_present)] for each in pointer_sizes
    ]
    low, high = min(sum(map(min, each)) for each in costs), max(sum(map(max, each)) for each in costs)
    assert price(flagged)[1:] == (low, high)


def test_the_field_layout_reproduces_every_object_size_of_a_real_dump(corpus):
    classes = artdump.load(corpus / "hprof/android/art16.hprof.xz")._session.heap.classes
    fixed = ~classes.is_array & ~classes.is_primitive & ~classes.named("java.lang.Class")
    assert fixed.sum() > 1000
    assert (instance_sizes(classes, 8)[fixed] == classes.instance_sizes[fixed]).all()


def test_an_image_is_replayed_whole_and_says_so(corpus, run):
    path = folder(corpus, "a13")
    result = artdump.load(path).analyze()
    assert result.complete
    assert (result.collection.collection[0], result.collection.marked[0]) == (
        "everything",
        result.summary.objects[0],
    )
    assert "starts from every object" in " ".join(run("analyze", path / "boot.art").out.split())
    app = artdump.load(path / "ClockworkPhone.art")
    assert app.loads().objects.sum() == app.summary().objects[0] > result.summary.objects[0]
    assert app.loads(collection="full").objects.sum() == 0


def test_the_commands_on_images(corpus, run, tmp_path):
    alone = tmp_path / "services.art"
    alone.write_bytes((folder(corpus, "a14") / "services.art").read_bytes())
    assert run("classes", alone).status == 3
    assert run("classes", alone, "--boot", folder(corpus, "a12")).status == 3
    assert run("classes", alone, "--boot", folder(corpus, "a14")).status == 0
    assert run("analyze", folder(corpus, "a10")).status == 4
    assert run("analyze", folder(corpus, "a14"), "-o", alone).status == 2
    types = run("layout", "Class", "--dump", folder(corpus, "a16"), "--format", "json").json["tables"][
        "types"
    ]
    assert [each["size"] for each in types] == [108]
