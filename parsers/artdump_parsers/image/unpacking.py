"""Takes the sections and the live bitmap out of one image file, decompressing it if need be."""

from dataclasses import dataclass
from typing import NamedTuple

import lz4.block
import numpy as np
from construct import Array

from artdump_parsers.compute.columns import Bytes, Longs, round_up
from artdump_parsers.errors import InputError
from artdump_parsers.image.cut_lz4 import unpack_beginning
from artdump_parsers.image.damage import damaged
from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.header import ALIGNMENTS
from artdump_parsers.image.versions import BLOCK, StorageMode
from artdump_parsers.notices import Notice, loss
from artdump_parsers.vm.members import OBJECT_ALIGNMENT, REFERENCE_SIZE

# No byte of LZ4 data stands for more than this many.
_MOST_EXPANSION = 255
_LARGEST_LZ4_BLOCK = 0x7E000000
# ART makes a block of no less than tens of kilobytes; a table of tiny ones would only take long.
_MOST_BLOCKS = 1 << 16
# Objects and fields are never so small a share of an image that a cut one could be larger than this.
_MOST_PER_BYTE_PRESENT = 32


class Section(NamedTuple):
    address: int
    data: Bytes


class _Block(NamedTuple):
    storage_mode: int
    file_offset: int
    stored_size: int
    image_offset: int
    image_size: int


