"""What the addresses of ART's objects say of the memory that they lie in."""

import numpy as np

from artdump_parsers.compute.columns import Bools, Longs

PAGE_SIZES = (4096, 16384)
SMALLEST_PAGE, LARGEST_PAGE = PAGE_SIZES
LARGE_OBJECT = 12 * 1024
"""From this size, a primitive array or a string gets pages of its own."""


def looks_large(addresses: Longs, sizes: Longs) -> Bools:
    large: Bools = (sizes >= LARGE_OBJECT) & (addresses % SMALLEST_PAGE == 0)
    return large


def gaps_before(addresses: Longs, sizes: Longs) -> Longs:
    """The addresses rise. The first has a page before it."""
    return np.append(SMALLEST_PAGE, addresses[1:] - (addresses + sizes)[:-1])


def mapping_starts(addresses: Longs, sizes: Longs, header: int) -> Longs:
    """Where each stretch of objects begins, and the end. `header` is the length of an image's."""
    gaps = gaps_before(addresses, sizes)
    # Another mapping begins on a page of its own. A short gap elsewhere is an object that the dump skips.
    begins = (gaps >= SMALLEST_PAGE) | (gaps > 0) & np.isin(addresses % SMALLEST_PAGE, (0, header))
    return np.flatnonzero(np.append(begins, True))
