"""Asks of a loaded file all that its parser reads only on demand, and now and then every analysis."""

from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

import artdump
from artdump_parsers.compute.columns import MISSING, UNKNOWN
from artdump_parsers.errors import UsageError
from artdump_parsers.formats import read_snapshot
from artdump_parsers.model.snapshot import Snapshot

_SAMPLED_FIELDS = 8
_SHOWN_OBJECTS = 3


def read_heap(path: Path, analyses: bool, **options: Any) -> bool:
    """Whether the parser lost nothing. `options` go to `artdump.load`, so only the analyses use them."""
    heap = artdump.load(path, **options) if analyses else None
    snapshot = read_snapshot(path) if heap is None else heap._session.heap.snapshot
    rng = Random(len(snapshot.objects) + path.stat().st_size)
    _read_references(snapshot)
    _read_values(snapshot, rng)
    if heap is not None:
        _analyse(heap, snapshot, rng)
    return not snapshot.losses


def _read_references(snapshot: Snapshot) -> None:
    """A negative index counts from the end, so bounds checks alone would let these faults pass."""
    objects, classes = snapshot.objects, snapshot.classes
    starts, targets = snapshot.contents.references()
    assert len(starts) == len(objects) + 1, "not every object has its slots"
    assert starts[-1] == len(targets), "the slots do not add up"
    assert (starts[:-1] <= starts[1:]).all(), "an object has fewer than no slots"
    assert (objects.ids[:-1] < objects.ids[1:]).all(), "the objects are out of order"
    for what, indexes, least, end in (
        ("reference", targets, MISSING, len(objects)),
        ("root", snapshot.roots.objects, MISSING, len(objects)),
        ("class", objects.classes, 0, len(classes)),
        ("superclass", classes.superclasses, MISSING, len(classes)),
    ):
        assert ((least <= indexes) & (indexes < end)).all(), f"a {what} is out of range"


def _read_values(snapshot: Snapshot, rng: Random) -> None:
    objects, classes, contents = snapshot.objects, snapshot.classes, snapshot.contents
    data, starts, sizes, _, _ = contents.payloads(np.arange(len(objects), dtype=np.int32))
    is_inside = (starts >= 0) & (sizes >= 0) & (starts + sizes <= len(data))
    assert (is_inside | (starts == UNKNOWN)).all(), "a payload lies outside the data"
    fields = classes.fields
    has_instances = np.bincount(objects.classes, minlength=len(classes)).astype(np.bool_) & ~classes.is_array
    has_instances[objects.classes[classes.objects[classes.is_present]]] = False
    values = np.flatnonzero(has_instances[fields.owners] & ~fields.is_slot).tolist()
    for field in rng.sample(values, min(len(values), _SAMPLED_FIELDS)):
        fields.name(field)
        contents.field_bits(np.flatnonzero(objects.classes == fields.owners[field]).astype(np.int32), field)
    if len(objects):
        contents.allocation_stack(rng.randrange(len(objects)))


def _analyse(heap: artdump.Heap, snapshot: Snapshot, rng: Random) -> None:
    # An analysis may decline an input that lacks what it needs, which is no reason to skip the others.
    for analysis in (heap.analyze, heap.classes, heap.objects, heap.owners, heap.leaks, heap.bitmaps):
        with suppress(UsageError):
            analysis()
    with suppress(UsageError):
        heap.duplicates(values=True)
    ids = rng.sample(snapshot.objects.ids.tolist(), min(len(snapshot.objects), _SHOWN_OBJECTS))
    for each in ids:
        heap.show(hex(each), limit=100)
    for each in ids[:1]:
        heap.path(hex(each), all=True)
