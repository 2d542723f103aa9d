"""A heap laid out for marking, and the accesses that a scanner makes in it."""

import numpy as np

from artdump.collector.applied import apply_scanners
from artdump.collector.choices import Build, Request
from artdump.collector.collection import collect
from artdump.collector.memory import traces
from artdump.collector.memory.arena import lay_out
from artdump.collector.memory.visits import USE_BITS, Use
from artdump.collector.scanning.files import find_scanner


class Replayed:
    def __init__(self, heap, collection="full", collector="cms", clear_soft=False):
        self.flagged = heap._session.flagged
        self.collection = collect(
            self.flagged, Request.of(collector, collection, clear_soft), keep_order=True
        )
        self.arena = lay_out(self.flagged, self.collection)
        self.addresses = dict(
            zip(self.flagged.heap.objects.ids.tolist(), self.arena.addresses.tolist(), strict=True)
        )

    def applied(self, scanner, build="release"):
        return apply_scanners(self.flagged, self.collection, find_scanner(scanner), build=Build(build))[1]

    def trace(self, scanner, build="release"):
        pieces = traces.modelled_trace(self.flagged, self.arena, self.applied(scanner, build))
        return np.concatenate([piece.copy() for piece in pieces])

    def accesses(self, scanner, build="release"):
        trace = self.trace(scanner, build).tolist()
        return [(access >> USE_BITS, Use(access % 2**USE_BITS).name.lower()) for access in trace]

    def has_marked_alike(self):
        return np.array_equal(self.arena.marked(), self.collection.marks == 1)
