"""Chooses the class and length of each object in a block: a run of neighbouring objects in one space."""

from typing import NamedTuple

import numpy as np

from dumpbuilder import library
from dumpbuilder.phone.catalog import Catalog
from dumpbuilder.phone.ragged import Ints, rows_and_ranks

STRING = "java.lang.String"
OBJECT_ARRAY = "java.lang.Object[]"
HASH_TABLE = f"{library.HASH_NODE}[]"
WEAK_REFERENCE = "java.lang.ref.WeakReference"
SOFT_REFERENCE = "java.lang.ref.SoftReference"
TEXT_POOL_SIZE = 1 << 20

_PLAIN = "java.lang.Object"
_WEIGHTS = {
    STRING: 380,
    _PLAIN: 370,
    library.INTEGER: 40,
    library.ARRAY_LIST: 45,
    library.HASH_MAP: 18,
    library.LINKED_LIST: 0.5,
    OBJECT_ARRAY: 15,
    "byte[]": 30,
    "int[]": 40,
    "long[]": 12,
    "char[]": 6,
    "float[]": 6,
    WEAK_REFERENCE: 20,
    SOFT_REFERENCE: 3,
    library.FINALIZER_REFERENCE: 5,
    library.CLEANER: 8,
}
"""How often each class heads a unit: an object followed by its private parts, such as a table and nodes."""


class Population(NamedTuple):
    cls: Ints
    length: Ints
    """Of an array or a string; 0 for the others."""
    width: Ints
    """Bytes per element or character."""
    text: Ints
    """Where in the text pool the contents of a string or a primitive array start."""
    rank: Ints
    """The position in the unit; 0 for its head."""
    members: Ints
    """How many nodes the unit has."""


def populate(catalog: Catalog, rng: np.random.Generator, count: int, plain_classes: Ints) -> Population:
    index = catalog.index
    weights = np.array(list(_WEIGHTS.values()))
    heads = rng.choice([index[name] for name in _WEIGHTS], count, p=weights / weights.sum())
    is_map, is_chain = heads == index[library.HASH_MAP], heads == index[library.LINKED_LIST]
    members = is_map * _skewed(rng, count, 3, 1.3, 1000) + is_chain * _skewed(rng, count, 8, 2.2, 50_000)
    sizes = 1 + members + (is_map | (heads == index[library.ARRAY_LIST]))

    # The units that fit are kept, and single objects make up the count.
    fitting = int(np.searchsorted(np.cumsum(sizes), count, "right"))
    heads[fitting:], members[fitting:], sizes[fitting:] = index[_PLAIN], 0, 1
    unit, rank = (column[:count] for column in rows_and_ranks(sizes))
    head, members = heads[unit], members[unit]

    cls = head.copy()
    cls[(head == index[library.ARRAY_LIST]) & (rank == 1)] = index[OBJECT_ARRAY]
    cls[(head == index[library.HASH_MAP]) & (rank == 1)] = index[HASH_TABLE]
    cls[(head == index[library.HASH_MAP]) & (rank > 1)] = index[library.HASH_NODE]
    cls[(head == index[library.LINKED_LIST]) & (rank > 0)] = index[library.LINKED_NODE]
    plain = cls == index[_PLAIN]
    cls[plain] = plain_classes[_popular(rng, int(plain.sum()), len(plain_classes))]

    width = catalog.element_width[cls]
    length = np.where(width > 0, _skewed(rng, count, 7, 1.1, 1400), 0)
    tables = cls == index[HASH_TABLE]
    length[tables] = 2 ** np.ceil(np.log2(np.maximum(members[tables] / 0.75, 4))).astype(np.int64)

    # A string's place in the pool also fixes its length and coding, so that popular ones are duplicates.
    text = np.where(
        rng.random(count) < 0.3, _popular(rng, count, 1 << 16), rng.integers(TEXT_POOL_SIZE, size=count)
    )
    strings = cls == index[STRING]
    length[strings] = text[strings] % 11 * (text[strings] % 7) + text[strings] % 13
    width[strings] = np.where((text[strings] % 37 == 1) & (length[strings] > 0), 2, 1)
    return Population(cls, length, width, text, rank, members)


def _skewed(rng: np.random.Generator, count: int, median: int, spread: float, most: int) -> Ints:
    return np.minimum(rng.lognormal(np.log(median), spread, count), most).astype(np.int64)


def _popular(rng: np.random.Generator, count: int, choices: int) -> Ints:
    """Indexes that follow Zipf's law."""
    return ((choices + 1) ** rng.random(count)).astype(np.int64) - 1
