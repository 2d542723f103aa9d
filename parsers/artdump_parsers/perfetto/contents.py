"""What a graph holds of its objects: references, and of all other values only the few that it states."""

from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import UNKNOWN, Ids, Integers, Longs
from artdump_parsers.model.classes import STRING, Classes
from artdump_parsers.model.snapshot import Frame, Objects, Payloads, References
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.perfetto.records import REGISTRY_SIZE, STATED_VALUES
from artdump_parsers.perfetto.schema import HeapGraphObject
from artdump_parsers.vm.releases import ASSUMED_RELEASE


@dataclass(frozen=True)
class GraphContents:
    classes: Classes
    objects: Objects
    sizes: Longs
    slots: References
    values: dict[HeapGraphObject, Longs]

    def references(self) -> References:
        return self.slots

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        bits = np.zeros(len(objects), np.int64)
        for key, values in self.values.items():
            is_it = self.classes.fields.named(STATED_VALUES[key].name)[field]
            # Bit 0 of a registry's size says whether the memory came from malloc.
            bits = np.where(is_it, values[objects] & ~int(key == REGISTRY_SIZE), bits)
        return bits.view(np.uint64)

    def thread_stacks(self) -> dict[int, list[Frame]]:
        return {}

    def allocation_stack(self, index: int) -> list[Frame]:
        return []

    def payloads(self, objects: Integers) -> Payloads:
        """A string's size includes its padding, and whether it is compressed is not known."""
        of_class = self.objects.classes[objects]
        is_string = self.classes.named(STRING)[of_class]
        types = np.where(self.classes.is_object_array, 0, self.classes.element_types)[of_class]
        characters = np.maximum(self.sizes[objects] - ASSUMED_RELEASE.sizeof("mirror::String"), 0)
        return Payloads(
            data=np.empty(0, np.uint8),
            starts=np.full(len(objects), UNKNOWN, np.int64),
            sizes=np.where(is_string, characters, width_table(0)[types] * self.objects.lengths[objects]),
            types=np.where(is_string, ValueType.BYTE, types).astype(np.uint8),
            big_endian=False,
        )
