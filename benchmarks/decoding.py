"""Times the kernel that decodes strings beside Python's codecs, as `python -m benchmarks.decoding`."""

import time
from collections.abc import Callable
from itertools import repeat

import numpy as np
from tabulate import tabulate

from artdump.heap.decoding import LATIN_1, UTF_16_BE, decoded
from artdump_parsers.compute.columns import Bytes, Longs, concatenated_ranges, starts_from_counts

Decoder = Callable[[Bytes, Longs, Longs, Longs], list[str | None]]

_STRINGS = 400_000
_MEAN_CHARACTERS = 24
# About what an HPROF file has between one string's characters and the next's.
_GAP = 50
_RUNS = 7
_CODECS = np.array(["latin-1", "utf-16-le", "utf-16-be"], object)


def _one_call_each(data: Bytes, starts: Longs, sizes: Longs, encodings: Longs) -> list[str | None]:
    """The loop runs in C. Unlike the kernel, this leaves half a surrogate pair as it is."""
    pieces = map(data.data.__getitem__, map(slice, starts.tolist(), (starts + sizes).tolist()))
    return list(map(str, pieces, _CODECS[encodings].tolist(), repeat("surrogatepass")))


def _one_call_for_all(data: Bytes, starts: Longs, sizes: Longs, encodings: Longs) -> list[str | None]:
    """The codecs at their best: right only where no text has a NUL, or half a surrogate pair."""
    texts = np.empty(len(starts), object)
    for encoding in np.unique(encodings).tolist():
        rows, width = np.flatnonzero(encodings == encoding), 1 if encoding == LATIN_1 else 2
        joined = data[concatenated_ranges(starts[rows], sizes[rows] + width)]
        joined[np.cumsum(sizes[rows] + width)[:, None] - np.arange(1, width + 1)] = 0
        texts[rows] = str(joined.data, _CODECS[encoding]).split("\0")[:-1]
    return list(texts)


def _strings(wide_share: float) -> tuple[Bytes, Longs, Longs, Longs]:
    random = np.random.default_rng(0)
    is_wide = random.random(_STRINGS) < wide_share
    sizes = random.geometric(1 / _MEAN_CHARACTERS, _STRINGS) << is_wide
    bounds = starts_from_counts(sizes + _GAP)
    data = random.integers(ord("a"), ord("z"), bounds[-1], np.uint8)
    data[concatenated_ranges(bounds[:-1][is_wide], sizes[is_wide])[::2]] = 0
    return data, bounds[:-1], sizes, np.where(is_wide, UTF_16_BE, LATIN_1)


def _row(name: str, wide_share: float) -> list[str]:
    strings = _strings(wide_share)
    expected = decoded(*strings)
    seconds: dict[Decoder, list[float]] = {decoded: [], _one_call_each: [], _one_call_for_all: []}
    for _ in range(_RUNS):
        for decoder, times in seconds.items():
            start = time.process_time()
            texts = decoder(*strings)
            times.append(time.process_time() - start)
            if texts != expected:
                raise AssertionError(f"{decoder.__name__} gives other texts")
            del texts
    kernel, *others = map(min, seconds.values())
    return [name, f"{1000 * kernel:.0f} ms", *(f"{each / kernel:.2f}x" for each in others)]


def main() -> None:
    rows = [_row("2% UTF-16, as from Android 8", 0.02), _row("all UTF-16, as before", 1)]
    print(tabulate(rows, [f"{_STRINGS:,} strings", "kernel, CPU", "a codec call each", "one codec call"]))


if __name__ == "__main__":
    main()
