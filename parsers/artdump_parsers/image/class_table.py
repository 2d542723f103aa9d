"""The hash table in which the runtime looks up an image's classes by descriptor."""

from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import Counts
from artdump_parsers.image.damage import damaged
from artdump_parsers.image.memory import WORD, Memory
from artdump_parsers.image.versions import CLASS_HASH_MASK, HASH_SET

_ADDRESS_MASK = ~np.uint32(CLASS_HASH_MASK)


@dataclass(frozen=True)
class ClassTable:
    buckets: Counts

    @property
    def addresses(self) -> Counts:
        addresses: Counts = self.buckets[self.buckets != 0] & _ADDRESS_MASK
        return addresses

    def candidates(self, class_name: str) -> Counts:
        """The addresses of the classes that may have this name: the table keeps 3 bits of each hash."""
        if not len(self.buckets):
            return self.buckets
        code = 0
        for byte in f"L{class_name.replace('.', '/')};".encode():
            code = (31 * code + byte) % 2**32
        probed = np.roll(self.buckets, -(code % len(self.buckets)))
        probed = probed[: np.argmin(probed != 0)]
        addresses: Counts = probed[probed & CLASS_HASH_MASK == code & CLASS_HASH_MASK] & _ADDRESS_MASK
        return addresses


def read_class_tables(memory: Memory) -> list[ClassTable]:
    """One for each file."""
    tables = []
    start = HASH_SET.sizeof()
    for file, (_, data) in zip(memory.files, memory.class_tables, strict=True):
        count = HASH_SET.parse(data[:start].tobytes()).buckets if len(data) >= start else 0
        if len(data) and start + WORD * count > len(data):
            raise damaged(file.path, "its class table is longer than its section")
        tables.append(ClassTable(data[start : start + WORD * count].view("<u4")))
    return tables
