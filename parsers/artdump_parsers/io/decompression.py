"""Undoes gzip, xz, bzip2 and zstd, and knows how much of a damaged stream can be trusted."""

import re
import sys
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.scratch import CHUNK_LENGTH, BrokenDataError, Chunk, CutOffError
from artdump_parsers.io.signatures import STREAM_MAGICS

_FIRST_FEED, _LONGEST_FEED = 1 << 10, 1 << 17
_LONGEST_MAGIC = max(map(len, STREAM_MAGICS))
_LONGEST_TRAILER = 64
_LONGEST_CLOSING_TEXT = 1 << 12
_XZ_FOOTER_LENGTH = 12
# The most that `xz` and `zstd --long` can be asked for.
_WINDOW_BITS = 31


def zstd_module() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def zstd_decompressor() -> Any:
    return zstd_module().ZstdDecompressor()


def stream_errors() -> tuple[type[Exception], ...]:
    """What decompressors raise for damaged or cut data."""
    import lzma
    import zipfile

    return OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstd_module().ZstdError


def _decompressor(method: str) -> Any:
    # Imported on demand, since a plain file needs none, and some builds of Python lack them.
    if method == "xz":
        import lzma

        return lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=1 << _WINDOW_BITS)
    if method == "bzip2":
        import bz2

        return bz2.BZ2Decompressor()
    if method == "zstd":
        zstd = zstd_module()
        return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _WINDOW_BITS})
    return zlib.decompressobj({"gzip": 16 + zlib.MAX_WBITS, "deflate": -zlib.MAX_WBITS}[method])


def method_of(data: Bytes) -> str | None:
    head = data[:_LONGEST_MAGIC].tobytes()
    return next((method for magic, method in STREAM_MAGICS.items() if head.startswith(magic)), None)


def length_without_zeros(data: Bytes) -> int:
    """A download that stopped may have had its whole length reserved, as zeros."""
    end, step = len(data), _LONGEST_TRAILER
    while end:
        start = max(end - step, 0)
        if data[start:end].any():
            return start + int(np.flatnonzero(data[start:end])[-1]) + 1
        end, step = start, min(2 * step, CHUNK_LENGTH)
    return 0


def without_reserve(data: Bytes) -> Bytes:
    """For data that is known to be cut. A few zeros at its end are more likely its own."""
    end = length_without_zeros(data)
    return data[:end] if len(data) - end > _LONGEST_TRAILER else data


class Frame:
    """One compressed stream, at the start of some bytes."""

    def __init__(self, method: str) -> None:
        self._decompressor = _decompressor(method)
        # bzip2 gives nothing of a block until it has all of it, and each has a checksum.
        self._checks_blocks = method == "bzip2"
        self.consumed = self.produced = self.verified = 0

    @property
    def is_whole(self) -> bool:
        return bool(self._decompressor.eof)

    def unpack(self, data: Bytes) -> Iterator[bytes]:
        """Goes on from `consumed` until the stream or the data ends. Raises one of `stream_errors()`."""
        decompressor, step = self._decompressor, _FIRST_FEED
        while self.consumed < len(data) and not decompressor.eof:
            feed: Chunk = data[self.consumed : self.consumed + step].data
            self.consumed += len(feed)
            step = min(2 * step, _LONGEST_FEED)
            while not decompressor.eof and (chunk := decompressor.decompress(feed, CHUNK_LENGTH)):
                self.produced += len(chunk)
                yield chunk
                # Only zlib hands back what it has not used.
                feed = getattr(decompressor, "unconsumed_tail", b"")
            if self._checks_blocks or decompressor.eof:
                self.verified = self.produced
        self.consumed -= len(decompressor.unused_data)


def decompressed(
    method: str, data: Bytes, advance: Callable[[int], object] = int
) -> Generator[bytes, None, None]:
    """All the streams that follow each other. Raises BrokenDataError after what could be read."""
    end = length_without_zeros(data)
    start = produced = 0
    while start < end:
        frame, reported = Frame(method), 0
        try:
            for chunk in frame.unpack(data[start:end]):
                yield chunk
                advance(frame.consumed - reported)
                reported = frame.consumed
        except stream_errors() as error:
            # Damage shows only some way on, so nothing counts that no checksum has passed.
            cause = f"the {method} data is damaged before byte {start + frame.consumed:,}"
            raise BrokenDataError(cause, produced + frame.verified) from error
        if not frame.is_whole:
            # Zeros may end the trailer. If they do not, they would unpack to nonsense.
            rest = b""
            with suppress(*stream_errors()):
                rest = b"".join(frame.unpack(data[start : end + _LONGEST_TRAILER]))
            if not frame.is_whole:
                raise CutOffError(f"the {method} data is cut off at byte {end:,}")
            yield rest
        start, produced = _after_padding(data, start + frame.consumed, end), produced + frame.produced
        if start < end and method_of(data[start:]) != method and not _is_skippable(method, data[start:]):
            if _is_closing_text(data[start:end]):
                return
            raise BrokenDataError(f"the {method} data is followed by something else at byte {start:,}")


def _is_closing_text(data: Bytes) -> bool:
    """Such as the line that a shell adds. A further stream, however damaged, would not be ASCII."""
    return len(data) <= _LONGEST_CLOSING_TEXT and bool(
        re.fullmatch(rb"[\t\r -~]*\n[\t\r\n -~]*", data.tobytes())
    )


def stated_size(method: str, data: Bytes) -> int:
    """What the data says that it unpacks to, at least; else 0. A cut gzip file ends in a false size."""
    if method == "zstd":
        zstd = zstd_module()
        with suppress(zstd.ZstdError):
            return zstd.get_frame_info(data[:_LONGEST_TRAILER].tobytes()).decompressed_size or 0
    return _size_in_xz_index(data) if method == "xz" else 0


def _size_in_xz_index(data: Bytes) -> int:
    """The footer gives the length of the index, which has a count and then two sizes for each block."""
    footer = data[-_XZ_FOOTER_LENGTH:].tobytes()
    length = 4 * (int.from_bytes(footer[4:8], "little") + 1)
    if not footer.endswith(b"YZ") or length > CHUNK_LENGTH:
        return 0
    index = data[-_XZ_FOOTER_LENGTH - length : -_XZ_FOOTER_LENGTH].tobytes()
    if zlib.crc32(index[:-4]).to_bytes(4, "little") != index[-4:]:
        return 0
    sizes = re.findall(rb"[\x80-\xff]{0,8}[\0-\x7f]", index[1:-4])[2::2]
    return sum((byte & 0x7F) << 7 * place for size in sizes for place, byte in enumerate(size))


def _after_padding(data: Bytes, start: int, end: int) -> int:
    while start < end and not data[start]:
        piece = data[start : start + _FIRST_FEED]
        start += int((piece != 0).argmax()) or len(piece)
    return start


def _is_skippable(method: str, data: Bytes) -> bool:
    """A seekable zstd file ends with its index, in a frame that has one of 16 such magics."""
    return method == "zstd" and data[0] >> 4 == 5 and data[1:4].tobytes() == b"\x2a\x4d\x18"


def first_bytes(chunks: Iterable[Chunk], length: int) -> bytes:
    """Fewer if the data ends or breaks sooner."""
    head = b""
    with suppress(BrokenDataError):
        for chunk in chunks:
            head += chunk[: length - len(head)]
            if len(head) == length:
                break
    return head


def plain_head(data: Bytes, length: int) -> bytes:
    """The first bytes, with any compression undone."""
    method = method_of(data)
    return first_bytes(decompressed(method, data), length) if method else data[:length].tobytes()
