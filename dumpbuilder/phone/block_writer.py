"""Writes a block of objects as heap dump segments, one column of all records at a time."""

import numpy as np
from numpy.typing import NDArray

from artdump_parsers.compute.structs import offset_of
from artdump_parsers.hprof.records import RECORD_HEADER, SubTag, Tag, records_for
from artdump_parsers.model.value_types import ValueType
from dumpbuilder import library
from dumpbuilder.hprof.segments import ANDROID_LIMITS
from dumpbuilder.layout import OBJECT_ALIGNMENT, STRING_HEADER
from dumpbuilder.phone.catalog import Catalog
from dumpbuilder.phone.links import Links
from dumpbuilder.phone.population import STRING, Population
from dumpbuilder.phone.ragged import Ints, rows_and_ranks, starts_of

ID_SIZE = 4

_HEADS = records_for(ID_SIZE).heads
_INSTANCE, _OBJECTS, _PRIMITIVES = SubTag.INSTANCE_DUMP, SubTag.OBJECT_ARRAY_DUMP, SubTag.PRIMITIVE_ARRAY_DUMP
_HEAD_SIZE: dict[SubTag, int] = {tag: 1 + head.sizeof() for tag, head in _HEADS.items()}


class BlockWriter:
    """`label` is the space's HEAP_DUMP_INFO record. With `rooted`, a root precedes each object."""

    def __init__(self, catalog: Catalog, objects: Population, ids: Ints, label: bytes, rooted: bool) -> None:
        self._catalog, self._objects, self._ids = catalog, objects, ids
        element_type = catalog.element_type[objects.cls]
        self._is_instance = element_type == 0
        self._is_object_array = element_type == ValueType.OBJECT
        self._is_primitive_array = ~self._is_instance & ~self._is_object_array
        self._is_string = objects.cls == catalog.index[STRING]
        self._data_length = catalog.data_length[objects.cls]

        root_size = _HEAD_SIZE[SubTag.ROOT_VM_INTERNAL] * rooted
        sizes = (
            root_size
            + self._is_instance * (_HEAD_SIZE[_INSTANCE] + self._data_length)
            + self._is_object_array * _HEAD_SIZE[_OBJECTS]
            + (self._is_primitive_array | self._is_string) * _HEAD_SIZE[_PRIMITIVES]
            + objects.length * objects.width
        )
        starts = self._lay_out_segments(sizes, label, int(ANDROID_LIMITS.items) // (1 + rooted))
        if rooted:
            self._put_heads(SubTag.ROOT_VM_INTERNAL, starts, id=ids)
        self._starts = starts + root_size

    def write(self, links: Links, text_pool: NDArray[np.uint8]) -> NDArray[np.uint8]:
        self._put_instances()
        self._put_object_arrays()
        self._put_primitive_arrays(text_pool)
        self._put_references(links)
        return self._bytes

    def _lay_out_segments(self, sizes: Ints, label: bytes, most_objects: int) -> Ints:
        """Makes the buffer and writes each segment's opening. Returns where each object goes."""
        packed = starts_of(sizes)
        full_at = np.searchsorted(packed, packed + int(ANDROID_LIMITS.bytes) - len(label))
        firsts = [0]
        while (following := min(int(full_at[firsts[-1]]), firsts[-1] + most_objects)) < len(sizes):
            firsts.append(following)
        header = RECORD_HEADER.build({"tag": Tag.HEAP_DUMP_SEGMENT, "microseconds": 0, "length": 0})
        opening = np.frombuffer(header + label, np.uint8)
        lead = np.zeros_like(sizes)
        lead[firsts] = len(opening)
        starts: Ints = packed + np.cumsum(lead)

        self._bytes = np.zeros(starts[-1] + sizes[-1], np.uint8)
        headers = starts[firsts] - len(opening)
        self._bytes[headers[:, None] + np.arange(len(opening))] = opening
        lengths = np.diff(headers, append=len(self._bytes)) - len(header)
        self._put(headers + offset_of(RECORD_HEADER, "length"), lengths)
        return starts

    def _put_instances(self) -> None:
        catalog, objects, chosen = self._catalog, self._objects, self._is_instance
        class_ids, lengths = catalog.id[objects.cls[chosen]], self._data_length[chosen]
        data = self._put_heads(
            _INSTANCE, self._starts[chosen], id=self._ids[chosen], class_id=class_ids, count=lengths
        )
        # Object's fields come last.
        self._put(data + lengths - catalog.data_length[catalog.index["java.lang.Object"]], class_ids)
        self._put_field(STRING, "count", objects.length)
        self._put_field(STRING, "value", self._string_array_ids())
        self._put_field(library.INTEGER, "value", objects.text)
        self._put_field(library.HASH_MAP, "size", objects.members)
        self._put_field(library.LINKED_LIST, "size", objects.members)
        self._put_field(library.ARRAY_LIST, "size", np.roll(objects.length, -1))

    def _put_object_arrays(self) -> None:
        chosen = self._is_object_array
        class_ids, lengths = self._catalog.id[self._objects.cls[chosen]], self._objects.length[chosen]
        self._put_heads(
            _OBJECTS, self._starts[chosen], id=self._ids[chosen], class_id=class_ids, count=lengths
        )

    def _put_primitive_arrays(self, text_pool: NDArray[np.uint8]) -> None:
        """The real ones, and those that follow strings."""
        objects, is_string = self._objects, self._is_string
        chosen = self._is_primitive_array | is_string
        starts = self._starts + is_string * (_HEAD_SIZE[_INSTANCE] + self._data_length)
        ids = np.where(is_string, self._string_array_ids(), self._ids)
        coding = np.where(objects.width == 1, ValueType.BYTE, ValueType.CHAR)
        types = np.where(is_string, coding, self._catalog.element_type[objects.cls])
        data = self._put_heads(
            _PRIMITIVES, starts[chosen], id=ids[chosen], count=objects.length[chosen], type=types[chosen]
        )
        array, rank = rows_and_ranks((objects.length * objects.width)[chosen])
        self._bytes[data[array] + rank] = text_pool.take(objects.text[chosen][array] + rank, mode="wrap")

    def _put_references(self, links: Links) -> None:
        in_array = self._is_object_array[links.owners]
        elements = self._starts[links.owners[in_array]] + _HEAD_SIZE[_OBJECTS]
        self._put(elements + ID_SIZE * links.ranks[in_array], links.targets[in_array])
        owners = links.owners[~in_array]
        fields = self._catalog.first_slot[self._objects.cls[owners]] + links.ranks[~in_array]
        data = self._starts[owners] + _HEAD_SIZE[_INSTANCE]
        self._put(data + self._catalog.slot_offsets[fields], links.targets[~in_array])

    def _string_array_ids(self) -> Ints:
        return self._ids + np.where(self._objects.length > 0, STRING_HEADER, OBJECT_ALIGNMENT)

    def _put_field(self, class_name: str, field: str, values: Ints) -> None:
        """`values` has an entry for every object of the block."""
        chosen = self._objects.cls == self._catalog.index[class_name]
        offset = _HEAD_SIZE[_INSTANCE] + self._catalog.offset(class_name, field)
        self._put(self._starts[chosen] + offset, values[chosen])

    def _put_heads(self, tag: SubTag, starts: Ints, **members: Ints) -> Ints:
        """Returns where each record's contents go."""
        self._bytes[starts] = tag
        for name, values in members.items():
            width = getattr(_HEADS[tag], name).sizeof()
            self._put(starts + 1 + offset_of(_HEADS[tag], name), values, width)
        return starts + _HEAD_SIZE[tag]

    def _put(self, positions: Ints, values: Ints, width: int = 4) -> None:
        # A view with a word starting at every byte.
        words = np.ndarray((len(self._bytes) - width + 1,), f">u{width}", self._bytes, strides=(1,))
        words[positions] = values
