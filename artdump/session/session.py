"""One opened input. Any number of threads may use it at once."""

import weakref
from collections.abc import Iterable, Mapping

import pandas as pd

from artdump.android.heap import AndroidHeap
from artdump.collector.choices import Request
from artdump.collector.collection import Collection, collect
from artdump.core.batches import Batches
from artdump.core.cache import Cache
from artdump.core.result import Result
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump.heap.renaming import with_mapping
from artdump_parsers.io.watching import Watch
from artdump_parsers.mapping import Mapping as NameMapping
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.notices import Notice
from artdump_parsers.vm.releases import Release


class Session:
    def __init__(
        self,
        snapshot: Snapshot,
        release: Release | None,
        pointer_size: int | None,
        mapping: NameMapping | None,
        watch: Watch,
    ) -> None:
        self.heap = HeapModel(with_mapping(snapshot, mapping) if mapping else snapshot)
        self.flagged, self.mapping = FlaggedHeap(self.heap, release, pointer_size), mapping
        self.watch = watch
        """Over the files that are mapped. All that reads the heap must run under its `guarding()`."""
        self.cache = Cache()
        self.android = AndroidHeap(self.flagged, self.cache, mapping)
        # Cached items lead back to the cache, which would keep gigabytes until Python next collects cycles.
        weakref.finalize(self, self.cache.clear)

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Those that bear on every result, the losses first."""
        return self.android.notices

    def result(
        self,
        tables: Mapping[str, pd.DataFrame | Batches],
        notices: Iterable[Notice] = (),
        main_table: str | None = None,
    ) -> Result:
        """With the input's notices ahead of these."""
        return Result(tables, [*self.notices, *notices], main_table=main_table)

    def collection(self, request: Request) -> Collection:
        return self.cache.get((Collection, request), lambda: collect(self.flagged, request))
