"""Turns the characters of many strings into Python's, without a step of Python for each."""

import numpy as np

from artdump_parsers.compute.columns import UNKNOWN, Bytes, Counts, Longs
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.model.names import with_halves_escaped

LATIN_1, UTF_16_LE, UTF_16_BE = range(3)

_HIGH_HALF, _LOW_HALF, _AFTER_HALVES = 0xD800, 0xDC00, 0xE000
_REPLACEMENT = 0xFFFD
_ENDING = chr(_HIGH_HALF) + chr(_LOW_HALF)
"""Follows each text. No text has it, since a pair becomes one code point."""
_POINTS_AT_ONCE = 1 << 22


def decoded(data: Bytes, starts: Longs, sizes: Longs, encodings: Longs) -> list[str | None]:
    """None where the start is UNKNOWN."""
    sizes = np.where(starts == UNKNOWN, 0, sizes)
    room = min(int(sizes.sum()) + 2 * len(sizes), _POINTS_AT_ONCE + int(sizes.max(initial=0)) + 2)
    points, texts, row = np.empty(room, np.uint32), np.empty(len(starts), object), 0
    while row < len(starts):
        first, (row, length, halves) = (
            row,
            _decode(data, starts, sizes, encodings, row, _POINTS_AT_ONCE, points),
        )
        batch = points[:length].view(f"U{length}").item().split(_ENDING)[:-1]
        texts[first:row] = list(map(with_halves_escaped, batch)) if halves else batch
    texts[starts == UNKNOWN] = None
    return list(texts)


@helper
def _unit(data: Bytes, place: int, encoding: int) -> int:
    first, second = np.int64(data[place]), np.int64(data[place + 1])
    return first << 8 | second if encoding == UTF_16_BE else second << 8 | first  # type: ignore[return-value]


@kernel
def _decode(
    data: Bytes, starts: Longs, sizes: Longs, encodings: Longs, row: int, enough: int, points: Counts
) -> tuple[int, int, int]:
    """Writes code points from `row` on until there are `enough`.

    Returns the next row, their number, and how many of them are half a pair.
    """
    length = halves = 0
    while row < len(starts) and length < enough:
        place, end, encoding = starts[row], starts[row] + sizes[row], encodings[row]
        while place < end:
            if encoding == LATIN_1:
                points[length] = data[place]
                place += 1
            else:
                point = _unit(data, place, encoding) if place + 1 < end else _REPLACEMENT
                place += 2
                if _HIGH_HALF <= point < _LOW_HALF and place + 1 < end:
                    low = _unit(data, place, encoding)
                    if _LOW_HALF <= low < _AFTER_HALVES:
                        point = 0x10000 + ((point - _HIGH_HALF) << 10) + low - _LOW_HALF
                        place += 2
                points[length] = point
                halves += _HIGH_HALF <= point < _AFTER_HALVES
            length += 1
        points[length], points[length + 1] = _HIGH_HALF, _LOW_HALF
        length += 2
        row += 1
    return row, length, halves
