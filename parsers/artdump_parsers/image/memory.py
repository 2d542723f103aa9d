"""The files of a set as one address space: its objects, and the native sections that describe them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute import progress
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    Bools,
    Counts,
    Ids,
    Indexes,
    Integers,
    Longs,
    round_up,
    starts_from_counts,
)
from artdump_parsers.errors import InputError
from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.unpacking import Section, Unpacked, cut_short, unpack
from artdump_parsers.image.walking import Sections, walk_objects
from artdump_parsers.model.id_index import IdIndex, index_ids
from artdump_parsers.notices import Notice
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE
from artdump_parsers.vm.releases import Release

WORD = REFERENCE_SIZE
# Room to read any member of a VM type before the object's size has been checked.
_SLACK = 256


class Joined:
    """The same section of every file, end to end."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self.addresses = np.array([section.address for section in sections], np.int64)
        self.lengths = np.array([len(section.data) for section in sections], np.int64)
        self.starts = starts_from_counts(round_up(self.lengths, OBJECT_ALIGNMENT))
        self.data = np.zeros(self.starts[-1] + _SLACK, np.uint8)
        for start, section in zip(self.starts.tolist(), sections, strict=False):
            self.data[start : start + len(section.data)] = section.data
        self.words: Counts = self.data.view("<u4")

    def locate(self, addresses: Ids, lengths: Longs | int) -> Longs:
        """The offset in `data` of each run of words; MISSING unless it lies within one file's section."""
        signed = addresses.astype(np.int64)
        files = np.maximum(np.searchsorted(self.addresses, signed, side="right") - 1, 0)
        within = signed - self.addresses[files]
        fits = (within >= 0) & (within <= self.lengths[files] - lengths) & (within % WORD == 0)
        return np.where(fits, self.starts[files] + within, MISSING)

    def words_at(self, offsets: Longs) -> Counts:
        return self.words[offsets // WORD]

    def bits_at(self, offsets: Longs, widths: Longs | int) -> Ids:
        """Values that are aligned to their width."""
        value = self.data.view("<u8")[offsets >> 3] >> ((offsets & 7) << 3).astype(np.uint64)
        unused = (64 - 8 * np.asarray(widths)).astype(np.uint64)
        bits: Ids = value << unused >> unused
        return bits


@dataclass(frozen=True)
class Memory:
    path: str
    files: Sequence[ImageFile]
    release: Release
    """One that fits the version, and so gives every layout but mirror::Class's."""
    heap: Joined
    offsets: Longs
    """Each object's place in `heap`."""
    sizes: Longs
    index: IdIndex
    file_starts: Longs
    """File `f` has the objects `file_starts[f]:file_starts[f + 1]`."""
    fields: Joined
    methods: Joined
    dex_cache_arrays: Joined
    class_tables: Sequence[Section]
    losses: tuple[Notice, ...]

    def find(self, addresses: Integers) -> Indexes:
        return self.index.find_all(addresses.astype(np.uint64, copy=False))

    def is_in_a_file(self, addresses: Integers) -> Bools:
        bounds = [bound for file in self.files for bound in (file.header.begin, file.header.end)]
        inside: Bools = np.searchsorted(bounds, addresses.astype(np.int64), side="right") % 2 == 1
        return inside

    def file_of(self, row: int) -> ImageFile:
        return self.files[int(np.searchsorted(self.file_starts, row, side="right")) - 1]

    def member(self, rows: Integers | slice, type_name: str, name: str) -> Counts:
        return self.heap.words_at(self.offsets[rows] + self.release.offsetof(type_name, name))

    def require(self, is_sound: Bools, rows: Integers | None, fault: str) -> None:
        """Refuses the set unless all is well. `rows` are the objects tested; None stands for all."""
        if not is_sound.all():
            position = int(np.argmin(is_sound))
            row = position if rows is None else int(rows[position])
            doubt = " or does not belong with the others" if len(self.files) > 1 else ""
            cause = f"the image is damaged{doubt}: the object at {self.index.ids[row]:#x} {fault}"
            advice = "Copy the files again, all from one device and build"
            raise InputError(self.file_of(row).path, cause, advice)

    def elements(self, array: int) -> Counts:
        """The addresses in an object array; none if it is NULL or MISSING."""
        if array <= NULL:
            return np.empty(0, np.uint32)
        rows = np.array([array])
        length = int(self.member(rows, "mirror::Array", "length_")[0])
        first = self.release.array_data_offset(REFERENCE_SIZE)
        self.require(first + length * REFERENCE_SIZE <= self.sizes[rows], rows, "is too short for its length")
        start = (self.offsets[array] + first) // WORD
        return self.heap.words[start : start + length]


def load_memory(path: str, files: Sequence[ImageFile]) -> Memory:
    """`files` are in order of address, and do not overlap."""
    limits.check_unpacked(path, sum(file.header.fields.image_size for file in files))
    unpacked = []
    with progress.stage("Reading", sum(len(file.data) for file in files)) as advance:
        for file in files:
            unpacked.append(unpack(file))
            advance(len(file.data))

    def joined(name: str) -> Joined:
        return Joined([each.section(name) for each in unpacked])

    heap = joined("objects")
    in_file = [_object_offsets(heap, position, each) for position, each in enumerate(unpacked)]
    limits.check_objects(path, sum(map(len, in_file)))
    offsets = np.concatenate([each + start for each, start in zip(in_file, heap.starts, strict=False)])
    ids = np.concatenate([each + address for each, address in zip(in_file, heap.addresses, strict=True)])
    if not len(ids):
        raise InputError(path, "this image holds no objects", "Put the other files of its set beside it")
    tables = (each.section("class_table") for each in unpacked)
    return Memory(
        path=path,
        files=files,
        release=files[0].header.version.releases[0],
        heap=heap,
        offsets=offsets,
        # Objects lie back to back, so even one whose class is absent has a size.
        sizes=np.diff(offsets, append=heap.starts[-1]),
        index=index_ids(ids.view(np.uint64)),
        file_starts=starts_from_counts(np.array([len(each) for each in in_file])),
        fields=joined("fields"),
        methods=joined("methods"),
        dex_cache_arrays=joined("dex_cache_arrays"),
        class_tables=[Section(table.address, table.data.copy()) for table in tables],
        losses=tuple(each.loss for each in unpacked if each.loss),
    )


def _object_offsets(heap: Joined, position: int, unpacked: Unpacked) -> Longs:
    if unpacked.bitmap is not None:
        return unpacked.object_offsets()
    sections = Sections(heap.words, heap.addresses, heap.starts, heap.lengths)
    offsets = walk_objects(sections, position, unpacked.file.header.version.releases)
    if offsets is None:
        raise cut_short(unpacked.file)
    return offsets
