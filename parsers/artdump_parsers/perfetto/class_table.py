"""Turns a graph's types into classes.

A class is written as two types: its own, and `java.lang.Class<Name>`, whose one instance is its class object.
"""

from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import MISSING, NULL, Bools, Bytes, Indexes, Longs, concatenated_ranges
from artdump_parsers.model.classes import CLASS, OBJECT, element_types_of
from artdump_parsers.model.made_up_names import name_by_number
from artdump_parsers.model.value_types import PRIMITIVE_CLASS_NAMES
from artdump_parsers.perfetto.messages import Lists, Messages
from artdump_parsers.perfetto.numbering import Numbering
from artdump_parsers.perfetto.schema import CLASS_OBJECT_PREFIX, CLASS_OBJECT_SUFFIX, HeapGraphType

_TOPMOST = PRIMITIVE_CLASS_NAMES | {OBJECT}


@dataclass(frozen=True)
class ClassTable:
    """In the order of `Classes`."""

    names: list[str]
    is_unnamed: Bools
    """Whether objects use the type, but the graph does not define it."""
    objects: Indexes
    element_types: Bytes
    class_of: Indexes
    """For each object."""
    class_class: int
    _types: Messages
    _type_rows: Longs
    """Each class's own type; negative if the graph lacks it."""
    _class_of_type: Indexes
    _numbering: Numbering

    def stated(self, field: HeapGraphType) -> Longs:
        """0 where the graph does not say."""
        column: Longs = np.append(self._types.number(field), 0)[self._type_rows]
        return column

    def stated_fields(self) -> Lists:
        starts, ids = self._types.lists(HeapGraphType.REFERENCE_FIELD_ID)
        counts = np.append(np.diff(starts), 0)[self._type_rows]
        return Lists(
            np.append(0, np.cumsum(counts)), ids[concatenated_ranges(starts[self._type_rows], counts)]
        )

    def stated_superclasses(self) -> Indexes:
        rows = self._numbering.rows(self.stated(HeapGraphType.SUPERCLASS_ID))
        return np.append(self._class_of_type, np.int32(MISSING))[np.maximum(rows, -1)]

    @property
    def is_topmost(self) -> Bools:
        return np.array([name in _TOPMOST for name in self.names], np.bool_)


def read_class_table(types: Messages, type_ids: Longs, is_aligned: bool) -> ClassTable:
    """`type_ids` has each object's, in order of address."""
    numbering = Numbering(types.number(HeapGraphType.ID))
    type_of = numbering.rows(type_ids)
    type_names = types.texts(HeapGraphType.CLASS_NAME)
    # A graph that no runtime can have written is taken as it is: its instances hold no class object alive.
    is_hand_written = not is_aligned and CLASS not in type_names
    names, own_types, class_of_type, is_class_type = _pair(type_names, stand_apart=is_hand_written)
    if CLASS not in names and is_class_type.any():
        names.append(CLASS)
    class_class = names.index(CLASS) if CLASS in names else NULL

    strays = np.flatnonzero(type_of < 0)
    undefined, which = np.unique(type_ids[strays], return_inverse=True)
    first_undefined = len(names)
    names += [name_by_number("type", each) for each in undefined.tolist()]
    own_types += [NULL] * (len(names) - len(own_types))

    # Two more entries, for the negative rows of the strays.
    class_objects = np.flatnonzero(np.append(is_class_type, [False, False])[type_of])[::-1]
    objects = np.full(len(names), NULL, np.int32)
    objects[class_of_type[type_of[class_objects]]] = class_objects
    order = np.argsort(objects.view(np.uint32), kind="stable")
    new_rows = np.argsort(order).astype(np.int32)

    class_of = np.append(
        new_rows[np.where(is_class_type, class_class, class_of_type)], np.zeros(2, np.int32)
    )[type_of]
    class_of[strays] = new_rows[first_undefined + which]
    names = [names[row] for row in order.tolist()]
    return ClassTable(
        names=names,
        is_unnamed=order >= first_undefined,
        objects=objects[order],
        # Never from the stated kind, which is unknown for every array from Android 15 QPR2.
        element_types=element_types_of(names),
        class_of=class_of,
        class_class=int(new_rows[class_class]) if class_class >= 0 else NULL,
        _types=types,
        _type_rows=np.array(own_types, np.int64)[order],
        _class_of_type=new_rows[class_of_type],
        _numbering=numbering,
    )


def _pair(type_names: list[str], stand_apart: bool) -> tuple[list[str], list[int], Longs, Bools]:
    """Each class's name and own type; each type's class, and whether it is that of the class object."""
    is_class_type = [
        name.startswith(CLASS_OBJECT_PREFIX) and name.endswith(CLASS_OBJECT_SUFFIX) for name in type_names
    ]
    own_types = [row for row, is_for_class in enumerate(is_class_type) if not is_for_class]
    names = [type_names[row] for row in own_types]
    class_of_type = (np.cumsum(~np.array(is_class_type, np.bool_)) - 1).tolist()
    by_name = {} if stand_apart else {name: row for row, name in enumerate(names)}
    for row in np.flatnonzero(is_class_type).tolist():
        name = type_names[row][len(CLASS_OBJECT_PREFIX) : -len(CLASS_OBJECT_SUFFIX)]
        # Names repeat across loaders, so the type just ahead comes first.
        if stand_apart or not row or type_names[row - 1] != name or is_class_type[row - 1]:
            class_of_type[row] = by_name.setdefault(name, len(names))
            names += [name] * (class_of_type[row] == len(names))
    return names, own_types, np.array(class_of_type, np.int64), np.array(is_class_type, np.bool_)
