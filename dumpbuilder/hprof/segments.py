"""Cuts a stream of sub-records into segments, and labels the spaces in each."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from artdump_parsers.hprof.records import RECORD_HEADER, HeapId, SubTag
from dumpbuilder.hprof.raw import RawDump


class Limits(NamedTuple):
    """A segment that has reached either one takes no more."""

    items: float
    bytes: float


ANDROID_LIMITS = Limits(128, 4096 - RECORD_HEADER.sizeof())
HOTSPOT_LIMITS = Limits(float("inf"), 1 << 20)
NO_LIMITS = Limits(float("inf"), float("inf"))


class Item(NamedTuple):
    data: bytes
    """Empty for a repeated root, which ART leaves out but still counts."""
    space: str | None = None
    """None where no label is due: for roots, and on HotSpot."""


def space_label(raw: RawDump, space: str) -> bytes:
    return raw.sub(SubTag.HEAP_DUMP_INFO, heap=HeapId[space.upper()], name=raw.string(space))


def segment_bodies(raw: RawDump, items: Iterable[Item], limits: Limits) -> Iterator[bytes]:
    body, count, space = bytearray(), 0, None
    for item in items:
        if count >= limits.items or len(body) >= limits.bytes:
            yield bytes(body)
            body, count, space = bytearray(), 0, None
        if item.space is not None and item.space != space:
            space = item.space
            body += space_label(raw, item.space)
        body += item.data
        count += 1
    yield bytes(body)
