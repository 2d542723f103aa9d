"""ART's formula for the size of a class object, over arrays of classes."""

from typing import NamedTuple

import numpy as np
from construct import Int32ul

from artdump_parsers.compute.columns import Bools, Longs, round_up
from artdump_parsers.vm.members import REFERENCE_SIZE
from artdump_parsers.vm.releases import Release, Tables

IMT_SLOTS = 64
OBJECT_VTABLE_LENGTH = 11
"""java.lang.Object's virtual methods. No vtable is shorter, and every array class has just these."""

_WORD: int = Int32ul.sizeof()
_BITS_PER_WORD = 8 * _WORD


class FieldCounts(NamedTuple):
    """Per class: how many fields hold a reference, and how many are primitives of each width."""

    references: Longs
    of_8_bytes: Longs
    of_4_bytes: Longs
    of_2_bytes: Longs
    of_1_byte: Longs


class ClassGeometry(NamedTuple):
    release: Release
    pointer_size: int
    extra_bytes: int = 0
    """Added to sizeof(mirror::Class), to price a change to it."""

    @property
    def struct_size(self) -> int:
        return self.release.sizeof("mirror::Class") + self.extra_bytes

    @property
    def vtable_entry_size(self) -> int:
        return REFERENCE_SIZE if self.release.tables is Tables.REFERENCES else self.pointer_size

    @property
    def vtable_offset(self) -> int:
        entry = self.vtable_entry_size
        interface_entries = 1 if self.release.tables is Tables.IMT_POINTER else IMT_SLOTS
        return int(round_up(self.struct_size + _WORD, entry)) + interface_entries * entry

    def statics_offset(self, instantiable: Bools, vtable_length: Longs) -> Longs:
        with_tables = self.vtable_offset + self.vtable_entry_size * vtable_length
        return np.where(instantiable, with_tables, round_up(self.struct_size, REFERENCE_SIZE))

    def class_sizes(
        self, instantiable: Bools, vtable_length: Longs, statics: FieldCounts, reference_extent: Longs
    ) -> Longs:
        """`class_size_`, before rounding to the object alignment.

        `reference_extent` is the offset just past the last reference field of an instance.
        """
        references, eights, fours, twos, ones = statics
        if not self.release.packs_narrow_fields:
            fours, twos, ones = fours + twos + ones, 0 * twos, 0 * ones
        size = self.statics_offset(instantiable, vtable_length) + REFERENCE_SIZE * references
        narrow_bytes = 4 * fours + 2 * twos + ones
        hole = np.where(eights > 0, -size % 8, 0)
        # The hole is 0 or 4 bytes, so narrower fields fill it as far as they reach.
        size = size + hole + 8 * eights + np.maximum(narrow_bytes - hole, 0)
        words = np.where(instantiable, overflow_bitmap_words(self.release, reference_extent), 0)
        sizes: Longs = np.where(words > 0, round_up(size, _WORD) + _WORD * words, size)
        return sizes


def overflow_bitmap_words(release: Release, reference_extent: Longs) -> Longs:
    """The length of the bitmap at the end of an instantiable class; 0 where there is none."""
    has_bitmap = release.overflow_bitmap & bitmap_overflows(release, reference_extent)
    words: Longs = has_bitmap * -(-bitmap_slots(release, reference_extent) // _BITS_PER_WORD)
    return words


def bitmap_slots(release: Release, reference_extent: Longs) -> Longs:
    slots: Longs = np.maximum(reference_extent - release.sizeof("mirror::Object"), 0) // REFERENCE_SIZE
    return slots


def bitmap_overflows(release: Release, reference_extent: Longs) -> Bools:
    """Whether an instance has references that `reference_instance_offsets_` cannot describe."""
    # Where a longer bitmap may follow, the word's top bit says so and describes no slot.
    usable_bits = _BITS_PER_WORD - 1 if release.overflow_bitmap else _BITS_PER_WORD
    return bitmap_slots(release, reference_extent) > usable_bits
