"""Finds the arrays that Android's dumper makes up, by following the fields that it makes up."""

import numpy as np

from artdump_parsers.blocks import BLOCK_LENGTH
from artdump_parsers.classes import Classes, Role
from artdump_parsers.columns import NULL, Bools, Indexes, Longs
from artdump_parsers.hprof.class_dumps import INTERNAL_OBJECTS
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.id_index import IdIndex
from artdump_parsers.snapshot import Objects
from artdump_parsers.value_types import ValueType


def find_invented(
    data: InstanceData, classes: Classes, records: Objects, offsets: Longs, index: IdIndex
) -> tuple[Longs, Indexes]:
    """The rows of the invented arrays among the records, rising, and the row of each one's owner."""
    statics, fields = classes.statics, classes.fields
    overhead = np.flatnonzero((statics.roles == Role.INVENTED) & (statics.types == ValueType.OBJECT))
    invented_fields = np.flatnonzero(fields.roles == Role.INVENTED)
    if not len(overhead) and not len(invented_fields):
        return np.empty(0, np.int64), np.empty(0, np.int32)
    owner_of = np.full(len(records), NULL, np.int32)

    def claim(owners: Longs, arrays: Indexes, of_objects: Bools | bool) -> None:
        kinds = records.classes[np.maximum(arrays, 0)]
        is_fitting = (arrays >= 0) & classes.is_array[kinds] & (classes.is_object_array[kinds] == of_objects)
        owner_of[arrays[is_fitting]] = owners[is_fitting]

    holders = index.find_all(classes.ids[statics.owners[overhead]]).astype(np.int64)
    claim(holders, index.find_all(classes.static_values[overhead]), of_objects=False)
    is_class_object = np.zeros(len(records), np.bool_)
    is_class_object[index.find_all(classes.ids[classes.is_present])] = True
    own_fields = np.full(len(classes), NULL, np.int64)
    own_fields[fields.owners[invented_fields]] = invented_fields
    field_of_class = np.where(classes.is_array, NULL, classes.hierarchy.max(own_fields)).astype(np.int32)
    lists_objects = fields.named(INTERNAL_OBJECTS)
    # In blocks, since a third of a phone's records may be strings.
    for first in range(0, len(records), BLOCK_LENGTH):
        block = slice(first, first + BLOCK_LENGTH)
        holders = first + np.flatnonzero(
            (field_of_class[records.classes[block]] >= 0) & ~is_class_object[block]
        )
        field = field_of_class[records.classes[holders]]
        arrays = index.find_all(data.bits(offsets[holders], records.classes[holders], field))
        claim(holders, arrays, of_objects=lists_objects[field])
    invented = np.flatnonzero(owner_of >= 0)
    return invented, owner_of[invented]
