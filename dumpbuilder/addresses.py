"""Hands out addresses from the ranges in which each runtime keeps its spaces."""

from dumpbuilder.dialect import Dialect
from dumpbuilder.layout import OBJECT_ALIGNMENT, round_up

_LARGE_OBJECT_THRESHOLD = 12 * 1024
_PAGE = 4096

_ART_RANGES = {
    "app": (0x12C00000, 0x70000000),
    "image": (0x70000000, 0x78000000),
    "zygote": (0x78000000, 0x80000000),
    "large zygote": (0x80000000, 0x88000000),
    "large app": (0x88000000, 0xF0000000),
}
_DALVIK_RANGES = {"zygote": (0xB0D00000, 0xB4000000), "app": (0xB4000000, 0xF0000000)}
_HOTSPOT_RANGES = {4: {"app": (0xC0000000, 0xFFFF0000)}, 8: {"app": (0x700000000, 0x800000000)}}


class Addresses:
    def __init__(self, dialect: Dialect, id_size: int) -> None:
        android = _ART_RANGES if dialect.is_art else _DALVIK_RANGES
        self._ranges = _HOTSPOT_RANGES[id_size] if dialect.is_jvm else android
        self._next = {name: start for name, (start, _) in self._ranges.items()}
        self._claimed: list[tuple[int, int]] = []

    def claim(self, address: int, size: int) -> int:
        """Keeps later allocations off an address that the caller chose."""
        self._claimed = sorted([*self._claimed, (address, address + size)])
        return address

    def allocate(self, space: str, size: int, *, pointer_free: bool = False) -> int:
        """`pointer_free` marks primitive arrays and strings, which alone can be large objects."""
        alignment = OBJECT_ALIGNMENT
        if pointer_free and size >= _LARGE_OBJECT_THRESHOLD and f"large {space}" in self._ranges:
            space, alignment = f"large {space}", _PAGE
        address = round_up(self._next[space], alignment)
        for start, end in self._claimed:
            if address < end and start < address + size:
                address = round_up(end, alignment)
        if address + size > self._ranges[space][1]:
            raise ValueError(f"the {space} space has no room for {size} more bytes")
        self._next[space] = address + size
        return address
