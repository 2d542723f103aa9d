"""One dump's records as columns, in the order in which they were written, with their coding undone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.columns import Bools, Bytes, Longs, row_of_each_item, starts_from_counts
from artdump_parsers.model.spaces import Space
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.perfetto.messages import Lists, Messages, Spans, decode
from artdump_parsers.perfetto.outline import Dump, Outline
from artdump_parsers.perfetto.schema import HeapGraph, HeapGraphRoot, HeapGraphType, HeapType, InternedString
from artdump_parsers.perfetto.schema import HeapGraphObject as Object

_SPACES = np.array([Space.APP, Space.APP, Space.ZYGOTE, Space.IMAGE], np.uint8)


class StatedValue(NamedTuple):
    class_name: str
    name: str
    type: ValueType


REGISTRY_SIZE = Object.NATIVE_ALLOCATION_REGISTRY_SIZE_FIELD
STATED_VALUES = {
    REGISTRY_SIZE: StatedValue("libcore.util.NativeAllocationRegistry", "size", ValueType.LONG),
    Object.BITMAP_WIDTH_FIELD: StatedValue("android.graphics.Bitmap", "mWidth", ValueType.INT),
    Object.BITMAP_HEIGHT_FIELD: StatedValue("android.graphics.Bitmap", "mHeight", ValueType.INT),
}
"""The only primitive fields that a graph may have."""


class ObjectRecords(NamedTuple):
    ids: Longs
    """0 where it cannot be known."""
    type_ids: Longs
    sizes: Longs
    """0 stands for the type's size."""
    spaces: Bytes | None
    field_ids: Lists
    targets: Lists
    target_bases: Longs
    natively_held: Lists
    values: dict[Object, Longs]
    """Those of STATED_VALUES that any object has."""


@dataclass(frozen=True)
class Records:
    objects: ObjectRecords
    types: Messages
    roots: Messages
    field_names: Messages
    location_names: Messages
    faults: int
    """Malformed records, of which only the beginning was read."""


def read_records(outline: Outline, dump: Dump) -> Records:
    tables = [HeapGraph.OBJECTS, HeapGraph.TYPES, HeapGraph.ROOTS]
    graphs = decode(
        outline.graphs.take(np.array(dump.packets)),
        parts=[*tables, HeapGraph.FIELD_NAMES, HeapGraph.LOCATION_NAMES],
    )
    limits.check_objects(outline.path, int(graphs.part_counts(HeapGraph.OBJECTS).sum()))
    lists = [Object.REFERENCE_FIELD_ID, Object.REFERENCE_OBJECT_ID, Object.RUNTIME_INTERNAL_OBJECT_ID]
    objects = decode(
        graphs.parts(HeapGraph.OBJECTS), numbers=[each for each in Object if each not in lists], lists=lists
    )
    of_type = HeapGraphType
    types = decode(
        graphs.parts(HeapGraph.TYPES),
        numbers=[each for each in of_type if each not in (of_type.CLASS_NAME, of_type.REFERENCE_FIELD_ID)],
        lists=[of_type.REFERENCE_FIELD_ID],
        parts=[of_type.CLASS_NAME],
    )
    roots = decode(
        graphs.parts(HeapGraph.ROOTS), numbers=[HeapGraphRoot.ROOT_TYPE], lists=[HeapGraphRoot.OBJECT_IDS]
    )
    fields, locations = (
        _interned(graphs.parts(each)) for each in (HeapGraph.FIELD_NAMES, HeapGraph.LOCATION_NAMES)
    )
    longest = max(types.longest(of_type.CLASS_NAME), fields.longest(InternedString.STR))
    limits.check_name_length(outline.path, longest)
    gaps = starts_from_counts(graphs.part_counts(HeapGraph.OBJECTS))[:-1][dump.follows_gap]
    faults = sum(each.faults for each in (objects, types, roots, fields, locations))
    return Records(_object_records(objects, gaps), types, roots, fields, locations, faults)


def root_columns(roots: Messages) -> tuple[Longs, Longs]:
    """The id and the type of each root."""
    starts, ids = roots.lists(HeapGraphRoot.OBJECT_IDS)
    return ids, roots.number(HeapGraphRoot.ROOT_TYPE)[row_of_each_item(starts)]


def _interned(spans: Spans) -> Messages:
    return decode(spans, numbers=[InternedString.IID], parts=[InternedString.STR])


def _object_records(objects: Messages, gaps: Longs) -> ObjectRecords:
    return ObjectRecords(
        ids=_ids(objects.number(Object.ID), objects.number(Object.ID_DELTA), gaps[gaps < len(objects)]),
        type_ids=objects.number(Object.TYPE_ID),
        sizes=objects.number(Object.SELF_SIZE),
        spaces=_spaces(objects.number(Object.HEAP_TYPE_DELTA)),
        field_ids=objects.lists(Object.REFERENCE_FIELD_ID),
        targets=objects.lists(Object.REFERENCE_OBJECT_ID),
        target_bases=objects.number(Object.REFERENCE_FIELD_ID_BASE),
        natively_held=objects.lists(Object.RUNTIME_INTERNAL_OBJECT_ID),
        values={each: objects.number(each) for each in STATED_VALUES if objects.number(each).any()},
    )


def _runs(begins_run: Bools) -> tuple[Longs, Longs]:
    """The first row and the length of each."""
    begins_run[:1] = True
    firsts = np.flatnonzero(begins_run)
    return firsts, np.diff(firsts, append=len(begins_run))


def _ids(absolute: Longs, deltas: Longs, gaps: Longs) -> Longs:
    """After lost packets, a delta counts from an object that is gone, until an id is next written whole."""
    begins_run = absolute != 0
    begins_run[gaps] = True
    firsts, lengths = _runs(begins_run)
    ids = np.cumsum(deltas)
    ids += np.repeat(np.where(absolute[firsts] != 0, absolute[firsts] - ids[firsts], 0), lengths)
    if len(gaps):
        ids[np.repeat((absolute[firsts] == 0) & np.isin(firsts, gaps), lengths)] = 0
    return ids


def _spaces(changes: Longs) -> Bytes | None:
    if not changes.any():
        return None
    firsts, lengths = _runs(changes != HeapType.UNKNOWN)
    heap_types = np.where(np.isin(changes[firsts], list(HeapType)), changes[firsts], HeapType.UNKNOWN)
    return np.repeat(_SPACES[heap_types], lengths)
