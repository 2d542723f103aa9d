"""Outlines a file whose records are in doubt, keeping only what holds up.

A heap record is measured by its sub-records, and a name by its text. Where neither helps, reading
resumes at the next place from which several headers follow one another.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.headers import (
    LENGTH_WRAPS_AT,
    Lengths,
    begins_records,
    holds_heap,
    is_of_heap,
    is_plausible,
    lengths_for,
    stated_end,
    time_of,
)
from artdump_parsers.hprof.outline import Faults, Harm, Outline
from artdump_parsers.hprof.records import FILE_HEADER, Tag
from artdump_parsers.hprof.scan import Stop, end_of_sub_record
from artdump_parsers.hprof.shapes import HEADER_SIZE, Dump, Shapes

_SOUND = -1
_CR, _LF = b"\r\n"
_FIRST_ROOM = 1 << 16
# Each may walk to the end of the file in vain, so more would take quadratic time.
_MOST_VAIN_WALKS = 16


class _Records(NamedTuple):
    tags: Bytes
    offsets: Longs
    ends: Longs


def salvage_outline(dump: Dump) -> Outline:
    lengths, first = lengths_for(dump.shapes.id_size), FILE_HEADER.sizeof()
    room = count = fault_count = _FIRST_ROOM
    while True:
        records = _Records(np.empty(count, np.uint8), np.empty(count, np.int64), np.empty(count, np.int64))
        faults = Faults.room_for(fault_count)
        count, fault_count = _salvage(dump.data, dump.shapes, lengths, first, records, faults)
        if max(count, fault_count) <= room:
            tags, offsets, ends = records
            return Outline(tags[:count], offsets[:count], ends[:count], faults.take(np.arange(fault_count)))
        room = max(count, fault_count)


@kernel
def _salvage(
    data: Bytes, shapes: Shapes, lengths: Lengths, offset: int, records: _Records, faults: Faults
) -> tuple[int, int]:
    """Counts the records and the faults, and lists as many as there is room for."""
    count = fault_count = vain_walks = time = 0
    is_in_heap = False
    while offset < len(data):
        tag = int(data[offset])
        # The record is trusted up to `end`, and the next one begins at `resume`.
        end, resume, harm = offset, len(data), Harm.NO_RECORD.value
        if offset + HEADER_SIZE > len(data):
            # A lone line break is not the start of a record.
            if lengths.longest[tag] >= 0 and tag != _LF and tag != _CR:
                harm = Harm.CUT.value
        elif holds_heap(tag):
            may_roam = vain_walks < _MOST_VAIN_WALKS
            end, resume, harm, was_vain = _settle_heap(data, shapes, lengths, offset, may_roam)
            vain_walks += was_vain
        else:
            end, resume, harm = _settle_other(data, shapes, lengths, offset, time, is_in_heap)
        if harm == Harm.WRONG_TAG.value:
            tag = Tag.HEAP_DUMP_SEGMENT.value
        if end > offset:
            if count < len(records.tags):
                records.tags[count], records.offsets[count], records.ends[count] = tag, offset, end
            count += 1
            time, is_in_heap = time_of(data, offset), tag == Tag.HEAP_DUMP_SEGMENT.value
        if harm != _SOUND:
            if fault_count < len(faults.harms):
                faults.harms[fault_count], faults.records[fault_count] = harm, offset
                faults.starts[fault_count], faults.ends[fault_count] = end, resume
            fault_count += 1
        offset = resume
    return count, fault_count


@helper
def _settle_heap(
    data: Bytes, shapes: Shapes, lengths: Lengths, offset: int, may_roam: bool
) -> tuple[int, int, int, bool]:
    body, stated, time = offset + HEADER_SIZE, stated_end(data, offset), time_of(data, offset)
    is_bounded = _ends_as_stated(data, lengths, offset)
    limit = stated if is_bounded else len(data)
    if not is_bounded and not may_roam:
        limit = _next_records(data, lengths, body, time, True)
    last = end = body
    stop = 0
    while end < limit and stop >= 0:
        if not is_bounded and begins_records(data, lengths, end, time):
            break
        stop = end_of_sub_record(data, shapes, end, limit)
        if stop >= 0:
            last, end = end, stop

    # A whole HEAP_DUMP may be followed by padding, but no segment is.
    is_zeroed = _are_zeros(data, end) and (end != stated or data[offset] != Tag.HEAP_DUMP.value)
    if end >= stated and (end - stated) % LENGTH_WRAPS_AT == 0 and not is_zeroed:
        return end, end, _SOUND, False
    if not is_bounded and (end == len(data) or (stop == Stop.OVERRUN.value and limit == len(data))):
        if stated == body:
            return end, len(data), Harm.ABANDONED.value, False
        if stated > len(data) and _may_end_by(data, shapes, end, stated):
            return end, len(data), Harm.CUT.value, False
    is_at_header = end + HEADER_SIZE <= len(data) and is_of_heap(data[end]) and time_of(data, end) == time
    if is_at_header or (stop >= 0 and not is_zeroed):
        return end, end, Harm.UNFILLED_LENGTH.value if stated == body else Harm.WRONG_LENGTH.value, False

    harm = Harm.UNKNOWN_TAG.value if stop == Stop.UNKNOWN_TAG.value else Harm.MALFORMED.value
    if stop == Stop.OVERRUN.value:
        harm = Harm.OVERRUN.value
    if is_zeroed:
        # The zeros may have begun inside the last sub-record, and would read as nulls.
        harm, end = Harm.ZEROS.value, last if data[end - 1] == 0 else end
    if is_bounded:
        return end, stated, harm, False
    resume = _next_records(data, lengths, body, time, True)
    if resume < end:
        # A false length led the walk across that header, so it is not known where the walk went wrong.
        return body, resume, Harm.OVERRUN.value, True
    return end, resume, harm, False


@helper
def _ends_as_stated(data: Bytes, lengths: Lengths, offset: int) -> bool:
    stated, time = stated_end(data, offset), time_of(data, offset)
    if stated + HEADER_SIZE > len(data):
        return stated == len(data)
    if time_of(data, stated) == time and lengths.longest[data[stated]] >= 0:
        # After a length of 0, or one that may have wrapped, a root or an array may look like a header.
        is_sure = stated > offset + HEADER_SIZE and stated + LENGTH_WRAPS_AT > len(data)
        if is_sure or is_of_heap(data[stated]):
            return True
    return begins_records(data, lengths, stated, time)


@helper
def _may_end_by(data: Bytes, shapes: Shapes, offset: int, end: int) -> bool:
    """Whether a sub-record that the file's end cuts short would have fitted into its segment."""
    if offset == len(data):
        return True
    tag = data[offset]
    if not shapes.count_at[tag] or offset + shapes.head_size[tag] > len(data):
        return True
    return end_of_sub_record(data, shapes, offset, end) >= 0


