"""Finds the arrays that Android's dumper makes up, by following the fields that it makes up."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import (
    NULL,
    Bytes,
    Counts,
    Ids,
    Indexes,
    Integers,
    Longs,
)
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.class_dumps import INTERNAL_OBJECTS
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.hprof.numbers import read_id
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.model.classes import Classes, Role
from artdump_parsers.model.id_index import IdIndex, find
from artdump_parsers.model.snapshot import Objects
from artdump_parsers.model.value_types import ValueType

_PRIMITIVES, _OBJECTS = 1, 2


class Records(NamedTuple):
    """The columns of `Objects`, and where each record is."""

    ids: Ids
    classes: Indexes
    lengths: Counts
    spaces: Bytes
    offsets: Integers

    @property
    def objects(self) -> Objects:
        return Objects(self.ids, self.classes, self.lengths, self.spaces)

    def at(self, rows: slice) -> "Records":
        return Records._make(column[rows] for column in self)


class Parted(NamedTuple):
    real: Records
    invented: Records
    owners: Indexes
    """Each invented array's row in `real`."""
    class_objects: Indexes


class _Claims(NamedTuple):
    """By class."""

    field_offsets: Longs
    """Of the invented field in an instance's record; 0 if it has none."""
    wanted_elements: Bytes
    elements: Bytes


def set_invented_apart(data: InstanceData, classes: Classes, records: Records, index: IdIndex) -> Parted:
    """Reorders `records`, so that `index` no longer fits them."""
    class_objects = classes.objects[classes.is_present]
    statics = classes.statics
    overhead = np.flatnonzero(
        (statics.roles == Role.INVENTED.value) & (statics.types == ValueType.OBJECT.value)
    )
    claims = _claims(data, classes)
    if not len(overhead) and not claims.field_offsets.any():
        return Parted(records, _room_like(records, 0), np.empty(0, np.int32), class_objects)

    # One more than the owner's row, so that the real objects need no writing.
    owner_of = np.zeros(len(records.ids), np.int32)
    arrays = index.find_all(classes.static_values[overhead])
    is_fitting = (arrays >= 0) & (claims.elements[records.classes[np.maximum(arrays, 0)]] == _PRIMITIVES)
    owner_of[arrays[is_fitting]] = 1 + classes.objects[statics.owners[overhead[is_fitting]]]
    dump = data.dump.data, data.dump.shapes.id_size
    for_each_block(
        "Claiming",
        len(owner_of),
        lambda first, end: _claim(*dump, claims, records, index, owner_of, first, end),
    )

    # In place, since the system takes longer to hand out fresh memory than this takes to fill it.
    count = int(np.count_nonzero(owner_of))
    spare, owners = _room_like(records, count + 1), np.empty(count + 1, np.int32)
    _part(records, owner_of, spare, owners)
    real, invented = records.at(slice(len(owner_of) - count)), records.at(slice(len(owner_of) - count, None))
    for place in range(len(spare)):
        invented[place][:] = spare[place][:count]
    return Parted(real, invented, owner_of[owners[:count]], owner_of[class_objects])


def _claims(data: InstanceData, classes: Classes) -> _Claims:
    fields = classes.fields
    invented = np.flatnonzero(fields.roles == Role.INVENTED.value)
    own_fields = np.full(len(classes), NULL, np.int64)
    own_fields[fields.owners[invented]] = invented
    field_of_class = np.where(classes.is_array, NULL, classes.hierarchy.max(own_fields))
    rows = np.flatnonzero(field_of_class >= 0)
    offsets, wanted = np.zeros(len(classes), np.int64), np.zeros(len(classes), np.uint8)
    head = data.dump.shapes.head_size[SubTag.INSTANCE_DUMP]
    offsets[rows] = head + data.sizes[rows] - data.distances_from_end[field_of_class[rows]]
    wanted[rows] = np.where(fields.named(INTERNAL_OBJECTS)[field_of_class[rows]], _OBJECTS, _PRIMITIVES)
    elements = np.where(classes.is_object_array, _OBJECTS, _PRIMITIVES * classes.is_array).astype(np.uint8)
    return _Claims(offsets, wanted, elements)


def _room_like(records: Records, length: int) -> Records:
    columns: tuple[np.ndarray, ...] = records
    return Records(*(np.empty(length, column.dtype) for column in columns))


@kernel
def _claim(
    data: Bytes,
    id_size: int,
    claims: _Claims,
    records: Records,
    index: IdIndex,
    owner_of: Indexes,
    first: int,
    end: int,
) -> None:
    for row in range(first, end):
        own_class, offset = records.classes[row], records.offsets[row]
        if claims.field_offsets[own_class] and data[offset] == SubTag.INSTANCE_DUMP.value:
            wanted = read_id(data, offset + claims.field_offsets[own_class], id_size)
            # The dumper gives the array an id inside its owner.
            is_next = row + 1 < len(owner_of) and records.ids[row + 1] == wanted
            array = row + 1 if is_next else find(index, wanted)
            if array >= 0 and claims.elements[records.classes[array]] == claims.wanted_elements[own_class]:
                owner_of[array] = 1 + row


@kernel
def _part(records: Records, owner_of: Indexes, invented: Records, owners: Indexes) -> None:
    """Moves the real objects to the front, and leaves their new rows in `owner_of`.

    To spare a branch, each record goes both ways, and the next overwrites it where it does not belong.
    """
    parted = np.uint64(0)
    for row in range(np.uint64(len(owner_of))):
        owner = owner_of[row]
        owners[parted], owner_of[row] = owner - 1, row - parted
        _copy(records, row, invented, parted)
        _copy(records, row, records, row - parted)
        parted += np.uint64(owner != 0)


@helper
def _copy(source: Records, row: int, target: Records, place: int | np.uint64) -> None:
    target.ids[place], target.classes[place] = source.ids[row], source.classes[row]
    target.lengths[place], target.spaces[place] = source.lengths[row], source.spaces[row]
    target.offsets[place] = source.offsets[row]
