"""Bitmaps: their sizes, and their pictures where the dump has pixels."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.heap import AndroidHeap
from artdump.android.native_sizes import BITMAP
from artdump.core.cache import once
from artdump.core.frames import id_column, looked_up, nullable, text_column
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump_parsers.compute.columns import NULL, UNKNOWN, Indexes, Longs
from artdump_parsers.model.snapshot import Payloads
from artdump_parsers.model.spaces import SPACE_NAMES
from artdump_parsers.notices import Notice, warning

if TYPE_CHECKING:
    from PIL.Image import Image

_DUMP_DATA = f"{BITMAP}$DumpData"
# By bytes a pixel, the widest first: Pillow's mode, and how the bytes are laid out.
_RAW_LAYOUTS = {4: ("RGBA", "RGBa"), 2: ("RGB", "BGR;16"), 1: ("L", "L")}


class Bitmaps:
    """A heap's bitmaps, garbage included, in order of id."""

    def __init__(self, android: AndroidHeap) -> None:
        self._android, values = android, android.values
        self.objects = values.instances_of(BITMAP)
        self.widths, self.heights = (
            np.where(each.is_known, each.values, UNKNOWN)
            for each in (values.numbers(self.objects, BITMAP, name) for name in ("mWidth", "mHeight"))
        )
        self.is_recycled = values.numbers(self.objects, BITMAP, "mRecycled").values != 0
        # Before Android 8, the pixels are a Java array.
        self.own_buffers = np.maximum(values.references(self.objects, BITMAP, "mBuffer"), NULL)
        self.own_buffers[self.is_recycled] = NULL
        self.buffers: Indexes = np.where(self.own_buffers >= 0, self.own_buffers, self._dumped_buffers())

    @once
    def java_bytes(self) -> Longs:
        sizes = self._android.view.sizes
        total: Longs = sizes[self.objects] + sizes[self.own_buffers] * (self.own_buffers >= 0)
        return total

    @once
    def native_bytes(self) -> Longs:
        return self._android.view.native.of(self.objects)

    def contents(self, rows: Longs) -> Payloads:
        """Of a buffer that was reused for a smaller picture, only the part that it fills."""
        found = self._android.heap.snapshot.contents.payloads(self.buffers[rows])
        areas = self.widths[rows] * self.heights[rows]
        fitting = [
            (self.own_buffers[rows] >= 0) & (areas > 0) & (each * areas <= found.sizes)
            for each in _RAW_LAYOUTS
        ]
        return found._replace(sizes=np.select(fitting, [each * areas for each in _RAW_LAYOUTS], found.sizes))

    def table(self) -> tuple[pd.DataFrame, list[Notice]]:
        """A row for each bitmap, the largest first; and a warning if a buffer does not decode."""
        android, heap = self._android, self._android.heap
        levels = android.ownership(Level.SOFT).paths.levels
        is_for_the_dump = (
            (self.own_buffers < 0) & (self.buffers >= 0) & (levels[self.buffers] == Level.UNREACHABLE)
        )
        # Two bitmaps may be given one buffer.
        is_for_the_dump &= ~pd.Series(self.buffers).duplicated().to_numpy()
        pixels = [self._format(row) for row in range(len(self.objects))]
        table = pd.DataFrame(
            {
                "id": id_column(heap.objects.ids[self.objects]),
                "width": nullable(self.widths),
                "height": nullable(self.heights),
                "java_bytes": self.java_bytes,
                "native_bytes": self.native_bytes,
                "dump_bytes": android.view.sizes[self.buffers] * is_for_the_dump,
                "pixels": text_column(pixels),
                "space": looked_up(SPACE_NAMES, heap.objects.spaces[self.objects]),
                "reachability": looked_up(LEVEL_NAMES, levels[self.objects]),
                "owner": android.owner_column(self.objects),
            }
        )
        # A stripped dump has said already that it lacks the pixels.
        is_broken = (self.buffers >= 0) & table.pixels.isna() & (heap.origin.stripped_by is None)
        broken = table.id[is_broken].tolist()
        order = np.lexsort(
            (
                -self.widths * self.heights,
                -(self.java_bytes + self.native_bytes),
                levels[self.objects] > Level.SOFT,
            )
        )
        return table.iloc[order].reset_index(drop=True), [undecodable(broken)] if broken else []

    def doubts(self) -> list[Notice]:
        if unseen := gaps.why_unseen(self._android.heap, BITMAP):
            return [gaps.cannot_tell("which objects are bitmaps", unseen)]
        if len(self.objects) and not self._android.has_native_sizes:
            return [gaps.cannot_tell("what bitmaps take", gaps.NO_NATIVE_SIZES)]
        return []

    def picture(self, row: int) -> "Image | None":
        """A bitmap's picture; None if there are no pixels, or they do not decode."""
        return self._opened(row, with_pixels=True)

    def _format(self, row: int) -> str | None:
        if self.own_buffers[row] >= 0:
            return "raw" if self._bytes_a_pixel(row) else None
        opened = self._opened(row, with_pixels=False) if self.buffers[row] >= 0 else None
        return None if opened is None else str(opened.format).lower()

    def _content(self, row: int) -> np.ndarray:
        data, (start,), (size,), _, _ = self._android.heap.snapshot.contents.payloads(
            np.maximum(self.buffers[row : row + 1], 0)
        )
        return data[start : start + size] if self.buffers[row] >= 0 and start != UNKNOWN else data[:0]

    def _bytes_a_pixel(self, row: int) -> int:
        """Guesses it from the buffer's length, since the dump does not hold the configuration."""
        width, height, length = int(self.widths[row]), int(self.heights[row]), len(self._content(row))
        return next(
            (each for each in _RAW_LAYOUTS if min(width, height) > 0 and each * width * height <= length), 0
        )

    def _opened(self, row: int, with_pixels: bool) -> "Image | None":
        from PIL import Image

        from artdump.android.waste.decoding import decoded

        content = self._content(row).tobytes()
        if self.own_buffers[row] >= 0:
            layout = _RAW_LAYOUTS.get(self._bytes_a_pixel(row))
            return layout and Image.frombytes(
                layout[0], (self.widths[row], self.heights[row]), content, "raw", layout[1]
            )
        return decoded(content, with_pixels)

    def _dumped_buffers(self) -> Indexes:
        """Each bitmap's encoded picture, or NULL. `am dumpheap -b` lists those by native pointer."""
        values, contents = self._android.values, self._android.heap.snapshot.contents
        found = np.full(len(self.objects), NULL, np.int32)
        data = values.static_references(BITMAP, "dumpData")
        data = data[data >= 0][:1]
        natives = values.references(data, _DUMP_DATA, "natives")
        if not values.is_instance(natives, "long[]").any():
            return found
        raw, (start,), (size,), _, big_endian = contents.payloads(natives)
        pointers = raw[start : start + size * (start != UNKNOWN)].view(">i8" if big_endian else "<i8")
        buffers = values.elements(values.references(data, _DUMP_DATA, "buffers")[0])
        count = max(0, min(values.numbers(data, _DUMP_DATA, "count").values[0], len(pointers), len(buffers)))
        by_pointer = pd.Series(buffers[:count], pointers[:count].astype(np.int64))
        by_pointer = by_pointer[~by_pointer.index.duplicated() & (by_pointer.index != 0)]
        own = values.numbers(self.objects, BITMAP, "mNativePtr").values
        return np.maximum(by_pointer.reindex(own, fill_value=NULL).to_numpy(np.int32), NULL)


def bitmaps_of(android: AndroidHeap) -> Bitmaps:
    return android.cache.get(Bitmaps, lambda: Bitmaps(android))


def undecodable(ids: list[str]) -> Notice:
    more = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
    return warning("undecodable_pixels", f"the pixels of the bitmap {ids[0]}{more} do not decode")
