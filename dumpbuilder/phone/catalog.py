"""What the bulk code needs to know of each class, as columns."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from dumpbuilder.heap import Heap
from dumpbuilder.hprof.encoder import TYPE_CODES
from dumpbuilder.hprof.listing import listed_fields
from dumpbuilder.layout import WIDTHS, array_header
from dumpbuilder.objects import JavaClass
from dumpbuilder.phone.ragged import Ints, starts_of


class Catalog:
    """A class is known by its position in `classes`. Offsets count from the start of an instance's data."""

    def __init__(self, heap: Heap) -> None:
        self.classes = [cls for cls in heap.classes.values() if cls.instantiable]
        self.index = {cls.name: position for position, cls in enumerate(self.classes)}
        listed = [_listed(cls) for cls in self.classes]
        slots = [_slot_offsets(cls, fields) for cls, fields in zip(self.classes, listed, strict=True)]
        elements = [cls.component.value_type if cls.component else None for cls in self.classes]

        self.id = _column([cls.id for cls in self.classes])
        self.fixed_size = _column(
            [
                array_header(heap.dialect, element) if element else cls.object_size
                for cls, element in zip(self.classes, elements, strict=True)
            ]
        )
        self.data_length = _column([sum(WIDTHS[kind] for _, kind in fields) for fields in listed])
        self.element_width = _column([WIDTHS[element] if element else 0 for element in elements])
        self.element_type = _column([TYPE_CODES[element] if element else 0 for element in elements])
        self.slot_count = _column([len(offsets) for offsets in slots])
        self.first_slot = starts_of(self.slot_count)
        self.slot_offsets = _column(list(chain.from_iterable(slots)))

    def offset(self, class_name: str, field: str) -> int:
        fields = _listed(self.classes[self.index[class_name]])
        return next(offset for name, _, offset in _offsets(fields) if name == field)

    def slot(self, class_name: str, field: str) -> int:
        """Which of the class's reference fields this is."""
        first = self.first_slot[self.index[class_name]]
        return int(np.argmax(self.slot_offsets[first:] == self.offset(class_name, field)))


def _column(values: list[int]) -> Ints:
    return np.array(values, np.int64)


def _listed(cls: JavaClass) -> list[tuple[str, str]]:
    return [field for declarer in cls.lineage() for field in listed_fields(declarer).items()]


def _offsets(fields: list[tuple[str, str]]) -> Iterator[tuple[str, str, int]]:
    offset = 0
    for name, kind in fields:
        yield name, kind, offset
        offset += WIDTHS[kind]


def _slot_offsets(cls: JavaClass, fields: list[tuple[str, str]]) -> list[int]:
    """Of the references that the class really has."""
    invented = ("shadow$_klass_", "value") if cls.kind == "string" else ("shadow$_klass_",)
    return [offset for name, kind, offset in _offsets(fields) if kind == "object" and name not in invented]
