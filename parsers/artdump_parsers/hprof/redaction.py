"""Writes a dump anew from what the reader understood of it, with zeros for all values but those named.

Nothing is copied unless it is known to be safe, so a record of an unknown kind is lost rather than leaked.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bools, Bytes, Ids, Indexes, Longs, starts_from_counts
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.class_dumps import locate_members
from artdump_parsers.hprof.contents import HprofContents
from artdump_parsers.hprof.numbers import read_each, read_u2
from artdump_parsers.hprof.records import FILE_HEADER, RECORD_HEADER, HeapId, SubTag, Tag, records_for
from artdump_parsers.hprof.redaction_mark import MARK_ID, mark_for
from artdump_parsers.hprof.shapes import HEADER_SIZE, LENGTH_AT, Dump, Shapes
from artdump_parsers.hprof.shrinkers import BlankedContents
from artdump_parsers.model.classes import Role
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import ValueType

_SEGMENT = 1 << 26
_HEAPS = {Space.APP: HeapId.APP, Space.ZYGOTE: HeapId.ZYGOTE, Space.IMAGE: HeapId.IMAGE}


class Kept(NamedTuple):
    fields: Bools
    statics: Bools
    texts: Longs
    """Where the contents start of the arrays that stay."""
    caches: Indexes
    """The arrays of cached boxes. Every other reference to one of `boxes` gets its stand-in."""
    boxes: Ids
    """In order."""
    stand_ins: Ids
    stand_ins_in_app: Ids


class _Spans(NamedTuple):
    """Some values in each class's instances, or in its own record."""

    starts: Longs
    places: Longs
    widths: Longs


def redacted(snapshot: Snapshot, kept: Kept, is_whole: bool) -> Iterator[bytes]:
    """The pieces of the new file. One that is not whole gets no end record, and so stays partial."""
    contents = (
        snapshot.contents.contents if isinstance(snapshot.contents, BlankedContents) else snapshot.contents
    )
    assert isinstance(contents, HprofContents)
    yield contents.dump.data[: FILE_HEADER.sizeof()].tobytes()
    yield from _names_and_stacks(contents, kept)
    yield from _heap(contents, kept)
    if is_whole:
        yield _record(Tag.HEAP_DUMP_END, b"")


def _record(tag: Tag, body: bytes) -> bytes:
    header: bytes = RECORD_HEADER.build({"tag": tag, "microseconds": 0, "length": len(body)})
    return header + body


def _name_id(space: Space) -> int:
    return MARK_ID + 2 * (1 + space)


def _names_and_stacks(contents: HprofContents, kept: Kept) -> Iterator[bytes]:
    """HotSpot dumps every symbol, string literals too, so only the strings that a record names are kept."""
    dump, strings, classes = contents.dump, contents.strings, contents.classes
    records = records_for(dump.shapes.id_size)
    loads = strings.class_loads()[::-1]
    frames = strings.offsets_of(Tag.STACK_FRAME, records.bodies[Tag.STACK_FRAME].sizeof())
    members = locate_members(dump, _class_offsets(contents))
    used: list[Ids] = [read_each(dump.data, each.offsets, records.id_size) for each in members]
    used += [dump.member(Tag.STACK_FRAME, name, frames) for name in ("method", "signature", "source_file")]
    ids = np.unique(np.concatenate([*used, dump.member(Tag.LOAD_CLASS, "name", loads)]))
    names = strings.texts(ids)
    texts = {
        key: names.data[start : start + length].tobytes()
        for key, start, length in zip(
            ids.tolist(), names.starts.tolist(), names.lengths.tolist(), strict=True
        )
        if start
    }
    texts[MARK_ID] = mark_for(
        (classes.names[fields.owners[row]], fields.name(row))
        for fields, is_kept in ((classes.fields, kept.fields), (classes.statics, kept.statics))
        for row in np.flatnonzero(is_kept).tolist()
    )
    texts |= {_name_id(space): space.name.lower().encode() for space in _HEAPS}
    yield b"".join(_record(Tag.STRING, records.id.build(key) + text) for key, text in texts.items())
    for tag, offsets in ((Tag.LOAD_CLASS, loads), (Tag.STACK_FRAME, frames)):
        yield b"".join(
            _record(tag, _body(dump, each)[: records.bodies[tag].sizeof()]) for each in offsets.tolist()
        )
    yield b"".join(
        _record(Tag.STACK_TRACE, _body(dump, each))
        for each in strings.offsets_of(Tag.STACK_TRACE, 0).tolist()
    )


def _body(dump: Dump, offset: int) -> bytes:
    length = int.from_bytes(dump.data[offset + LENGTH_AT : offset + HEADER_SIZE].tobytes())
    return dump.data[offset + HEADER_SIZE : offset + HEADER_SIZE + length].tobytes()


