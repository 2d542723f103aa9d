"""Finds the arrays that Android's dumper makes up, by following the fields that it makes up."""

import numpy as np

from artdump_parsers.classes import Classes, Role
from artdump_parsers.columns import NULL, Indexes, Longs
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

    def claim(owners: Longs, arrays: Indexes, of_objects: bool) -> None:
        owners, arrays = owners[arrays >= 0], arrays[arrays >= 0]
        fits = classes.is_array & (classes.is_object_array == of_objects)
        is_fitting = fits[records.classes[arrays]]
        owner_of[arrays[is_fitting]] = owners[is_fitting]

    holders = index.find_all(classes.ids[statics.owners[overhead]]).astype(np.int64)
    claim(holders, index.find_all(classes.static_values[overhead]), of_objects=False)
    is_class_object = np.zeros(len(records), np.bool_)
    is_class_object[index.find_all(classes.ids[classes.is_present])] = True
    for field in invented_fields.tolist():
        has_field = classes.hierarchy.any(np.arange(len(classes)) == fields.owners[field]) & ~classes.is_array
        holders = np.flatnonzero(has_field[records.classes] & ~is_class_object)
        array_ids = data.bits(offsets[holders], records.classes[holders], field)
        claim(holders, index.find_all(array_ids), of_objects=fields.name(field) == INTERNAL_OBJECTS)
    invented = np.flatnonzero(owner_of >= 0)
    return invented, owner_of[invented]
