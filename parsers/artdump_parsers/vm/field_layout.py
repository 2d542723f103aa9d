"""How ART's class linker packs a class's instance fields, over arrays of classes."""

import numpy as np

from artdump_parsers.compute.columns import Longs
from artdump_parsers.vm.class_size import FieldCounts
from artdump_parsers.vm.members import REFERENCE_SIZE


def end_of_fields(start: Longs, counts: FieldCounts) -> Longs:
    """The object size of classes whose superclasses' instances end at `start`.

    References come first, then primitives from the widest down. Narrower ones fill the gaps that
    alignment leaves in this class, but never those in a superclass.
    """
    references, *primitives = counts
    end, gaps = start.copy(), np.zeros_like(start)

    def append(width: int, count: Longs) -> None:
        padding = np.where(count > 0, -end % width, 0)
        gaps[:] += padding
        end[:] += padding + width * count

    append(REFERENCE_SIZE, references)
    for width, count in zip((8, 4, 2, 1), primitives, strict=True):
        # The gaps are of 1, 2 and 4 bytes, one of each at most, so their sum says what fits.
        fitted = np.minimum(count, gaps // width)
        gaps -= width * fitted
        append(width, count - fitted)
    return end