def _heap(contents: HprofContents, kept: Kept) -> Iterator[bytes]:
    dump, classes, objects, invented = contents.dump, contents.classes, contents.objects, contents.invented
    offsets = np.concatenate([contents.offsets, contents.invented_offsets], dtype=np.int64)
    class_of = np.append(objects.classes, invented.classes)
    class_of[classes.objects[classes.is_present]] = np.flatnonzero(classes.is_present)
    order = np.argsort(offsets)
    offsets, class_of, spaces = (
        offsets[order],
        class_of[order],
        np.append(objects.spaces, invented.spaces)[order],
    )
    of_instances, is_reference = (
        _instance_spans(contents, kept.fields),
        classes.statics.types == ValueType.OBJECT.value,
    )
    zeroed = _static_spans(
        contents, ~kept.statics & ~is_reference & (classes.statics.roles != Role.HEADER.value)
    )
    of_statics, class_lengths = (
        _static_spans(contents, is_reference),
        np.empty(classes.is_present.sum(), np.int64),
    )
    _measure_classes(dump.data, dump.shapes, _class_offsets(contents), class_lengths)

    def segments(offsets: Longs, class_of: Indexes, opening: bytes, is_app: bool = False) -> Iterator[bytes]:
        lengths = np.empty(len(offsets), np.int64)
        _measure(dump.data, dump.shapes, offsets, class_of, class_lengths, lengths)
        is_text = np.isin(offsets + dump.shapes.head_size[SubTag.PRIMITIVE_ARRAY_DUMP], kept.texts)
        cuts = np.flatnonzero(np.diff(starts_from_counts(lengths)[:-1] // _SEGMENT, prepend=-1))
        for rows in map(slice, cuts, [*cuts[1:], len(offsets)]):
            out = np.zeros(lengths[rows].sum(), np.uint8)
            records = offsets[rows], class_of[rows], lengths[rows], is_text[rows]
            _copy(dump.data, dump.shapes, *records, of_instances, zeroed, out)
            is_cache = np.isin(offsets[rows], contents.offsets[kept.caches])
            ids = kept.boxes, kept.stand_ins_in_app if is_app else kept.stand_ins
            _disguise(dump.shapes, *records[1:3], is_cache, of_instances, of_statics, *ids, out)
            yield _record(Tag.HEAP_DUMP_SEGMENT, opening + out.tobytes())

    # Roots come first, as ART writes them.
    yield from segments(contents.root_offsets, np.zeros(len(contents.root_offsets), np.int32), b"")
    has_spaces, heads = (spaces != Space.APP.value).any(), records_for(dump.shapes.id_size).heads
    for space, heap in _HEAPS.items():
        info = bytes([SubTag.HEAP_DUMP_INFO]) + heads[SubTag.HEAP_DUMP_INFO].build(
            {"heap": heap, "name": _name_id(space)}
        )
        is_there = spaces == space.value
        yield from segments(
            offsets[is_there], class_of[is_there], info if has_spaces else b"", space is Space.APP
        )


def _instance_spans(contents: HprofContents, is_kept: Bools) -> _Spans:
    classes, data, fields = contents.classes, contents.instance_data, contents.classes.fields
    copied = np.flatnonzero(is_kept | (fields.types == ValueType.OBJECT.value))
    own_starts = np.searchsorted(fields.owners[copied], np.arange(len(classes) + 1))
    listed: list[list[int]] = [[] for _ in range(len(classes))]
    for row in np.flatnonzero(np.bincount(contents.objects.classes)).tolist():
        declaring = row
        while declaring >= 0:
            listed[row] += copied[own_starts[declaring] : own_starts[declaring + 1]].tolist()
            declaring = classes.superclasses[declaring]
    counts, rows = (
        np.array(list(map(len, listed))),
        np.array([each for own in listed for each in own], np.int64),
    )
    head = contents.dump.shapes.head_size[SubTag.INSTANCE_DUMP]
    places = head + np.repeat(data.sizes, counts) - data.distances_from_end[rows]
    return _Spans(starts_from_counts(counts), places, data.widths[rows])


def _static_spans(contents: HprofContents, is_wanted: Bools) -> _Spans:
    shapes, statics = contents.dump.shapes, contents.classes.statics
    offsets = _class_offsets(contents)
    values = locate_members(contents.dump, offsets)[0].offsets + shapes.member_type_at + 1
    places = values[is_wanted] - offsets[statics.owners[is_wanted]]
    return _Spans(
        starts_from_counts(statics.count(is_wanted)), places, shapes.widths[statics.types][is_wanted]
    )


def _class_offsets(contents: HprofContents) -> Longs:
    return contents.offsets[contents.classes.objects[contents.classes.is_present]].astype(np.int64)


@kernel
def _measure_classes(data: Bytes, shapes: Shapes, offsets: Longs, lengths: Longs) -> None:
    for row in range(len(offsets)):
        offset = offsets[row] + shapes.head_size[SubTag.CLASS_DUMP.value]
        for type_at in (shapes.constant_type_at, shapes.member_type_at):
            count = read_u2(data, offset)
            offset += shapes.list_length_size
            for _ in range(count):
                offset += type_at + 1 + shapes.widths[data[offset + type_at]]
        offset += shapes.list_length_size + read_u2(data, offset) * (shapes.member_type_at + 1)
        lengths[row] = offset - offsets[row]


@kernel
def _measure(
    data: Bytes, shapes: Shapes, offsets: Longs, class_of: Indexes, class_lengths: Longs, lengths: Longs
) -> None:
    for row in range(len(offsets)):
        tag, width, count = data[offsets[row]], 0, np.int64(0)
        if tag == SubTag.INSTANCE_DUMP.value:
            width = 1
        elif tag == SubTag.OBJECT_ARRAY_DUMP.value:
            width = shapes.id_size
        elif tag == SubTag.PRIMITIVE_ARRAY_DUMP.value:
            width = shapes.widths[data[offsets[row] + shapes.type_at[tag]]]
        for place in range(4 if width else 0):
            count = count << 8 | np.int64(data[offsets[row] + shapes.count_at[tag] + place])
        is_class = tag == SubTag.CLASS_DUMP.value
        lengths[row] = class_lengths[class_of[row]] if is_class else shapes.head_size[tag] + width * count


@kernel
def _copy(
    data: Bytes,
    shapes: Shapes,
    offsets: Longs,
    class_of: Indexes,
    lengths: Longs,
    is_text: Bools,
    of_instances: _Spans,
    of_classes: _Spans,
    out: Bytes,
) -> None:
    """`out` is all zeros. An instance's spans are copied, and a class's are zeroed."""
    start = 0
    for row in range(len(offsets)):
        offset, length, owner, tag = offsets[row], lengths[row], class_of[row], data[offsets[row]]
        has_values = tag == SubTag.INSTANCE_DUMP.value or (
            tag == SubTag.PRIMITIVE_ARRAY_DUMP.value and not is_text[row]
        )
        for place in range(shapes.head_size[tag] if has_values else length):
            out[start + place] = data[offset + place]
        if tag == SubTag.INSTANCE_DUMP.value:
            for span in range(of_instances.starts[owner], of_instances.starts[owner + 1]):
                first = of_instances.places[span]
                for place in range(first, min(first + of_instances.widths[span], length)):
                    out[start + place] = data[offset + place]
        elif tag == SubTag.CLASS_DUMP.value:
            for span in range(of_classes.starts[owner], of_classes.starts[owner + 1]):
                for place in range(of_classes.widths[span]):
                    out[start + of_classes.places[span] + place] = 0
            # The old hprof agent lists a constant pool.
            place = shapes.head_size[tag] + shapes.list_length_size
            for _ in range(read_u2(data, offset + shapes.head_size[tag])):
                place += shapes.constant_type_at + 1
                for _ in range(shapes.widths[data[offset + place - 1]]):
                    out[start + place] = 0
                    place += 1
        start += length


@kernel
def _disguise(
    shapes: Shapes,
    class_of: Indexes,
    lengths: Longs,
    is_cache: Bools,
    of_instances: _Spans,
    of_statics: _Spans,
    boxes: Ids,
    stand_ins: Ids,
    out: Bytes,
) -> None:
    start, width = 0, shapes.id_size
    for row in range(len(lengths)):
        tag, end = out[start], start + lengths[row]
        if tag == SubTag.OBJECT_ARRAY_DUMP.value and not is_cache[row]:
            for place in range(start + shapes.head_size[tag], end, width):
                _replace_id(out, place, width, boxes, stand_ins)
        elif tag in (SubTag.INSTANCE_DUMP.value, SubTag.CLASS_DUMP.value):
            spans = of_statics if tag == SubTag.CLASS_DUMP.value else of_instances
            for span in range(spans.starts[class_of[row]], spans.starts[class_of[row] + 1]):
                if spans.widths[span] == width and start + spans.places[span] + width <= end:
                    _replace_id(out, start + spans.places[span], width, boxes, stand_ins)
        start = end


@helper
def _replace_id(out: Bytes, place: int, width: int, old: Ids, new: Ids) -> None:
    found = np.uint64(0)
    for byte in range(width):
        found = found << np.uint64(8) | np.uint64(out[place + byte])
    at = np.searchsorted(old, found)
    if at < len(old) and old[at] == found:
        for byte in range(width):
            out[place + byte] = new[at] >> np.uint64(8 * (width - 1 - byte)) & np.uint64(0xFF)
