"""Verifies the checksum that an image has from Android 10: Adler-32 of its header, stored data and bitmap."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import reduce
from operator import xor

from artdump_parsers.compute.columns import round_up
from artdump_parsers.compute.structs import offset_of
from artdump_parsers.errors import InputError
from artdump_parsers.image.boot_set import Group
from artdump_parsers.image.files import ImageFile
from artdump_parsers.image.header import ALIGNMENTS
from artdump_parsers.image.unpacking import stored_parts

_SET_AFTER_SUMMING = ("image_checksum", "data_size", "blocks_offset", "block_count")
# Some builds of Android 14 sum the bitmap alone.
_MAY_SUM_BITMAP_ONLY = "108"


def failing_checksums(groups: Sequence[Group], app: ImageFile | None) -> list[ImageFile]:
    """Of the files that can be checked. A first file's checksum covers its fellows', so it needs them all."""
    expected = [(app, 0)] if app else []
    for group in groups:
        fellows = group.files[1:] if group.leader else group.files
        expected += [(file, 0) for file in fellows]
        if group.leader and not any(True for _ in group.gaps()):
            expected.append((group.files[0], reduce(xor, map(_stated, fellows), 0)))
    failing = []
    for file, of_fellows in expected:
        # An image that the runtime wrote itself has none, and one that is cut off is reported as that.
        with suppress(InputError):
            if _stated(file) and _stated(file) ^ of_fellows not in _possible_sums(file):
                failing.append(file)
    return failing


def _stated(file: ImageFile) -> int:
    return int(file.header.fields.get("image_checksum", 0))


def _possible_sums(file: ImageFile) -> Iterator[int]:
    header, declared = file.header, file.header.version.header.subcon
    *blocks, bitmap = stored_parts(file)
    if header.version_name == _MAY_SUM_BITMAP_ONLY:
        yield zlib.adler32(bitmap.data, 0)
    head = file.data[: header.size].copy()
    words = head.view("<u4")
    words[[offset_of(declared, name) // words.itemsize for name in _SET_AFTER_SUMMING]] = 0
    bitmap_entry = offset_of(declared, "sections") + offset_of(declared.sections.subcon, "bitmap")
    for page in ALIGNMENTS:
        # The header was summed while it had the bitmap where it would lie without compression.
        words[bitmap_entry // words.itemsize] = round_up(header.fields.image_size, page) % 2**32
        yield reduce(lambda code, part: zlib.adler32(part.data, code), [head, *blocks, bitmap], 1)
