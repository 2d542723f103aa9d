"""Lists a zip archive from its directory or, if that is lost, from the header ahead of each file."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from construct import Bytes as Raw
from construct import (
    Const,
    ConstructError,
    GreedyBytes,
    GreedyRange,
    Int16ul,
    Int32ul,
    Padding,
    Prefixed,
    Struct,
    this,
)

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.archives.members import Listing, Member, MemoryFile, plain_name
from artdump_parsers.io.decompression import Frame, stream_errors, without_reserve
from artdump_parsers.io.scratch import BrokenDataError, Chunk, CutOffError, Scratch, chunks_of
from artdump_parsers.notices import loss

_LOCAL_HEADER = Struct(
    Const(b"PK\3\4"),
    Padding(2),
    "flags" / Int16ul,
    "method" / Int16ul,
    Padding(4),
    "crc" / Int32ul,
    "packed_size" / Int32ul,
    "size" / Int32ul,
    "name_length" / Int16ul,
    "extra_length" / Int16ul,
    "name" / Raw(this.name_length),
    "extra" / Raw(this.extra_length),
)
_EXTRAS = GreedyRange(Struct("id" / Int16ul, "data" / Prefixed(Int16ul, GreedyBytes)))
_DESCRIPTOR_MAGIC = b"PK\7\x08"
_LONGEST_DESCRIPTOR = 24
_NEXT_RECORD = re.compile(b"PK(?:\3\4|\1\2)")
_ZIP64_EXTRA, _SEE_ZIP64 = 1, 0xFFFF_FFFF
_IS_ENCRYPTED, _SIZES_FOLLOW, _IS_UTF8 = 1, 1 << 3, 1 << 11
_METHODS = {zipfile.ZIP_DEFLATED: "deflate", zipfile.ZIP_BZIP2: "bzip2", 93: "zstd"}
# zipfile puts no bound on what one read of LZMA unpacks to.
_LZMA_READ = 1 << 12
_DAMAGE = (zipfile.BadZipFile, OSError, ValueError, OverflowError, EOFError, RuntimeError)


@dataclass
class _Entry:
    flags: int
    method: int
    start: int
    end: int
    """Past the archive's own end if that is cut."""
    crc: int | None


def list_zip(data: Bytes, scratch: Scratch) -> Listing:
    with suppress(*_DAMAGE):
        file: Any = MemoryFile(data)
        archive = zipfile.ZipFile(file)
        listed = archive.infolist()
        # Otherwise this is the directory of a zip that a cut one holds.
        if min((each.header_offset for each in listed), default=archive.start_dir) == 0:
            return Listing(
                "zip", [_listed(data, archive, each) for each in listed if not _is_dir(each)], None
            )
    # What is unpacked only to find its end takes no room, but as much time, so it has a limit of its own.
    return _salvage(without_reserve(data), Scratch(scratch.path))


def _is_dir(info: zipfile.ZipInfo) -> bool:
    return info.filename.endswith(("/", "\\"))


def _name_of(raw: bytes) -> str:
    # macOS and Linux write UTF-8 without saying so.
    try:
        return plain_name(raw.decode())
    except UnicodeDecodeError:
        return plain_name(raw.decode("cp437"))


def _header_at(data: Bytes, offset: int) -> tuple[Any, int] | None:
    """Also where the file's data starts."""
    file = MemoryFile(data)
    try:
        file.seek(offset)
        return _LOCAL_HEADER.parse_stream(file), file.tell()
    except (ConstructError, OSError):
        return None


