"""Holds the product against the plain reference implementations."""

from artdump.collector.choices import Request
from artdump.collector.collection import collect
from artdump.flags.kinds import REFERENCE_KINDS, Kind
from artdump_parsers.compute.columns import MISSING, NULL
from artdump_parsers.model.snapshot import RootKind
from artdump_parsers.model.spaces import Space
from tests.reference import naive_marker


def assert_same_heap(heap, plain, naive):
    model, kinds = heap._session.heap, heap._session.flagged.kinds
    ids, classes = model.objects.ids.tolist(), model.classes
    assert ids == sorted(naive.objects)
    assert set(model.snapshot.invented.ids.tolist()) == naive.invented
    assert dict(zip(classes.ids[classes.is_present].tolist(), classes.names, strict=False)) == {
        cls.id: cls.name for cls in naive.classes.values()
    }

    def shown(index):
        return {NULL: None, MISSING: "dangling"}[index] if index < 0 else ids[index]

    def expected(target):
        return target if target in naive.objects else "dangling" if target else None

    starts, targets = (column.tolist() for column in model.references)
    sizes = model.sizes.of_objects.tolist()
    for index, (cls, space) in enumerate(zip(model.objects.classes, model.objects.spaces, strict=True)):
        theirs = naive.objects[ids[index]]
        assert (classes.names[cls], Kind(kinds[cls]).label) == (theirs.cls.name, theirs.cls.kind)
        assert Space(space).name.lower() == theirs.space
        assert theirs.size in (None, sizes[index])
        slots = [shown(target) for target in targets[starts[index] : starts[index + 1]]]
        if kinds[cls] in REFERENCE_KINDS:
            assert slots.pop(model.shapes.referent_slots[cls]) == expected(theirs.referent)
        assert slots == [expected(target) for target in theirs.references]

    roots = model.snapshot.roots
    ours = zip(roots.kinds.tolist(), roots.objects.tolist(), roots.threads.tolist(), strict=True)
    assert [(f"ROOT_{RootKind(kind).name}", shown(index), thread) for kind, index, thread in ours] == [
        (tag.name, expected(target), -1 if thread is None else thread)
        for tag, target, thread, _ in plain.roots
        if target
    ]


def assert_same_marking(heap, naive, collector, collection="full", clear_soft=None):
    flagged = heap._session.flagged
    release = flagged.layout.release
    theirs = naive_marker.mark(
        naive,
        collector,
        collection,
        clear_soft,
        class_reference_fields=9 if release.name in ("2015", "7.0", "7.1") else 8,
        bitmap_bits=31 if release.overflow_bitmap else 32,
        overflow_bitmap=release.overflow_bitmap,
    )
    ours = collect(flagged, Request.of(collector, collection, clear_soft), keep_order=True)
    assert flagged.heap.objects.ids[ours.order].tolist() == theirs.order
    assert set(flagged.heap.objects.ids[ours.marks == 1].tolist()) == theirs.marked
    assert (
        heap.loads(collector=collector, collection=collection, clear_soft=clear_soft)
        .set_index("kind")
        .to_dict("index")
        == theirs.loads
    )
    assert {
        kind.label.removesuffix("_reference"): ours.processed[kind] for kind in REFERENCE_KINDS
    } == theirs.cleared
    return theirs
