"""Turns field records into the snapshot's tables of fields, named and typed as well as can be."""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import Bytes, Longs
from artdump_parsers.image.field_arrays import FieldRecords
from artdump_parsers.model.classes import (
    CLASS,
    CLASS_POINTER,
    DEX_CACHE,
    MONITOR,
    OBJECT,
    REFERENCE,
    STRING,
    Fields,
    Role,
)
from artdump_parsers.model.names import Names
from artdump_parsers.vm.releases import Release

_MIRRORS = {
    OBJECT: "mirror::Object",
    CLASS: "mirror::Class",
    STRING: "mirror::String",
    REFERENCE: "mirror::Reference",
    DEX_CACHE: "mirror::DexCache",
}
_IRREGULAR_NAMES = {
    "klass_": CLASS_POINTER,
    "monitor_": MONITOR,
    "hash_code_": "hash",
    "iftable_": "ifTable",
    "ifields_": "iFields",
    "sfields_": "sFields",
    "dex_class_def_idx_": "dexClassDefIndex",
    "dex_type_idx_": "dexTypeIndex",
}


class DeclaredFields(NamedTuple):
    """What a dex file says of some of the records."""

    rows: Longs
    names: list[str]
    types: Bytes


def java_name(member: str) -> str:
    """Of the field that a member of one of the runtime's C++ types mirrors."""
    first, *others = member.split("_")
    return _IRREGULAR_NAMES.get(member) or first + "".join(word.capitalize() for word in others)


def mirrored_names(records: FieldRecords, release: Release, core: dict[int, str]) -> dict[int, str]:
    """By row of the instance fields: those that the runtime's own types name."""
    names = {}
    for owner, class_name in core.items():
        if type_name := _MIRRORS.get(class_name):
            members = (member.name for member in release.members(type_name) if member.name)
            at_offset = {release.offsetof(type_name, member): member for member in members}
            for row in range(records.starts[owner], records.starts[owner + 1]):
                if member := at_offset.get(int(records.offsets[row])):
                    names[row] = java_name(member)
    return names


def describe_fields(
    records: FieldRecords, release: Release, mirrored: dict[int, str], declared: list[DeclaredFields]
) -> Fields:
    offsets = np.unique(records.offsets)
    name_rows = np.searchsorted(offsets, records.offsets).astype(np.int32)
    row_of_name = {f"field@{offset}": row for row, offset in enumerate(offsets.tolist())}

    def rows_of(names: list[str]) -> list[int]:
        return [row_of_name.setdefault(name, len(row_of_name)) for name in names]

    types = records.inferred_types
    name_rows[list(mirrored)] = rows_of(list(mirrored.values()))
    for each in declared:
        name_rows[each.rows], types[each.rows] = rows_of(each.names), each.types
    is_header = records.offsets < release.sizeof("mirror::Object")
    roles = np.where(is_header, np.uint8(Role.HEADER), np.uint8(Role.DECLARED))
    names = Names.of(list(row_of_name))
    return Fields(records.starts, names, name_rows, types, roles, records.is_reference & ~is_header)
