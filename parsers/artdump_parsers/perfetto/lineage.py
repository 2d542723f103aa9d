"""Each class's superclass, loader and reference fields.

Android 11 states none of them, so there they are recovered from class objects and instances.
"""

from typing import NamedTuple

import numpy as np

from artdump_parsers.compute.columns import MISSING, NULL, Bools, Indexes, Longs, starts_from_counts
from artdump_parsers.model.hierarchy import in_cycles
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.messages import Lists
from artdump_parsers.perfetto.schema import HeapGraphType

CLASS_FIELDS = (
    "classLoader",
    "componentType",
    "dexCache",
    "extData",
    "ifTable",
    "name",
    "superClass",
    "vtable",
)
"""The reference fields of java.lang.Class in every release that writes graphs."""


class Lineage(NamedTuple):
    superclasses: Indexes
    loaders: Indexes
    field_ids: Lists
    """The names of each class's own reference fields."""
    hides_fields: Bools


def read_lineage(graph: Graph) -> Lineage:
    table = graph.table
    if graph.has_rich_types:
        return Lineage(
            _checked(graph, table.stated_superclasses()),
            graph.find(table.stated(HeapGraphType.CLASSLOADER_ID)),
            table.stated_fields(),
            np.zeros(len(table.names), np.bool_),
        )
    class_of_object = {each: row for row, each in enumerate(table.objects.tolist()) if each >= 0}
    above = [class_of_object.get(each, MISSING) for each in graph.class_field("superClass").tolist()]
    superclasses = _checked(graph, np.array(above, np.int32))
    return Lineage(superclasses, graph.class_field("classLoader"), *_fields_in_use(graph, superclasses))


def _checked(graph: Graph, superclasses: Indexes) -> Indexes:
    superclasses[graph.table.is_topmost] = NULL
    superclasses[in_cycles(superclasses)] = MISSING
    return superclasses


def _fields_in_use(graph: Graph, superclasses: Indexes) -> tuple[Lists, Bools]:
    """An instance names all its fields with their declaring classes. Those of other classes stay hidden."""
    table, names = graph.table, graph.names
    above = superclasses.tolist()
    is_known: Bools = table.is_topmost | (table.element_types != 0)
    own: list[dict[int, None]] = [{} for _ in above]
    if table.class_class >= 0:
        ids: Longs = np.concatenate([graph.own_ids_of_class(name) for name in CLASS_FIELDS])
        own[table.class_class], is_known[table.class_class] = dict.fromkeys(ids.tolist()), True

    used = np.flatnonzero((graph.first_instances >= 0) & ~is_known)
    starts, ids = graph.field_ids(graph.first_instances[used])
    named = list(zip(ids.tolist(), names.rows(ids).tolist(), strict=True))
    for cls, start, end in zip(used.tolist(), starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        # Ancestors that are already known have their fields.
        unknown, ancestor = {}, cls
        while ancestor >= 0 and not is_known[ancestor]:
            unknown[table.names[ancestor]], is_known[ancestor] = ancestor, True
            ancestor = above[ancestor]
        for field_id, row in named[start:end]:
            declarer = unknown.get(names.declarers[row]) if row >= 0 else None
            if declarer is not None:
                own[declarer][field_id] = None
            elif ancestor == MISSING and field_id != names.class_pointer:
                own[cls][field_id] = None
    counts = np.array([len(each) for each in own], np.int64)
    return Lists(starts_from_counts(counts), np.array([i for each in own for i in each], np.int64)), ~is_known
