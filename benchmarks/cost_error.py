"""Prices the flags field of a boot image as if it showed no more than an HPROF file does."""

from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np

from artdump.flags.cost import Price
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump_parsers.compute.columns import UNKNOWN
from artdump_parsers.formats import read_snapshot
from artdump_parsers.model.classes import StoredFacts
from artdump_parsers.model.snapshot import Snapshot


class Shown(Enum):
    """What is left to see of each class object, beside its statics."""

    EVERYTHING = "true"
    SIZE_AND_ACCESS_FLAGS = "as from 8.1"
    SIZE = "as in 7 to 8.0"
    POINTER_SIZE = "pointer size alone"
    NOTHING = "nothing"


def showing(snapshot: Snapshot, shown: Shown) -> FlaggedHeap:
    """The layout stays the image's own."""
    whole = FlaggedHeap(HeapModel(snapshot), None, None)
    if shown is Shown.EVERYTHING:
        return whole
    stored, hidden = snapshot.classes.stored, np.full(len(snapshot.classes), UNKNOWN, np.int64)
    has_size = shown in (Shown.SIZE_AND_ACCESS_FLAGS, Shown.SIZE)
    left = StoredFacts.of(
        len(hidden),
        access_flags=stored.access_flags if shown is Shown.SIZE_AND_ACCESS_FLAGS else hidden,
        class_sizes=stored.class_sizes if has_size else hidden,
    )
    origin = replace(
        snapshot.origin, pointer_size=None, releases=whole.layout.own.releases if has_size else ()
    )
    heap = HeapModel(replace(snapshot, origin=origin, classes=replace(snapshot.classes, stored=left)))
    return FlaggedHeap(
        heap, whole.layout.release, whole.layout.pointer_size if shown is Shown.POINTER_SIZE else None
    )


def price(flagged: FlaggedHeap) -> Price:
    return flagged.costs.total(flagged.heap.classes.is_present)


def error_row(boot_set: Path) -> dict[str, str]:
    snapshot = read_snapshot(boot_set)
    truth, *estimates = (price(showing(snapshot, shown)).expected for shown in Shown)
    errors = {
        shown.value: f"{each / truth - 1:+.1%}"
        for shown, each in zip(list(Shown)[1:], estimates, strict=True)
    }
    return {"boot set": boot_set.name, "true cost, B": f"{truth:,.0f}", **errors}
