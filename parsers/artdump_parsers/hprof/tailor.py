"""Makes standard HPROF of Tailor's own format.

That is HPROF with 4-byte ids, less every time, serial number and segment length, and less the elements
of byte and char arrays. It may be packed as one zlib stream.
"""

import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.errors import InputError
from artdump_parsers.hprof.numbers import read_u2, read_u4
from artdump_parsers.hprof.records import ANDROID_VERSION, FILE_HEADER, SubTag, Tag, records_for
from artdump_parsers.hprof.scan import Stop, end_of_class_lists
from artdump_parsers.hprof.shapes import HEADER_SIZE, LENGTH_AT, Shapes, shapes_for
from artdump_parsers.io.opening import Source, spooled
from artdump_parsers.io.signatures import TAILOR_MAGIC
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.notices import Notice, loss

_ID_SIZE = 4
_CHUNK = 1 << 23
_PACKED_CHUNK = 1 << 14
_LENGTH_SIZE = HEADER_SIZE - LENGTH_AT
_NAME_LENGTH_SIZE = 2
_DROPPED = -1
# How many bytes are kept of a member, counted from its end. Any other is kept whole.
_KEPT_BYTES = {"serial": 0, "trace": 0, "thread": 0, "frame": 0, "reserved": 0, "instance_size": 2}


class _Plan(NamedTuple):
    """For each byte of a standard head, from the tag on, where Tailor's head has it."""

    sources: Longs
    """By sub-record tag."""
    sizes: Longs
    """Of Tailor's heads."""
    load_class: Longs
    load_class_size: int


def from_tailor(source: Source) -> Source:
    data, losses = source.data, list(source.losses)
    if not source.head.startswith(TAILOR_MAGIC):
        data = spooled(source.path, _inflated(source, losses))
    rewritten = spooled(source.path, _rewritten(data, losses))
    return Source(source.path, rewritten, tuple(losses))


def _inflated(source: Source, losses: list[Notice]) -> Iterator[bytes]:
    data, inflater = source.data, zlib.decompressobj()
    for start in range(0, len(data), _PACKED_CHUNK):
        try:
            yield inflater.decompress(data[start : start + _PACKED_CHUNK].tobytes())
        except zlib.error as error:
            raise InputError(source.path, "Tailor's zlib data is damaged", "Copy the file again") from error
        if inflater.eof:
            return
    losses.append(loss("cut_off", f"the zlib data is cut off at byte {len(data):,}"))


def _rewritten(data: Bytes, losses: list[Notice]) -> Iterator[bytes]:
    yield FILE_HEADER.build({"version": ANDROID_VERSION, "id_size": _ID_SIZE, "milliseconds": 0})
    shapes, plan, out = shapes_for(_ID_SIZE), _plan(), np.empty(_CHUNK, np.uint8)
    offset, is_in_heap, stop = len(TAILOR_MAGIC), False, Stop.BATCH_FULL.value
    while stop == Stop.BATCH_FULL:
        stop, offset, is_in_heap, size = _rewrite(data, shapes, plan, offset, is_in_heap, out)
        yield out[:size].tobytes()
        if stop == Stop.BATCH_FULL and not size:
            out = np.empty(2 * len(out), np.uint8)
    if stop == Stop.OVERRUN:
        cause = f"Tailor's data is cut off at byte {len(data):,}; the first {offset:,} bytes are read"
        losses.append(loss("cut_off", cause))
    elif stop != Stop.DONE:
        # Its records have no lengths by which to find the next.
        fate = f"the last {len(data) - offset:,} bytes are lost"
        losses.append(loss("damaged", f"Tailor's data has no valid record at byte {offset:,}, so {fate}"))


def _plan() -> _Plan:
    def places(members: list[Any]) -> list[int]:
        is_kept = [True]
        for member in members:
            kept = _KEPT_BYTES.get(member.name, member.sizeof())
            is_kept += [False] * (member.sizeof() - kept) + [True] * kept
        return list(np.where(is_kept, np.cumsum(is_kept) - 1, _DROPPED))

    records = records_for(_ID_SIZE)
    sources = np.full((256, shapes_for(_ID_SIZE).head_size.max()), _DROPPED, np.int64)
    for tag in records.heads.keys() - {SubTag.UNREACHABLE, SubTag.PRIMITIVE_ARRAY_NODATA}:
        found = places(records.heads[tag].subcons)
        sources[tag, : len(found)] = found
    load_class = np.array(places(records.bodies[Tag.LOAD_CLASS].subcons)[1:], np.int64)
    return _Plan(sources, sources.max(axis=1) + 1, load_class, int(load_class.max()) + 1)


