"""Where a field lies in an INSTANCE_DUMP: the class's own fields come first, then each superclass's."""

from dataclasses import dataclass, replace

import numpy as np

from artdump_parsers.compute.columns import Ids, Indexes, Integers, Longs, starts_from_counts
from artdump_parsers.hprof.numbers import read_each
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.hprof.shapes import Dump
from artdump_parsers.model.classes import Classes


@dataclass(frozen=True)
class InstanceData:
    dump: Dump
    sizes: Longs
    """Per class: the bytes of an instance's fields, inherited ones included."""
    widths: Longs
    distances_from_end: Longs
    """Per field. Unlike the distance from the start, it is the same in every subclass."""

    @classmethod
    def of(cls, dump: Dump, classes: Classes) -> "InstanceData":
        fields = classes.fields
        widths = dump.shapes.widths[fields.types]
        running = starts_from_counts(widths)
        sizes = classes.hierarchy.sum(np.diff(running[fields.starts]))
        own_offsets = running[:-1] - running[fields.starts[fields.owners]]
        return cls(dump, sizes, widths, sizes[fields.owners] - own_offsets)

    def with_placeholders(self, classes: Classes) -> "InstanceData":
        """For the same classes and the placeholders after them, which have no fields."""
        return replace(self, sizes=np.pad(self.sizes, (0, len(classes) - len(self.sizes))))

    def bits(self, offsets: Integers, classes: Indexes, field: int | Integers) -> Ids:
        """The field's value in the instance at each offset, given that instance's class."""
        ends = offsets + self.dump.shapes.head_size[SubTag.INSTANCE_DUMP] + self.sizes[classes]
        return read_each(self.dump.data, ends - self.distances_from_end[field], self.widths[field])
