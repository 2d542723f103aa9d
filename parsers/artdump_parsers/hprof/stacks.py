"""Reads stacks: a thread's, or that at which an object was allocated."""

import numpy as np

from artdump_parsers.compute.columns import Ids, Longs
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.hprof.numbers import read_each
from artdump_parsers.hprof.records import RECORD_HEADER, Tag, records_for
from artdump_parsers.hprof.shapes import HEADER_SIZE, Dump
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.descriptors import class_name
from artdump_parsers.model.snapshot import Frame

_UNKNOWN_FRAME = Frame("", "", "", None)


def read_stacks(dump: Dump, strings: Strings, serials: Ids) -> list[list[Frame]]:
    """Innermost first. A frame that the file lacks keeps its place, since roots count frames."""
    bodies, id_size = records_for(dump.shapes.id_size).bodies, dump.shapes.id_size
    frames_at = offset_of(bodies[Tag.STACK_TRACE], "frames") + bodies[Tag.STACK_TRACE].serial.sizeof()
    traces = _by(dump, Tag.STACK_TRACE, "serial", strings.offsets_of(Tag.STACK_TRACE, frames_at))

    def frame_ids(trace: int | None) -> list[int]:
        if trace is None:
            return []
        body = trace + HEADER_SIZE
        end = body + RECORD_HEADER.parse(dump.data[trace:body].tobytes()).length
        found: list[int] = read_each(
            dump.data, np.arange(body + frames_at, end - id_size + 1, id_size), id_size
        ).tolist()
        return found

    stacks = [frame_ids(traces.get(each)) for each in serials.tolist()]
    frames = _frames(dump, strings, {each for stack in stacks for each in stack}) if any(stacks) else {}
    return [[frames.get(each, _UNKNOWN_FRAME) for each in stack] for stack in stacks]


def _frames(dump: Dump, strings: Strings, ids: set[int]) -> dict[int, Frame]:
    bodies = records_for(dump.shapes.id_size).bodies
    frames, loads = (
        strings.offsets_of(tag, bodies[tag].sizeof()) for tag in (Tag.STACK_FRAME, Tag.LOAD_CLASS)
    )
    found = {key: offset for key, offset in _by(dump, Tag.STACK_FRAME, "id", frames).items() if key in ids}
    frames = np.array(list(found.values()), np.int64)
    serials, name_ids = (dump.member(Tag.LOAD_CLASS, each, loads).tolist() for each in ("serial", "name"))
    by_serial = dict(zip(serials, name_ids, strict=True))
    of_classes = [
        by_serial.get(each, 0) for each in dump.member(Tag.STACK_FRAME, "class_serial", frames).tolist()
    ]
    names = map(class_name, strings.texts(np.array(of_classes, np.uint64)).to_list())
    methods, files = (
        strings.texts(dump.member(Tag.STACK_FRAME, name, frames)).to_list()
        for name in ("method", "source_file")
    )
    lines = (
        each if each > 0 else None
        for each in dump.member(Tag.STACK_FRAME, "line", frames).astype(np.int32).tolist()
    )
    return dict(zip(found, map(Frame, names, methods, files, lines), strict=True))


def _by(dump: Dump, tag: Tag, key: str, offsets: Longs) -> dict[int, int]:
    return dict(zip(dump.member(tag, key, offsets).tolist(), offsets.tolist(), strict=True))
