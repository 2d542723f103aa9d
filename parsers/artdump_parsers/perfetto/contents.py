"""What a graph holds of its objects: references, and of all other values only a registry's size."""

from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import UNKNOWN, Ids, Integers, Longs
from artdump_parsers.model.classes import STRING, Classes
from artdump_parsers.model.snapshot import Frame, Objects, Payloads, References
from artdump_parsers.model.value_types import ValueType, width_table
from artdump_parsers.vm.releases import ASSUMED_RELEASE


@dataclass(frozen=True)
class GraphContents:
    classes: Classes
    objects: Objects
    sizes: Longs
    slots: References
    registry_sizes: Longs | None

    def references(self) -> References:
        return self.slots

    def field_bits(self, objects: Integers, field: int | Integers) -> Ids:
        assert self.registry_sizes is not None, "no other primitive field is ever listed"
        # Bit 0 says whether the memory came from malloc.
        return (self.registry_sizes[objects] & ~1).view(np.uint64)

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
