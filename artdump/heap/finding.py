"""Finds the strings that contain a text."""

import numpy as np

from artdump.heap.values import Values
from artdump_parsers.compute.columns import UNKNOWN, Bools, Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.classes import STRING
from artdump_parsers.model.value_types import ValueType


def strings_containing(values: Values, text: str) -> Indexes:
    strings = values.instances_of(STRING)
    found, is_wide = values.characters(strings)
    is_chars, has_it = found.types == ValueType.CHAR, np.zeros(len(strings), np.bool_)
    of_chars = "utf-16-be" if found.big_endian else "utf-16-le"
    for encoding, width, is_so in (
        ("latin-1", 1, ~is_wide & ~is_chars),
        ("utf-16-le", 2, is_wide),
        (of_chars, 2, is_chars),
    ):
        wanted = text.encode(encoding, "ignore")
        if wanted.decode(encoding) == text:
            _find(
                found.data,
                np.where(is_so, found.starts, UNKNOWN),
                found.sizes,
                np.frombuffer(wanted, np.uint8),
                width,
                has_it,
            )
    return strings[has_it]


@kernel
def _find(data: Bytes, starts: Longs, sizes: Longs, wanted: Bytes, width: int, has_it: Bools) -> None:
    for row in range(len(starts)):
        place, last = starts[row], starts[row] + sizes[row] - len(wanted)
        while starts[row] != UNKNOWN and place <= last and not has_it[row]:
            length = 0
            while length < len(wanted) and data[place + length] == wanted[length]:
                length += 1
            has_it[row] = length == len(wanted)
            place += width
