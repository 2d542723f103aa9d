"""Reads CLASS_DUMP records, which the scan has checked, into the snapshot's class table."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bytes,
    Ids,
    Longs,
    row_of_each_item,
    starts_from_counts,
)
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.hprof.numbers import read_each, read_u2
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.hprof.shapes import Dump, Shapes
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.classes import (
    CLASS_FIELD_PREFIX,
    CLASS_LOADER,
    CLASS_POINTER,
    DEX_CACHE,
    MONITOR,
    OBJECT,
    STRING,
    Classes,
    ClassNames,
    Fields,
    Role,
    StoredFacts,
    element_types_of,
)
from artdump_parsers.model.hierarchy import in_cycles
from artdump_parsers.model.id_index import IdIndex
from artdump_parsers.model.value_types import ValueType

INTERNAL_OBJECTS = "runtimeInternalObjects"
OVERHEAD_NAMES = ("$staticOverhead", "$classOverhead", "$classOverhead2")


class _Members(NamedTuple):
    """The statics, or the instance fields, of all classes."""

    starts: Longs
    offsets: Longs


def read_classes(dump: Dump, strings: Strings, offsets: Longs, index: IdIndex) -> Classes:
    """`offsets` and `index` are in order of class id. `objects` and `loaders` are left for the caller."""
    names = strings.class_names(index.ids)
    superclasses = index.find_all(dump.member(SubTag.CLASS_DUMP, "superclass", offsets))
    superclasses[in_cycles(superclasses)] = MISSING
    static_members, field_members = locate_members(dump, offsets)
    statics = _read_statics(dump, strings, static_members)
    value_offsets = static_members.offsets + dump.shapes.member_type_at + 1
    values = read_each(dump.data, value_offsets, dump.shapes.widths[statics.types])
    return Classes(
        ids=index.ids,
        names=ClassNames(names),
        is_unnamed=np.array([not name for name in names], np.bool_),
        objects=np.full(len(names), NULL, np.int32),
        superclasses=superclasses,
        loaders=np.full(len(names), NULL, np.int32),
        element_types=element_types_of(names),
        instance_sizes=dump.member(SubTag.CLASS_DUMP, "instance_size", offsets).astype(np.int64),
        fields=_read_fields(dump, strings, field_members, names, statics),
        statics=statics,
        static_values=values,
        stored=StoredFacts.of(
            len(names),
            flags=_stored(statics, values, "classFlags"),
            access_flags=_stored(statics, values, "accessFlags"),
            class_sizes=_stored(statics, values, "classSize"),
            direct_methods=_stored(statics, values, "virtualMethodsOffset", ValueType.SHORT),
            declared_methods=_stored(statics, values, "copiedMethodsOffset", ValueType.SHORT),
        ),
    )


def _stored(statics: Fields, values: Ids, name: str, value_type: ValueType = ValueType.INT) -> Longs:
    rows = np.flatnonzero(statics.named(CLASS_FIELD_PREFIX + name))
    rows = rows[statics.types[rows] == value_type.value]
    column = np.full(len(statics.starts) - 1, UNKNOWN, np.int64)
    column[statics.owners[rows]] = values[rows]
    return column


def _read_statics(dump: Dump, strings: Strings, members: _Members) -> Fields:
    names, rows = strings.shared_texts(read_each(dump.data, members.offsets, dump.shapes.id_size))
    types = dump.data[members.offsets + dump.shapes.member_type_at]
    role_of_name = np.full(len(names), Role.DECLARED, np.uint8)
    role_of_name[names.starting_with(CLASS_FIELD_PREFIX)] = Role.HEADER
    role_of_name[names.starting_with("<")] = Role.VM
    for name in OVERHEAD_NAMES:
        role_of_name[names.equal_to(name)] = Role.INVENTED
    may_be_slot = (role_of_name != Role.INVENTED) & ~names.equal_to(CLASS_FIELD_PREFIX + CLASS_POINTER)
    is_slot = may_be_slot[rows] & (types == ValueType.OBJECT.value)
    return Fields(members.starts, names, rows, types, role_of_name[rows], is_slot)


def _read_fields(
    dump: Dump, strings: Strings, members: _Members, class_names: list[str], statics: Fields
) -> Fields:
    names, rows = strings.shared_texts(read_each(dump.data, members.offsets, dump.shapes.id_size))
    types = dump.data[members.offsets + dump.shapes.member_type_at]
    owners = row_of_each_item(members.starts)
    name_of_class = np.array(class_names, object)

    def declared(class_name: str, field_name: str) -> Longs:
        matches = np.flatnonzero(names.equal_to(field_name)[rows])
        return np.extract(name_of_class[owners[matches]] == class_name, matches)

    roles = np.full(len(rows), Role.DECLARED, np.uint8)
    roles[declared(OBJECT, CLASS_POINTER)] = roles[declared(OBJECT, MONITOR)] = Role.HEADER
    invented = [declared(CLASS_LOADER, INTERNAL_OBJECTS), declared(DEX_CACHE, INTERNAL_OBJECTS)]
    # Object's fields appear in the release that moved the characters into the String.
    is_since_6 = len(declared(OBJECT, CLASS_POINTER)) or (statics.roles == Role.HEADER.value).any()
    if is_since_6 and not len(declared(STRING, "offset")):
        invented.append(declared(STRING, "value"))
    candidates = np.concatenate(invented)
    roles[candidates[types[candidates] == ValueType.OBJECT]] = Role.INVENTED
    is_slot = (roles == Role.DECLARED.value) & (types == ValueType.OBJECT.value)
    return Fields(members.starts, names, rows, types, roles, is_slot)


def locate_members(dump: Dump, offsets: Longs) -> tuple[_Members, _Members]:
    counts = np.zeros((2, len(offsets)), np.int64)
    nowhere = np.empty(0, np.int64)
    _walk_members(dump.data, dump.shapes, offsets, counts, nowhere, nowhere)
    statics, fields = (_Members(starts_from_counts(row), np.empty(row.sum(), np.int64)) for row in counts)
    _walk_members(dump.data, dump.shapes, offsets, counts, statics.offsets, fields.offsets)
    return statics, fields


@kernel
def _walk_members(
    data: Bytes, shapes: Shapes, offsets: Longs, counts: Longs, statics: Longs, fields: Longs
) -> None:
    """Counts each class's statics and fields, and notes their offsets if given room."""
    static = field = 0
    for row in range(len(offsets)):
        offset = offsets[row] + shapes.head_size[SubTag.CLASS_DUMP.value]
        constants = read_u2(data, offset)
        offset += shapes.list_length_size
        for _ in range(constants):
            offset += shapes.constant_type_at
            offset += 1 + shapes.widths[data[offset]]
        counts[0, row] = read_u2(data, offset)
        offset += shapes.list_length_size
        for _ in range(counts[0, row]):
            if static < len(statics):
                statics[static] = offset
            static += 1
            offset += shapes.member_type_at
            offset += 1 + shapes.widths[data[offset]]
        counts[1, row] = read_u2(data, offset)
        offset += shapes.list_length_size
        for _ in range(counts[1, row]):
            if field < len(fields):
                fields[field] = offset
            field += 1
            offset += shapes.member_type_at + 1
