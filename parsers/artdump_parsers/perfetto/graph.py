"""A dump's objects in order of address, joined to their classes and to the names of their references."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from artdump_parsers.compute.columns import MISSING, Indexes, Integers, Longs, concatenated_ranges
from artdump_parsers.model.classes import CLASS
from artdump_parsers.model.id_index import IdIndex, index_ids, sort_ids
from artdump_parsers.perfetto.class_table import ClassTable, read_class_table
from artdump_parsers.perfetto.field_names import FieldNames
from artdump_parsers.perfetto.messages import Lists
from artdump_parsers.perfetto.records import ObjectRecords, Records
from artdump_parsers.perfetto.schema import BYTES_PER_ID, HeapGraphType
from artdump_parsers.vm.members import OBJECT_ALIGNMENT


@dataclass(frozen=True)
class Graph:
    records: ObjectRecords
    order: Longs
    """Each object's row in `records`."""
    index: IdIndex
    """Of the ids as they were written."""
    table: ClassTable
    names: FieldNames
    is_aligned: bool
    has_rich_types: bool
    """Whether types state their size, superclass, fields and kind, as they do from Android 12."""

    @classmethod
    def of(cls, records: Records) -> "Graph":
        ids = records.objects.ids.view(np.uint64)
        order = sort_ids(ids)
        order = order[int(ids[order[0]] == 0) :] if len(order) else order
        is_aligned = not (ids % (OBJECT_ALIGNMENT // BYTES_PER_ID)).any()
        return cls(
            records=records.objects,
            order=order,
            index=index_ids(ids[order]),
            table=read_class_table(records.types, records.objects.type_ids[order], is_aligned),
            is_aligned=is_aligned,
            names=FieldNames(records.field_names),
            has_rich_types=any(
                records.types.number(field).any() for field in (HeapGraphType.KIND, HeapGraphType.OBJECT_SIZE)
            ),
        )

    def find(self, ids: Longs) -> Indexes:
        return self.index.find_all(ids.view(np.uint64))

    def field_ids(self, objects: Integers) -> Lists:
        """The names that these objects give their own references: one for each, or none."""
        starts, ids = self.records.field_ids
        rows = self.order[objects]
        counts, targets = starts[rows + 1] - starts[rows], self.records.targets
        counts *= counts == targets.starts[rows + 1] - targets.starts[rows]
        return Lists(np.append(0, np.cumsum(counts)), ids[concatenated_ranges(starts[rows], counts)])

    def class_field(self, name: str) -> Indexes:
        """What one of java.lang.Class's fields refers to in each class object."""
        found = np.full(len(self.table.names), MISSING, np.int32)
        starts, ids = self.class_object_fields
        rows = self.order[self.table.objects[: len(starts) - 1]]
        items = np.flatnonzero(np.isin(ids, self.own_ids_of_class(name)))
        classes = np.searchsorted(starts, items, "right") - 1
        targets, rows = self.records.targets, rows[classes]
        written = targets.values[targets.starts[rows] + items - starts[classes]]
        found[classes] = self.find(written + self.records.target_bases[rows] * (written != 0))
        return found

    def own_ids_of_class(self, name: str) -> Longs:
        """Statics of other classes may have the same name."""
        rows = np.flatnonzero(self.names.bare.equal_to(name)).tolist()
        return self.names.ids[[row for row in rows if self.names.declarers[row] == CLASS]]

    @cached_property
    def class_object_fields(self) -> Lists:
        """For the classes that have a class object, which come first."""
        return self.field_ids(self.table.objects[self.table.objects >= 0])

    @cached_property
    def first_instances(self) -> Indexes:
        """Of each class; MISSING if it has none."""
        firsts = np.full(len(self.table.names), MISSING, np.int32)
        firsts[self.table.class_of[::-1]] = np.arange(len(self.order), dtype=np.int32)[::-1]
        return firsts
