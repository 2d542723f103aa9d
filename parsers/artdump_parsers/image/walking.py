"""Finds the objects of a file that has lost its bitmap: they lie back to back, and classes give sizes."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Counts, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE
from artdump_parsers.vm.releases import Release

# By the low half of `primitive_type_`.
_ELEMENT_WIDTHS = np.array([4, 1, 1, 2, 2, 4, 8, 4, 8], np.int64)


class Sections(NamedTuple):
    """The objects' section of every file, within `words`. There must be slack behind the last."""

    words: Counts
    addresses: Longs
    starts: Longs
    lengths: Longs


class _Layout(NamedTuple):
    """Members' offsets and types' sizes."""

    component: int
    class_size: int
    object_size: int
    primitive_type: int
    length: int
    array: int
    string: int
    compressed_strings: bool


def walk_objects(sections: Sections, file: int, releases: list[Release]) -> Longs | None:
    """Where each begins in its section. None unless, in some layout, they end exactly where it does."""
    offsets = np.empty(sections.lengths[file] // OBJECT_ALIGNMENT, np.int64)
    members = ("component_type_", "class_size_", "object_size_", "primitive_type_")
    for release in releases:
        component, class_size, object_size, primitive = (
            release.offsetof("mirror::Class", m) for m in members
        )
        sizes = release.sizeof("mirror::Array"), release.sizeof("mirror::String")
        length = release.offsetof("mirror::Array", "length_")
        layout = _Layout(
            component, class_size, object_size, primitive, length, *sizes, release.compressed_strings
        )
        if (count := _walk(sections, file, layout, _ELEMENT_WIDTHS, offsets)) >= 0:
            return offsets[:count]
    return None


@helper
def _word(sections: Sections, offset: int) -> int:
    return int(np.int64(sections.words[offset // REFERENCE_SIZE]))


@helper
def _locate(sections: Sections, address: int) -> int:
    for file in range(len(sections.addresses)):
        if 0 <= address - sections.addresses[file] < sections.lengths[file]:
            return int(sections.starts[file] + address - sections.addresses[file])
    return -1


@helper
def _size_at(sections: Sections, at: int, layout: _Layout, widths: Longs) -> int:
    """0 if it cannot be known."""
    cls = _locate(sections, _word(sections, at))
    if cls < 0:
        return 0
    if _word(sections, cls) == _word(sections, at):
        return _word(sections, at + layout.class_size)
    length = _word(sections, at + layout.length)
    if _word(sections, cls + layout.component):
        # Primitive classes share a file with their arrays, so an absent component is none of them.
        component = _locate(sections, _word(sections, cls + layout.component))
        primitive = _word(sections, component + layout.primitive_type) & 0xFFFF if component >= 0 else 0
        if primitive >= len(widths):
            return 0
        width = int(widths[primitive])
        return ((layout.array + width - 1) & -width) + width * length
    if _word(sections, cls + layout.object_size):
        return _word(sections, cls + layout.object_size)
    return layout.string + ((length >> 1) << (length & 1) if layout.compressed_strings else 2 * length)


@kernel
def _walk(sections: Sections, file: int, layout: _Layout, widths: Longs, offsets: Longs) -> int:
    count = position = 0
    while position < sections.lengths[file] and count < len(offsets):
        size = _size_at(sections, sections.starts[file] + position, layout, widths)
        if size == 0:
            return -1
        offsets[count] = position
        count += 1
        position += (size + OBJECT_ALIGNMENT - 1) & -OBJECT_ALIGNMENT
    return count if position == sections.lengths[file] else -1