@helper
def _settle_other(
    data: Bytes, shapes: Shapes, lengths: Lengths, offset: int, time: int, is_in_heap: bool
) -> tuple[int, int, int]:
    """`time` is that of the last good record."""
    tag, body, stated = data[offset], offset + HEADER_SIZE, stated_end(data, offset)
    own_time, is_known = time_of(data, offset), lengths.longest[tag] >= 0
    is_usual = is_plausible(data, lengths, offset)
    is_followed = tag != 0 and _is_followed(data, lengths, stated, own_time)
    may_be_segment = is_in_heap or not is_usual
    if is_followed and may_be_segment and _holds_objects(data, shapes, body, stated):
        return stated, stated, Harm.WRONG_TAG.value

    measured = stated
    if tag == Tag.STRING.value and own_time == 0:
        measured = _end_of_text(data, lengths, body + shapes.id_size, stated)
    elif lengths.shortest[tag] == lengths.longest[tag] and own_time == time:
        measured = body + lengths.shortest[tag]
    if measured != stated and _is_followed(data, lengths, measured, own_time):
        return measured, measured, Harm.WRONG_LENGTH.value
    if is_followed or (is_usual and tag == Tag.HEAP_DUMP_END.value):
        return stated, stated, _SOUND

    resume = _next_records(data, lengths, offset + 1, time, is_in_heap)
    harm = Harm.ZEROS.value if _are_zeros(data, offset) else Harm.NO_RECORD.value
    if is_known and stated > len(data) and (own_time == time or (time != 0 and is_usual)):
        harm = Harm.CUT.value if is_usual and resume == len(data) else Harm.WRONG_LENGTH.value
    elif is_usual and _are_zeros(data, stated):
        harm = Harm.ZEROS.value
    return offset, resume, harm


@helper
def _is_followed(data: Bytes, lengths: Lengths, end: int, time: int) -> bool:
    """Whether the next record, sound or not, begins here."""
    if end >= len(data):
        return end == len(data)
    if data[end] == 0 or end + HEADER_SIZE > len(data):
        return bool(data[end] != 0)
    if time_of(data, end) == time or (time != 0 and is_plausible(data, lengths, end)):
        return True
    return begins_records(data, lengths, end, time)


@helper
def _end_of_text(data: Bytes, lengths: Lengths, start: int, otherwise: int) -> int:
    """Java's UTF-8 has no zero byte, so the first one belongs to the time of the next record."""
    zero = start
    while zero < len(data) and data[zero] != 0:
        zero += 1
    is_header = zero > start and is_plausible(data, lengths, zero - 1) and time_of(data, zero - 1) == 0
    return zero - 1 if is_header else otherwise


@helper
def _holds_objects(data: Bytes, shapes: Shapes, offset: int, end: int) -> bool:
    """Whether these bytes are whole sub-records, and more of them than chance would give."""
    count = 0
    while 0 <= offset < end:
        count += 2 if shapes.count_at[data[offset]] else 1
        offset = end_of_sub_record(data, shapes, offset, end)
    return offset == end and count > 1


@helper
def _are_zeros(data: Bytes, offset: int) -> bool:
    for each in range(offset, min(offset + HEADER_SIZE, len(data))):
        if data[each] != 0:
            return False
    return offset < len(data)


@helper
def _next_records(data: Bytes, lengths: Lengths, start: int, time: int, is_in_heap: bool) -> int:
    for offset in range(start, len(data)):
        tag = data[offset]
        is_candidate = is_of_heap(tag) if is_in_heap else lengths.longest[tag] >= 0
        if is_candidate and begins_records(data, lengths, offset, time):
            return offset
    return len(data)
