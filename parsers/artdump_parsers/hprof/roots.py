"""Reads root records."""

import numpy as np

from artdump_parsers.compute.columns import NULL, UNKNOWN, Longs
from artdump_parsers.hprof.records import SubTag, records_for
from artdump_parsers.hprof.shapes import Dump
from artdump_parsers.model.id_index import IdIndex
from artdump_parsers.model.snapshot import RootKind, Roots

_NO_FRAME = 0xFFFFFFFF


def read_roots(dump: Dump, offsets: Longs, index: IdIndex) -> Roots:
    """Those whose object is not in the dump keep its index as MISSING; those of null are dropped."""
    # UNREACHABLE labels garbage: it has a root's shape, but is none.
    offsets = offsets[dump.data[offsets] != SubTag.UNREACHABLE.value]
    tags = dump.data[offsets]
    objects, kinds = np.empty(len(tags), np.int32), np.empty(len(tags), np.uint8)
    details = {name: np.full(len(tags), UNKNOWN, np.int64) for name in ("thread", "frame")}
    for tag in map(SubTag, np.flatnonzero(np.bincount(tags)).tolist()):
        rows = np.flatnonzero(tags == tag.value)
        objects[rows] = index.find_all(dump.member(tag, "id", offsets[rows]))
        kinds[rows] = RootKind[tag.name.removeprefix("ROOT_")]
        for member in records_for(dump.shapes.id_size).heads[tag].subcons:
            if member.name in details:
                details[member.name][rows] = dump.member(tag, member.name, offsets[rows])
    details["frame"][details["frame"] == _NO_FRAME] = UNKNOWN
    roots = Roots(objects, kinds, details["thread"], details["frame"])
    return roots.take(np.flatnonzero(objects != NULL))
