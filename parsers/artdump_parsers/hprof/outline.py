"""The top-level records of an HPROF file: where each is, and which segments make up each snapshot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump_parsers.columns import Bytes, Longs
from artdump_parsers.hprof.numbers import read_u4
from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, Tag
from artdump_parsers.hprof.scan import end_of_sub_records
from artdump_parsers.hprof.shapes import HEADER_SIZE, LENGTH_AT, Dump
from artdump_parsers.kernels import kernel

_BATCH_LENGTH = 1 << 16
_LENGTH_WRAPS_AT = 1 << 32
_KNOWN_TAGS = frozenset(Tag)
_HEAP_TAGS = (Tag.HEAP_DUMP, Tag.HEAP_DUMP_SEGMENT)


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
    damage: str | None
    """Why the records stop before the file does."""
    is_cut: bool
    """Whether that is because the file ends within a record, rather than because no record begins there."""

    def rows(self, tag: Tag, shortest_body: int) -> Longs:
        return np.flatnonzero((self.tags == tag) & (self.ends - self.offsets >= HEADER_SIZE + shortest_body))

    def snapshots(self) -> list[Segments]:
        """Each HEAP_DUMP is a snapshot, and so is each run of segments up to a HEAP_DUMP_END."""
        rows = np.flatnonzero(np.isin(self.tags, (*_HEAP_TAGS, Tag.HEAP_DUMP_END)))
        tags = self.tags[rows]
        is_boundary = (tags[:-1] != Tag.HEAP_DUMP_SEGMENT) | (tags[1:] == Tag.HEAP_DUMP)
        found = []
        for run in np.split(rows, np.flatnonzero(is_boundary) + 1):
            heap = run[self.tags[run] != Tag.HEAP_DUMP_END]
            if len(heap):
                is_cut = self.damage is not None and heap[-1] == len(self.tags) - 1
                is_closed = self.tags[run[-1]] != Tag.HEAP_DUMP_SEGMENT and not is_cut
                found.append(Segments(self.offsets[heap] + HEADER_SIZE, self.ends[heap], bool(is_closed)))
        return found


def read_outline(dump: Dump) -> Outline:
    data = dump.data
    batch = np.empty(_BATCH_LENGTH, np.int64)
    parts = []
    offset: int = FILE_HEADER.sizeof()
    damage = None
    may_wrap = len(data) > _LENGTH_WRAPS_AT
    while offset < len(data) and damage is None:
        count, offset = _walk(data, offset, HEADER_SIZE, LENGTH_AT, may_wrap, batch)
        parts.append(batch[:count].copy())
        if count < len(batch) and offset < len(data):
            end, damage = _settle(dump, offset)
            if end > offset:
                parts.append(np.array([offset]))
            offset = end
    offsets = np.concatenate([np.empty(0, np.int64), *parts])
    is_cut = damage is not None and (offset == len(data) or data[offset] in _KNOWN_TAGS)
    return Outline(data[offsets], offsets, np.append(offsets[1:], offset)[: len(offsets)], damage, is_cut)


def _settle(dump: Dump, offset: int) -> tuple[int, str | None]:
    """For a record that the compiled walk doubts: where it really ends, and any damage that ends the file."""
    size, body = len(dump.data), offset + HEADER_SIZE
    if body > size:
        return offset, f"the file is cut off at byte {size:,}, inside a record's header"
    header = RECORD_HEADER.parse(dump.data[offset:body].tobytes())
    stated_end = body + header.length
    overrun = f"the file is cut off at byte {size:,}, {stated_end - size:,} bytes before the end of a record"
    if header.tag not in _HEAP_TAGS:
        garbled = f"there is no valid record at byte {offset:,}, so the last {size - offset:,} bytes are lost"
        return offset, overrun if header.tag in _KNOWN_TAGS else garbled
    if _is_record_boundary(dump.data, stated_end, header.microseconds if header.length == 0 else None):
        return stated_end, None
    # Old JDKs fill the length in last, so it is 0 if they were killed, and it may wrap past 4 GiB.
    end = end_of_sub_records(dump, body)
    if header.length and end > body and (end - stated_end) % _LENGTH_WRAPS_AT == 0:
        return end, None
    if end < size and _is_record_boundary(dump.data, end, header.microseconds):
        return end, None
    if stated_end > size:
        return size, overrun
    if header.length == 0 and end > body:
        return end, f"the writer stopped at byte {end:,}, before it filled in the heap's length"
    if end > stated_end:
        return (
            stated_end,
            f"the segment at byte {offset:,} has a wrong length, so the rest of the file is lost",
        )
    return stated_end, None


def _is_record_boundary(data: Bytes, offset: int, microseconds: int | None) -> bool:
    """Given the previous record's time, also tells a root from the top-level record with the same tag."""
    if offset + HEADER_SIZE > len(data):
        return offset == len(data)
    header = RECORD_HEADER.parse(data[offset : offset + HEADER_SIZE].tobytes())
    if header.tag in (*_HEAP_TAGS, Tag.HEAP_DUMP_END) and microseconds is not None:
        return True
    fits = offset + HEADER_SIZE + header.length <= len(data)
    if header.tag not in _KNOWN_TAGS or not fits:
        return False
    end = offset + HEADER_SIZE + header.length
    is_alike = microseconds in (None, header.microseconds)
    return is_alike or (header.length > 0 and _is_record_boundary(data, end, None))


@kernel
def _walk(
    data: Bytes, offset: int, header_size: int, length_at: int, may_wrap: bool, found: Longs
) -> tuple[int, int]:
    """Lists records until the batch is full or one needs a closer look."""
    count = 0
    while count < len(found) and offset + header_size <= len(data):
        tag = data[offset]
        length = read_u4(data, offset + length_at)
        end = offset + header_size + length
        if tag == 0 or end > len(data):
            break
        is_heap = tag == Tag.HEAP_DUMP.value or tag == Tag.HEAP_DUMP_SEGMENT.value
        if is_heap and (length == 0 or may_wrap) and end < len(data):
            following = data[end]
            if following != Tag.HEAP_DUMP_SEGMENT.value and following != Tag.HEAP_DUMP_END.value:
                break
        found[count] = offset
        count += 1
        offset = end
    return count, offset
