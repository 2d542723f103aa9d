"""Gives each object record its class and length.

Afterwards a record's class tells how to read it: one that its stated class cannot describe gets a
placeholder class, so no later kernel reads past a record.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from artdump_parsers.compute.blocks import for_each_block
from artdump_parsers.compute.columns import (
    MISSING,
    NULL,
    UNKNOWN,
    Bools,
    Bytes,
    Counts,
    Ids,
    Indexes,
    Integers,
    Longs,
)
from artdump_parsers.compute.kernels import helper, kernel
from artdump_parsers.hprof.instance_data import InstanceData
from artdump_parsers.hprof.numbers import read_each, read_id, read_u4
from artdump_parsers.hprof.records import SubTag
from artdump_parsers.hprof.shapes import Dump, Shapes
from artdump_parsers.hprof.strings import Strings
from artdump_parsers.model.classes import CLASS, NOT_AN_ARRAY, Classes, ClassNames, Fields, StoredFacts
from artdump_parsers.model.id_index import IdIndex, find
from artdump_parsers.model.made_up_names import name_by_address
from artdump_parsers.model.value_types import PRIMITIVE_WIDTHS, ValueType

_HASH_BITS = 18
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Described(NamedTuple):
    classes: Classes
    """With placeholders added."""
    class_of: Indexes
    lengths: Counts
    unreadable: int
    """Instances whose fields, and so whose references, are lost."""


class _Known(NamedTuple):
    by_id: IdIndex
    by_hash: Indexes
    """A guess, which spares most records the search."""
    element_types: Bytes
    data_sizes: Longs
    by_element_type: Indexes
    class_class: int


def describe_objects(
    data: InstanceData, strings: Strings, classes: Classes, class_index: IdIndex, offsets: Integers
) -> Described:
    dump = data.dump
    by_element_type = np.full(256, MISSING, np.int32)
    for element_type in PRIMITIVE_WIDTHS:
        by_element_type[element_type] = _first(classes, f"{element_type.java_name}[]")
    by_hash = np.zeros(1 << _HASH_BITS, np.int32)
    by_hash[_hash(class_index.ids)] = np.arange(len(class_index.ids))
    known = _Known(
        class_index, by_hash, classes.element_types, data.sizes, by_element_type, _first(classes, CLASS)
    )
    class_of, lengths = np.empty(len(offsets), np.int32), np.empty(len(offsets), np.uint32)
    for_each_block(
        "Indexing",
        len(offsets),
        lambda first, end: _describe(
            dump.data, dump.shapes, known, offsets[first:end], class_of[first:end], lengths[first:end]
        ),
    )

    table = _Placeholders(classes, class_index, class_of)
    strays = np.flatnonzero(class_of < 0)
    tags = dump.data[offsets[strays]]
    for tag in np.unique(tags).tolist():
        rows = strays[tags == tag]
        class_of[rows] = _stand_ins(dump, strings, table, SubTag(tag), offsets[rows])
    return Described(table.finish(), class_of, lengths, int((tags == SubTag.INSTANCE_DUMP).sum()))


def _first(classes: Classes, name: str) -> int:
    return classes.names.index(name) if name in classes.names else MISSING


class _Placeholders:
    def __init__(self, classes: Classes, by_id: IdIndex, class_of: Indexes) -> None:
        self.classes, self.by_id, self._class_of = classes, by_id, class_of
        self._rows: dict[tuple[int, str, int, bool], int] = {}

    @cached_property
    def has_objects(self) -> Bools:
        return np.bincount(self._class_of[self._class_of >= 0], minlength=len(self.classes)) > 0

    def row(self, class_id: int, name: str, element_type: int, is_unnamed: bool = False) -> int:
        key = class_id, name, element_type, is_unnamed
        return self._rows.setdefault(key, len(self.classes) + len(self._rows))

    def finish(self) -> Classes:
        classes, added = self.classes, len(self._rows)
        ids, names, element_types, is_unnamed = zip(*self._rows, strict=True) if added else ((), (), (), ())

        def padded(column: np.ndarray, value: int) -> np.ndarray:
            return np.pad(column, (0, added), constant_values=value)

        def without_more(fields: Fields) -> Fields:
            return replace(fields, starts=padded(fields.starts, fields.starts[-1]))

        return replace(
            classes,
            ids=np.append(classes.ids, np.array(ids, np.uint64)),
            names=ClassNames([*_all_named(classes), *names]),
            is_unnamed=np.append(classes.is_unnamed, np.array(is_unnamed, np.bool_)),
            objects=padded(classes.objects, NULL),
            superclasses=padded(classes.superclasses, MISSING),
            loaders=padded(classes.loaders, NULL),
            element_types=np.append(classes.element_types, np.array(element_types, np.uint8)),
            instance_sizes=padded(classes.instance_sizes, UNKNOWN),
            fields=without_more(classes.fields),
            statics=without_more(classes.statics),
            stored=StoredFacts(*(padded(column, UNKNOWN) for column in vars(classes.stored).values())),
        )


def _all_named(classes: Classes) -> list[str]:
    return [
        name or name_by_address(classes.ids[row]) + ("[]" if classes.element_types[row] else "")
        for row, name in enumerate(classes.names)
    ]


def _stand_ins(dump: Dump, strings: Strings, table: _Placeholders, tag: SubTag, offsets: Integers) -> Indexes:
    """A class for each of these records, which have one tag and no class that fits."""
    if tag is SubTag.CLASS_DUMP:
        return np.full(len(offsets), table.row(0, CLASS, NOT_AN_ARRAY), np.int32)
    if dump.shapes.type_at[tag]:
        types, which = np.unique(dump.data[offsets + dump.shapes.type_at[tag]], return_inverse=True)
        rows = [table.row(0, f"{ValueType(each).java_name}[]", each) for each in types.tolist()]
        return np.array(rows, np.int32)[which]

    stated: Ids = read_each(dump.data, offsets + dump.shapes.class_at[tag], dump.shapes.id_size)
    class_ids, which = np.unique(stated, return_inverse=True)
    names = strings.class_names(class_ids)
    rows = []
    for class_id, name, dumped in zip(
        class_ids.tolist(), names, table.by_id.find_all(class_ids), strict=True
    ):
        own_id = class_id if dumped < 0 else 0
        shown = name or name_by_address(class_id)
        if tag is SubTag.INSTANCE_DUMP:
            shown += "" if dumped < 0 else " (unreadable)"
            rows.append(table.row(own_id, shown, NOT_AN_ARRAY, is_unnamed=not name))
        elif dumped >= 0 and not name and not table.has_objects[dumped]:
            # Only its arrays show that a class without a name is an array class.
            table.classes.element_types[dumped] = ValueType.OBJECT
            rows.append(dumped)
        else:
            shown += "" if dumped < 0 and shown.endswith("[]") else "[]"
            rows.append(table.row(own_id, shown, ValueType.OBJECT, is_unnamed=not name))
    return np.array(rows, np.int32)[which]


@helper
def _hash(ids: Any) -> Any:
    return ids * _GOLDEN_RATIO >> np.uint64(64 - _HASH_BITS)


@kernel
def _describe(
    data: Bytes, shapes: Shapes, known: _Known, offsets: Integers, class_of: Indexes, lengths: Counts
) -> None:
    for row in range(len(offsets)):
        offset = offsets[row]
        tag = data[offset]
        found, length = known.class_class, 0
        if tag != SubTag.CLASS_DUMP.value:
            length = read_u4(data, offset + shapes.count_at[tag])
            if shapes.type_at[tag]:
                found = known.by_element_type[data[offset + shapes.type_at[tag]]]
            else:
                class_id = read_id(data, offset + shapes.class_at[tag], shapes.id_size)
                found = known.by_hash[_hash(class_id)]
                if known.by_id.ids[found] != class_id:
                    found = find(known.by_id, class_id)
        if tag == SubTag.INSTANCE_DUMP.value:
            if found >= 0 and (known.element_types[found] or length < known.data_sizes[found]):
                found = MISSING
            length = 0
        elif tag == SubTag.OBJECT_ARRAY_DUMP.value and found >= 0:
            found = found if known.element_types[found] == ValueType.OBJECT.value else MISSING
        class_of[row] = found
        lengths[row] = length
