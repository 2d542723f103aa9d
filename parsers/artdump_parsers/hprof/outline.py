"""The top-level records of an HPROF file: where each is, and which segments make up each snapshot."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.hprof.headers import Lengths, is_plausible, lengths_for, stated_end
from artdump_parsers.hprof.records import FILE_HEADER, Tag
from artdump_parsers.hprof.shapes import HEADER_SIZE, Dump

_BATCH_LENGTH = 1 << 16


class Harm(IntEnum):
    CUT = 0
    """The file ends inside a record."""
    ABANDONED = 1
    """The file ends inside a heap whose length was never filled in."""
    ZEROS = 2
    NO_RECORD = 3
    UNKNOWN_TAG = 4
    OVERRUN = 5
    MALFORMED = 6
    WRONG_TAG = 7
    WRONG_LENGTH = 8
    UNFILLED_LENGTH = 9
    """A length of 0 ahead of sound sub-records, which old JDKs leave. Nothing is lost."""


class Faults(NamedTuple):
    """In file order."""

    harms: Longs
    records: Longs
    """The offset of the top-level record that each is in, or that should have begun there."""
    starts: Longs
    ends: Longs
    """The bytes that were given up, which may be none."""

    @classmethod
    def room_for(cls, count: int) -> "Faults":
        return cls(*(np.empty(count, np.int64) for _ in cls._fields))

    def take(self, rows: np.ndarray) -> "Faults":
        return Faults(*(column[rows] for column in self))

    @property
    def are_cuts(self) -> np.ndarray:
        return self.harms <= Harm.ABANDONED


class Segments(NamedTuple):
    """The bodies of one snapshot's heap records."""

    starts: Longs
    ends: Longs
    is_closed: bool
    """Whether the writer is known to have finished it."""


@dataclass(frozen=True)
class Outline:
    tags: Bytes
    offsets: Longs
    ends: Longs
    """Of the part that can be trusted."""
    faults: Faults

    def rows(self, tag: Tag, shortest_body: int) -> Longs:
        return np.flatnonzero(
            (self.tags == tag.value) & (self.ends - self.offsets >= HEADER_SIZE + shortest_body)
        )

    def snapshots(self) -> list[Segments]:
        """Each HEAP_DUMP is a snapshot, and so is each run of segments up to a HEAP_DUMP_END."""
        rows = np.flatnonzero(np.isin(self.tags, (Tag.HEAP_DUMP, Tag.HEAP_DUMP_SEGMENT, Tag.HEAP_DUMP_END)))
        tags = self.tags[rows]
        is_boundary = (tags[:-1] != Tag.HEAP_DUMP_SEGMENT) | (tags[1:] == Tag.HEAP_DUMP)
        cut_records = self.faults.records[self.faults.are_cuts].tolist()
        found = []
        for run in np.split(rows, np.flatnonzero(is_boundary) + 1):
            heap = run[self.tags[run] != Tag.HEAP_DUMP_END]
            if len(heap):
                is_cut = self.offsets[heap[-1]] in cut_records
                is_closed = self.tags[run[-1]] != Tag.HEAP_DUMP_SEGMENT and not is_cut
                found.append(Segments(self.offsets[heap] + HEADER_SIZE, self.ends[heap], bool(is_closed)))
        return found


def read_outline(dump: Dump) -> Outline | None:
    """None if any record is in doubt, which takes a closer look."""
    data, lengths = dump.data, lengths_for(dump.shapes.id_size)
    batch = np.empty(_BATCH_LENGTH, np.int64)
    parts = [batch[:0]]
    offset: int = FILE_HEADER.sizeof()
    while offset < len(data):
        count, offset = _walk(data, lengths, offset, batch)
        if not count:
            return None
        parts.append(batch[:count].copy())
    offsets = np.concatenate(parts)
    return Outline(data[offsets], offsets, np.append(offsets[1:], offset)[: len(offsets)], Faults.room_for(0))


@kernel
def _walk(data: Bytes, lengths: Lengths, offset: int, found: Longs) -> tuple[int, int]:
    """Lists records until the batch is full or one is in doubt."""
    count = 0
    while count < len(found) and is_plausible(data, lengths, offset):
        end = stated_end(data, offset)
        if end > len(data):
            break
        if end < len(data) and data[offset] == Tag.HEAP_DUMP_SEGMENT.value:
            following = data[end]
            if following != Tag.HEAP_DUMP_SEGMENT.value and following != Tag.HEAP_DUMP_END.value:
                break
        found[count] = offset
        count += 1
        offset = end
    return count, offset
