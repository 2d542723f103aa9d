"""Reads the stack at which an object was allocated."""

import numpy as np

from artdump_parsers.compute.columns import Ids, Longs
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.hprof.numbers import read_each
from artdump_parsers.hprof.records import RECORD_HEADER, SubTag, Tag, records_for
from artdump_parsers.hprof.shapes import HEADER_SIZE, Dump
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.descriptors import class_name
from artdump_parsers.model.snapshot import Frame


def read_allocation_stack(dump: Dump, strings: Strings, offset: int) -> list[Frame]:
    """`offset` is that of the object's record. Frames that the file lacks are left out."""
    bodies, id_size = records_for(dump.shapes.id_size).bodies, dump.shapes.id_size
    serial = dump.member(SubTag(dump.data[offset]), "trace", np.array([offset]))
    frames_at = offset_of(bodies[Tag.STACK_TRACE], "frames") + bodies[Tag.STACK_TRACE].serial.sizeof()
    traces = _matching(
        dump, Tag.STACK_TRACE, "serial", strings.offsets_of(Tag.STACK_TRACE, frames_at), serial
    )
    if not len(traces):
        return []
    body = int(traces[0]) + HEADER_SIZE
    length = RECORD_HEADER.parse(dump.data[traces[0] : body].tobytes()).length
    frame_ids = read_each(
        dump.data, np.arange(body + frames_at, body + length - id_size + 1, id_size), id_size
    )

    frames = _matching(
        dump,
        Tag.STACK_FRAME,
        "id",
        strings.offsets_of(Tag.STACK_FRAME, bodies[Tag.STACK_FRAME].sizeof()),
        frame_ids,
    )
    loads = strings.offsets_of(Tag.LOAD_CLASS, bodies[Tag.LOAD_CLASS].sizeof())
    class_names = dict(
        zip(
            dump.member(Tag.LOAD_CLASS, "serial", loads).tolist(),
            dump.member(Tag.LOAD_CLASS, "name", loads).tolist(),
            strict=True,
        )
    )
    name_ids = [
        class_names.get(each, 0) for each in dump.member(Tag.STACK_FRAME, "class_serial", frames).tolist()
    ]
    methods, files = (
        strings.texts(dump.member(Tag.STACK_FRAME, name, frames)).to_list()
        for name in ("method", "source_file")
    )
    lines = dump.member(Tag.STACK_FRAME, "line", frames).astype(np.int32).tolist()
    return [
        Frame(class_name(name), method, file, line if line > 0 else None)
        for name, method, file, line in zip(
            strings.texts(np.array(name_ids, np.uint64)).to_list(), methods, files, lines, strict=True
        )
    ]


def _matching(dump: Dump, tag: Tag, key: str, offsets: Longs, wanted: Ids) -> Longs:
    by_key = dict(zip(dump.member(tag, key, offsets).tolist(), offsets.tolist(), strict=True))
    return np.array([by_key[each] for each in wanted.tolist() if each in by_key], np.int64)
