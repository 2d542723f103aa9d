"""Heaps of shapes that no app has, each about `size` records large. They are packed by hand, for speed."""

import struct

from artdump_parsers.hprof.records import SubTag, Tag
from dumpbuilder import RawDump

_OBJECT, _ARRAY, _FIRST_CLASS, _FIRST_OBJECT, _HOLDER = 0x100, 0x200, 0x1_0000, 0x1000_0000, 0x800
_REFERENCE = 2


class _Heap:
    def __init__(self):
        self.raw, self.records, self.held = RawDump(id_size=8), [], []
        self.define(_OBJECT, "java.lang.Object", 0)
        self.define(_ARRAY, "java.lang.Object[]", _OBJECT)

    def define(self, id, name, superclass, fields=0):
        self.raw.append(struct.pack(">BIIIQIQ", Tag.LOAD_CLASS, 0, 24, 1, id, 0, self.raw.string(name)))
        head = struct.pack(">BQIQ40xIHHH", SubTag.CLASS_DUMP, id, 0, superclass, 16, 0, 0, fields)
        names = [self.raw.string(f"f{number}") for number in range(fields)]
        self.records.append(head + b"".join(struct.pack(">QB", each, _REFERENCE) for each in names))

    def new(self, class_id, slots=0, id=None):
        id = id or _FIRST_OBJECT + 16 * len(self.held)
        # Each refers to the one before.
        data = struct.pack(">Q", self.held[-1] if self.held else 0) * slots
        self.records.append(struct.pack(">BQIQI", SubTag.INSTANCE_DUMP, id, 0, class_id, len(data)) + data)
        self.held.append(id)

    def to_bytes(self, between=None):
        """With `between`, each record has a segment of its own, and that follows it."""
        self.records.append(
            self.raw.sub(SubTag.OBJECT_ARRAY_DUMP, id=_HOLDER, class_id=_ARRAY, elements=self.held)
        )
        self.records.append(self.raw.sub(SubTag.ROOT_JNI_GLOBAL, id=_HOLDER))
        for body in [b"".join(self.records)] if between is None else self.records:
            self.raw.append(_segment(body) + (between or b""))
        self.raw.end()
        return self.raw.to_bytes()


def _segment(body):
    return struct.pack(">BII", Tag.HEAP_DUMP_SEGMENT, 0, len(body)) + body


def _class_id(number):
    return _FIRST_CLASS + 16 * number


def _hierarchy(size, parent_of, name="app.C{}", fields=1, slots=lambda number: 1):
    """`parent_of` gives None for a direct subclass of Object, and `slots` for a class with no instance."""
    heap = _Heap()
    for number in range(size):
        parent = parent_of(number)
        heap.define(
            _class_id(number), name.format(number), _OBJECT if parent is None else _class_id(parent), fields
        )
        if slots(number) is not None:
            heap.new(_class_id(number), slots(number))
    return heap


def _nodes(ids):
    heap = _Heap()
    heap.define(_FIRST_CLASS, "app.C0", _OBJECT, 1)
    for id in ids:
        heap.new(_FIRST_CLASS, 1, id)
    return heap


def cycle(size):
    return _hierarchy(size, lambda number: (number + 1) % size).to_bytes()


def chain(size):
    """Each class extends the one before, and has an instance."""
    return _hierarchy(
        size, lambda number: number - 1 if number else None, fields=0, slots=lambda _: 0
    ).to_bytes()


def chain_with_fields(size):
    def slots(number):
        return size if number == size - 1 else None

    return _hierarchy(size, lambda number: number - 1 if number else None, slots=slots).to_bytes()


def wide(size):
    return _hierarchy(size, lambda number: None).to_bytes()


def wide_under_many_fields(size):
    heap = _Heap()
    heap.define(_class_id(0), "app.C0", _OBJECT, size)
    heap.new(_class_id(0), size)
    for number in range(1, size):
        heap.define(_class_id(number), f"app.C{number}", _class_id(0))
    return heap.to_bytes()


def one_name(size):
    return _hierarchy(size, lambda number: None, name="app.C0").to_bytes()


def clustered_ids(size):
    """One far id puts all others in one bucket of a table that goes by high bits."""
    return _nodes([*(_FIRST_OBJECT + 8 * number for number in range(size - 1)), 2**64 - 8]).to_bytes()


def strided_ids(size):
    """Their low 40 bits are alike."""
    return _nodes((number + 1) << 40 for number in range(size)).to_bytes()


def tiny_segments(size):
    return _nodes([None] * size).to_bytes(between=b"")


def empty_segments(size):
    return _nodes([None] * size).to_bytes(between=_segment(b""))


def broken_segments(size):
    return _nodes([None] * size).to_bytes(between=_segment(b"\x77"))


def placeholders(size):
    heap = _nodes([None])
    for number in range(1, size):
        heap.new(_class_id(number), 1)
    return heap.to_bytes()


SHAPES = (
    cycle,
    chain,
    chain_with_fields,
    wide,
    wide_under_many_fields,
    one_name,
    clustered_ids,
    strided_ids,
    tiny_segments,
    empty_segments,
    broken_segments,
    placeholders,
)