@dataclass(frozen=True)
class Unpacked:
    file: ImageFile
    body: Bytes
    """The image from the end of its header."""
    bitmap: Bytes | None
    """None if the file is cut off."""
    has_tables: bool = True

    @property
    def loss(self) -> Notice | None:
        if self.bitmap is not None:
            return None
        cut = f"{self.file.name} is cut off after {len(self.file.data):,} of {full_length(self.file):,} bytes"
        lacking = (
            "cannot be checked against its bitmap"
            if self.has_tables
            else "not its class table, so the kinds of some classes may be wrong,"
            " and what loaders and dex caches hold is lost"
        )
        return loss("cut_off", f"{cut}; its objects are all there, but {lacking}")

    def section(self, name: str) -> Section:
        """Empty if the version has no such section."""
        header = self.file.header
        entry = header.fields.sections.get(name)
        if entry is None or entry.size == 0:
            return Section(header.begin, self.body[:0])
        # The objects' section counts the header in.
        first, end = header.size if name == "objects" else entry.offset, entry.offset + entry.size
        if not header.size <= first <= end <= header.fields.image_size or first % REFERENCE_SIZE:
            raise damaged(self.file.path, f"its {name.replace('_', ' ')} section lies outside it")
        return Section(header.begin + first, self.body[first - header.size : end - header.size])

    def object_offsets(self) -> Longs:
        """Where each object begins in the objects' section."""
        if self.bitmap is None:
            raise cut_short(self.file)
        first = self.file.header.size // OBJECT_ALIGNMENT
        end = first + len(self.section("objects").data) // OBJECT_ALIGNMENT
        used = -(-end // 8)
        bits = np.flatnonzero(np.unpackbits(self.bitmap[:used], bitorder="little").view(np.bool_))
        is_whole = bits[0] == first and bits[-1] < end if len(bits) else first == end
        if not is_whole or len(self.bitmap) < used or self.bitmap[used:].any():
            raise damaged(self.file.path, "its bitmap does not fit its objects")
        return (bits - first) * OBJECT_ALIGNMENT


def unpack(file: ImageFile) -> Unpacked:
    if len(file.data) < full_length(file):
        return _unpack_cut(file)
    return Unpacked(file, _whole_body(file), _bitmap(file))


def stored_parts(file: ImageFile) -> list[Bytes]:
    """Each block as the file has it, then the bitmap."""
    return [
        *(_bytes_at(file, block.file_offset, block.stored_size) for block in _blocks(file)),
        _bitmap(file),
    ]


def full_length(file: ImageFile) -> int:
    """The bitmap is the last thing in a file."""
    header, fields = file.header, file.header.fields
    offset = fields.sections.bitmap.offset
    if fields.get("storage_mode"):
        # Up to Android 9, the entry says where the bitmap would be without compression.
        offset = round_up(header.size + fields.data_size, min(ALIGNMENTS))
    return int(offset + fields.sections.bitmap.size)


def cut_short(file: ImageFile, needed: int | None = None) -> InputError:
    return damaged(
        file.path, f"it has {len(file.data):,} bytes, and should have {needed or full_length(file):,}"
    )


def _bitmap(file: ImageFile) -> Bytes:
    size = file.header.fields.sections.bitmap.size
    return _bytes_at(file, full_length(file) - size, size)


def _whole_body(file: ImageFile) -> Bytes:
    parts = [_expand(file, block) for block in _blocks(file)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _unpack_cut(file: ImageFile) -> Unpacked:
    """The objects and their classes' fields come first, and must be there. Zeros stand in for the rest."""
    header, fields = file.header, file.header.fields
    size, stored = fields.image_size - header.size, file.data[header.size :]
    if not (fields.get("storage_mode") or fields.get("block_count")):
        present = stored[:size]
    elif len(stored) >= fields.data_size:
        present = _whole_body(file)
    elif fields.get("block_count", 1) == 1:
        present = unpack_beginning(stored, size)
    else:
        # Only the lost table says where each block begins.
        raise cut_short(file)
    needed = max(each.offset + each.size for each in (fields.sections.objects, fields.sections.fields))
    if header.size + len(present) < needed or size > _MOST_PER_BYTE_PRESENT * len(present):
        raise cut_short(file)
    body, whole_words = np.zeros(size, np.uint8), len(present) & -REFERENCE_SIZE
    body[:whole_words] = present[:whole_words]
    table = fields.sections.class_table
    return Unpacked(file, body, None, has_tables=header.size + whole_words >= table.offset + table.size)


def _bytes_at(file: ImageFile, offset: int, size: int) -> Bytes:
    if offset + size > len(file.data):
        raise cut_short(file, offset + size)
    return file.data[offset : offset + size]


def _blocks(file: ImageFile) -> list[_Block]:
    fields, start = file.header.fields, file.header.size
    if not fields.get("block_count"):
        mode, size = fields.get("storage_mode", StorageMode.PLAIN), fields.image_size - start
        return [_Block(mode, start, size if mode == StorageMode.PLAIN else fields.data_size, start, size)]
    if fields.block_count > _MOST_BLOCKS:
        raise damaged(file.path, f"it claims {fields.block_count:,} blocks")
    table = _bytes_at(file, fields.blocks_offset, fields.block_count * BLOCK.sizeof()).tobytes()
    entries = Array(fields.block_count, BLOCK).parse(table)
    blocks = [_Block(*(entry[name] for name in _Block._fields)) for entry in entries]
    file_end = image_end = start
    for block in blocks:
        if block.file_offset < file_end or block.image_offset != image_end:
            raise damaged(file.path, "its blocks are out of order")
        file_end, image_end = block.file_offset + block.stored_size, image_end + block.image_size
    if image_end != fields.image_size:
        raise damaged(file.path, "its blocks do not add up to its size")
    return blocks


def _expand(file: ImageFile, block: _Block) -> Bytes:
    stored = _bytes_at(file, block.file_offset, block.stored_size)
    if block.storage_mode not in list(StorageMode):
        raise damaged(file.path, f"it has the unknown storage mode {block.storage_mode}")
    if block.storage_mode == StorageMode.PLAIN:
        expanded = stored
    elif block.image_size > min(_MOST_EXPANSION * block.stored_size, _LARGEST_LZ4_BLOCK):
        raise damaged(file.path, f"{block.stored_size:,} bytes cannot unpack to {block.image_size:,}")
    else:
        try:
            expanded = np.frombuffer(lz4.block.decompress(stored, block.image_size), np.uint8)
        except (lz4.block.LZ4BlockError, ValueError, OverflowError) as error:
            raise damaged(
                file.path, f"its LZ4 data from byte {block.file_offset:,} does not unpack"
            ) from error
    if len(expanded) != block.image_size:
        raise damaged(file.path, "a block does not have the size that it claims")
    return expanded