@kernel
def _rewrite(
    data: Bytes, shapes: Shapes, plan: _Plan, offset: int, is_in_heap: bool, out: Bytes
) -> tuple[int, int, bool, int]:
    """Fills `out` with whole records. Returns why it stopped, where, in what state, and the bytes written."""
    size, segment, stop = 0, -1, Stop.OVERRUN.value
    while offset < len(data):
        tag = data[offset]
        is_sub_record = is_in_heap and plan.sizes[tag] > 0
        tail, end = offset + 1, offset + 1
        if is_sub_record:
            tail = offset + plan.sizes[tag]
            end = _end_of_tail(data, shapes, plan, offset, tail)
        elif tag == Tag.STRING.value:
            tail = end = tail + _NAME_LENGTH_SIZE
            end += read_u2(data, offset + 1) if tail <= len(data) else 0
        elif tag == Tag.LOAD_CLASS.value:
            tail = end = offset + plan.load_class_size
        elif tag != Tag.HEAP_DUMP_SEGMENT.value and tag != Tag.HEAP_DUMP_END.value:
            end = Stop.UNKNOWN_TAG.value
        if end < 0 or end > len(data):
            stop = min(end, Stop.OVERRUN.value) if end != Stop.UNKNOWN_TAG.value else end
            break
        if size + HEADER_SIZE + plan.sources.shape[1] + end - tail > len(out):
            stop = Stop.BATCH_FULL.value
            break

        if is_sub_record:
            if segment < 0:
                segment, size = size, _put_header(out, size, Tag.HEAP_DUMP_SEGMENT.value, 0)
            for place in range(shapes.head_size[tag]):
                source = plan.sources[tag, place]
                out[size + place] = 0 if source == _DROPPED else data[offset + source]
            if tag == SubTag.PRIMITIVE_ARRAY_DUMP.value and end == tail:
                out[size] = SubTag.PRIMITIVE_ARRAY_NODATA.value
            size += shapes.head_size[tag]
        elif tag == Tag.HEAP_DUMP_SEGMENT.value:
            is_in_heap = True
        elif tag == Tag.LOAD_CLASS.value:
            size = _put_header(out, size, tag, len(plan.load_class))
            for source in plan.load_class:
                out[size] = 0 if source == _DROPPED else data[offset + source]
                size += 1
        else:
            segment, is_in_heap, size = -1, False, _put_header(out, size, tag, end - tail)
        for at in range(tail, end):
            out[size] = data[at]
            size += 1
        if segment >= 0:
            _put_header(out, segment, Tag.HEAP_DUMP_SEGMENT.value, size - segment - HEADER_SIZE)
        offset = end
        if tag == Tag.HEAP_DUMP_END.value:
            stop = Stop.DONE.value if offset == len(data) else Stop.UNKNOWN_TAG.value
            break
    return stop, offset, is_in_heap, size


@helper
def _end_of_tail(data: Bytes, shapes: Shapes, plan: _Plan, offset: int, tail: int) -> int:
    tag = data[offset]
    if tail > len(data):
        return Stop.OVERRUN.value
    if tag == SubTag.CLASS_DUMP.value:
        return end_of_class_lists(data, shapes, tail, len(data))
    if not shapes.count_at[tag]:
        return tail
    width = _ID_SIZE if tag == SubTag.OBJECT_ARRAY_DUMP.value else 1
    if shapes.type_at[tag]:
        element_type = data[offset + plan.sources[tag, shapes.type_at[tag]]]
        if element_type == ValueType.BYTE.value or element_type == ValueType.CHAR.value:
            return tail
        width = shapes.widths[element_type]
        if width == 0:
            return Stop.MALFORMED.value
    return tail + width * read_u4(data, offset + plan.sources[tag, shapes.count_at[tag]])


@helper
def _put_header(out: Bytes, offset: int, tag: int, length: int) -> int:
    out[offset] = tag
    for place in range(1, HEADER_SIZE):
        out[offset + HEADER_SIZE - place] = (length >> 8 * (place - 1)) & 0xFF if place <= _LENGTH_SIZE else 0
    return offset + HEADER_SIZE