def _listed(data: Bytes, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member:
    def chunks() -> Iterator[Chunk]:
        found = _header_at(data, info.header_offset)
        if found is None:
            raise BrokenDataError(f"the zip archive is damaged at byte {info.header_offset:,}")
        entry = _Entry(info.flag_bits, info.compress_type, found[1], found[1] + info.compress_size, info.CRC)
        if entry.method != zipfile.ZIP_LZMA or entry.flags & _IS_ENCRYPTED:
            yield from _content(data, entry)
            return
        try:
            content: Any
            with archive.open(info) as content:
                yield from iter(lambda: content.read1(_LZMA_READ), b"")
        except _DAMAGE + stream_errors() as error:
            raise _damaged(entry) from error

    is_utf8 = info.flag_bits & _IS_UTF8
    name = _name_of(info.filename.encode("utf-8" if is_utf8 else "cp437", "replace"))
    return Member(name, info.file_size, chunks)


def _damaged(entry: _Entry, trusted: int = 0) -> BrokenDataError:
    cause = f"the zip archive is damaged in the file that starts at byte {entry.start:,}"
    return BrokenDataError(cause, trusted)


def _content(data: Bytes, entry: _Entry) -> Iterator[Chunk]:
    if entry.flags & _IS_ENCRYPTED:
        raise BrokenDataError("the zip archive is encrypted", advice="Unpack it first")
    if entry.method not in (zipfile.ZIP_STORED, *_METHODS):
        method = zipfile.compressor_names.get(entry.method, entry.method)  # type: ignore[attr-defined]
        cause = f"the zip archive is packed by a method that cannot be read here ({method})"
        raise BrokenDataError(cause, advice="Unpack it first")
    packed, crc = data[entry.start : entry.end], 0
    frame = Frame(_METHODS[entry.method]) if entry.method in _METHODS else None
    try:
        for chunk in frame.unpack(packed) if frame else chunks_of(packed):
            crc = zlib.crc32(chunk, crc)
            yield chunk
    except stream_errors() as error:
        raise _damaged(entry, frame.verified if frame else 0) from error
    if entry.end > len(data) and crc != entry.crc:
        raise CutOffError(f"the zip archive is cut off at byte {len(data):,}")
    if entry.crc not in (None, crc):
        raise _damaged(entry)


def _salvage(data: Bytes, scratch: Scratch) -> Listing:
    members, offset = [], 0
    while found := _header_at(data, offset):
        header, start = found
        entry = _Entry(header.flags, header.method, start, start + _packed_size(header), header.crc)
        offset = _find_end(data, entry, scratch) if header.flags & _SIZES_FOLLOW else entry.end
        if not header.name.endswith((b"/", b"\\")):
            members.append(Member(_name_of(header.name), 0, partial(_content, data, entry)))
    offset = min(offset, len(data))
    cause = f"the zip archive is cut off or damaged at byte {offset:,}, so any later files are lost"
    return Listing("zip", members, loss("cut_off", cause))


def _packed_size(header: Any) -> int:
    if header.packed_size == _SEE_ZIP64:
        for extra in _EXTRAS.parse(header.extra):
            if extra.id == _ZIP64_EXTRA:
                return int.from_bytes(extra.data[8:16], "little")
    return int(header.packed_size)


def _find_end(data: Bytes, entry: _Entry, scratch: Scratch) -> int:
    """For a file that was streamed, with its size and checksum after it. Returns the next header's offset."""
    entry.end, entry.crc = len(data) + 1, None
    rest = data[entry.start :]
    length = _streamed_length(rest, entry, scratch)
    if length is None:
        return entry.end
    entry.end = entry.start + length
    after = rest[length : length + _LONGEST_DESCRIPTOR + 4].tobytes()
    crc = after.removeprefix(_DESCRIPTOR_MAGIC)[:4]
    if len(after) >= 8:
        entry.crc = int.from_bytes(crc, "little")
    following = _NEXT_RECORD.search(after, 12)
    return entry.end + (following.start() if following else len(after))


def _streamed_length(rest: Bytes, entry: _Entry, scratch: Scratch) -> int | None:
    if entry.method in _METHODS and not entry.flags & _IS_ENCRYPTED:
        frame = Frame(_METHODS[entry.method])
        with suppress(*stream_errors()):
            for chunk in frame.unpack(rest):
                scratch.charge(len(chunk))
        return frame.consumed if frame.is_whole else None
    for match in re.finditer(re.escape(_DESCRIPTOR_MAGIC) + b"(?=....(....))", rest.data, re.DOTALL):
        if int.from_bytes(match[1], "little") == match.start() & _SEE_ZIP64:
            return match.start()
    return None
