"""Which dex file each class comes from."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import Ids, Indexes, Integers
from artdump_parsers.image.class_objects import ClassObjects
from artdump_parsers.image.memory import Memory
from artdump_parsers.image.strings import read_names

# Before Android 8.1, a colon sets off the second and later dex files of a jar.
_OLD_SEPARATOR = re.compile(r":(?=classes\d+\.dex$)")


@dataclass(frozen=True)
class DexCaches:
    ids: Ids
    locations: list[str | None]
    """None where the cache or its string is absent."""
    of_classes: Indexes
    """For each present class. Arrays and primitives have the cache of id 0."""

    def labels(self) -> list[str]:
        """For each cache: the shortest of its file's name, its location and its address that is unique."""
        choices = [
            [*([location.rpartition("/")[2], location] if location else []), f"dex@{address:#x}"]
            for location, address in zip(self.locations, self.ids.tolist(), strict=True)
        ]
        uses = Counter(label for each in choices for label in set(each))
        return [next((label for label in each if uses[label] == 1), each[-1]) for each in choices]


def read_dex_caches(classes: ClassObjects) -> DexCaches:
    ids, of_classes = np.unique(classes.member("dex_cache_"), return_inverse=True)
    locations = read_locations(classes.memory, classes.memory.find(ids))
    return DexCaches(ids.astype(np.uint64), locations, of_classes.astype(np.int32))


def read_locations(memory: Memory, caches: Integers) -> list[str | None]:
    present = np.flatnonzero(caches >= 0)
    strings = memory.find(memory.member(caches[present], "mirror::DexCache", "location_"))
    texts = dict(zip(present[strings >= 0].tolist(), read_names(memory, strings[strings >= 0]), strict=True))
    return [_OLD_SEPARATOR.sub("!", texts[row]) if row in texts else None for row in range(len(caches))]
