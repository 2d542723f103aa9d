"""A heap that can write itself as HPROF."""

from pathlib import Path
from typing import Unpack

from dumpbuilder.heap import Heap
from dumpbuilder.hprof.writer import Options, add_snapshot, start_file


class Dump(Heap):
    def to_bytes(self, **options: Unpack[Options]) -> bytes:
        return several_snapshots(self, **options)

    def write(self, path: Path | str, **options: Unpack[Options]) -> Path:
        Path(path).write_bytes(self.to_bytes(**options))
        return Path(path)


def several_snapshots(first: Heap, *others: Heap, **options: Unpack[Options]) -> bytes:
    """One file with a snapshot of each heap. Their ids collide, as those of the old hprof agent do."""
    raw = start_file(first, options)
    for heap in (first, *others):
        add_snapshot(raw, heap, options)
    return raw.to_bytes()
