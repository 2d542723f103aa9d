"""Reads java.lang.String objects."""

from typing import NamedTuple

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.columns import Integers, Longs
from artdump_parsers.image.memory import Memory

_ENCODINGS = {1: "latin-1", 2: "utf-16-le"}


class Characters(NamedTuple):
    offsets: Longs
    """In `Memory.heap`."""
    lengths: Longs
    widths: Longs


def locate_characters(memory: Memory, strings: Integers) -> Characters:
    counts = memory.member(strings, "mirror::String", "count_").astype(np.int64)
    if memory.release.compressed_strings:
        lengths, widths = counts >> 1, 1 + (counts & 1)
    else:
        lengths, widths = counts, np.full(len(counts), 2)
    fixed = memory.release.sizeof("mirror::String")
    memory.require(fixed + lengths * widths <= memory.sizes[strings], strings, "is too short for its text")
    return Characters(memory.offsets[strings] + fixed, lengths, widths)


def read_strings(memory: Memory, strings: Integers) -> list[str]:
    data = memory.heap.data.data
    spans = zip(*(column.tolist() for column in locate_characters(memory, strings)), strict=True)
    return [str(data[at : at + length * width], _ENCODINGS[width], "replace") for at, length, width in spans]


def read_names(memory: Memory, strings: Integers) -> list[str]:
    """Many classes may share one string, so its length is checked before it is decoded for each."""
    limits.check_name_length(memory.path, int(locate_characters(memory, strings).lengths.max(initial=0)))
    return read_strings(memory, strings)


def strings_ending_with(memory: Memory, strings: Integers, suffix: str) -> Longs:
    """The suffix must be ASCII."""
    offsets, lengths, widths = locate_characters(memory, strings)
    left = np.flatnonzero(lengths >= len(suffix))
    for from_end, character in enumerate(reversed(suffix), start=1):
        places = offsets[left] + (lengths[left] - from_end) * widths[left]
        left = left[memory.heap.bits_at(places, widths[left]) == ord(character)]
    return strings[left].astype(np.int64)
