"""Lists each class's fields and statics, by name. A graph shows only those that hold references."""

from dataclasses import replace

import numpy as np

from artdump_parsers.compute.columns import Longs, starts_from_counts, sum_rows
from artdump_parsers.model.classes import CLASS, REFERENCE, Fields, Role
from artdump_parsers.model.names import Names
from artdump_parsers.model.value_types import ValueType
from artdump_parsers.perfetto.graph import Graph
from artdump_parsers.perfetto.lineage import CLASS_FIELDS
from artdump_parsers.perfetto.messages import Lists
from artdump_parsers.perfetto.records import STATED_VALUES

# The names come last in a dump, so a cut loses them all. These decide what is reachable.
_WELL_KNOWN = {CLASS: CLASS_FIELDS, REFERENCE: ("pendingNext", "queue", "queueNext", "referent")}
_UNNAMED = "?"
_ADDED_NAMES = [
    _UNNAMED,
    *(each.name for each in STATED_VALUES.values()),
    *(name for names in _WELL_KNOWN.values() for name in names),
]


class Declarations:
    def __init__(self, graph: Graph, renamed: dict[str, dict[str, str]]) -> None:
        self._graph = graph
        self._first_added = len(graph.names.bare)
        bare, self._first_classes = _clear_names(graph, renamed)
        self._names = Names.joined(bare, Names.of(_ADDED_NAMES))

    def fields(self, own: Lists) -> Fields:
        starts, rows = own.starts, self._rows(own.values)
        names = self._graph.table.names
        for name, known in _WELL_KNOWN.items():
            if name in names and len(of_class := rows[_span(starts, names.index(name))]) == len(known):
                is_unnamed = of_class == self._added(_UNNAMED)
                of_class[is_unnamed] = np.array([self._added(each) for each in known])[is_unnamed]
        types = np.full(len(rows), ValueType.OBJECT, np.uint8)
        for stated in (STATED_VALUES[each] for each in self._graph.records.values):
            has_it = np.array([name == stated.class_name for name in names], np.bool_)
            ends = starts[1:][has_it]
            rows, types = np.insert(rows, ends, self._added(stated.name)), np.insert(types, ends, stated.type)
            starts = starts + starts_from_counts(has_it)
        return self._table(starts, rows, types)

    def statics(self, own: Lists) -> Fields:
        """Whatever a class object refers to, beyond the fields of java.lang.Class."""
        graph = self._graph
        starts, ids = graph.class_object_fields
        head = own.values[_span(own.starts, graph.table.class_class)]
        is_static = ~np.isin(ids, [*head.tolist(), graph.names.class_pointer])
        counts = np.zeros(len(graph.table.names), np.int64)
        counts[: len(starts) - 1] = sum_rows(starts, is_static)
        rows = self._rows(ids[is_static])
        moved = np.flatnonzero(np.isin(rows, list(self._first_classes))).tolist()
        table = self._table(starts_from_counts(counts), rows, np.full(len(rows), ValueType.OBJECT, np.uint8))
        return replace(table, first_classes={row: self._first_classes[rows[row]] for row in moved})

    def _rows(self, ids: Longs) -> np.ndarray:
        rows = self._graph.names.rows(ids)
        return np.where(rows >= 0, rows, self._added(_UNNAMED)).astype(np.int32)

    def _added(self, name: str) -> int:
        return self._first_added + _ADDED_NAMES.index(name)

    def _table(self, starts: Longs, rows: np.ndarray, types: np.ndarray) -> Fields:
        roles = np.full(len(rows), Role.DECLARED, np.uint8)
        return Fields(starts, self._names, rows, types, roles, is_slot=types == ValueType.OBJECT)


def _span(starts: Longs, row: int) -> slice:
    return slice(starts[row], starts[row + 1]) if row >= 0 else slice(0)


def _clear_names(graph: Graph, renamed: dict[str, dict[str, str]]) -> tuple[Names, dict[int, str]]:
    """The bare names, and by name's row the first class of each that was moved."""
    if not renamed:
        return graph.names.bare, {}
    pairs = zip(graph.names.declarers, graph.names.bare.to_list(), strict=True)
    parts = [(renamed.get(declarer, {}).get(name) or name).rpartition(".") for declarer, name in pairs]
    return Names.of([each[2] for each in parts]), {row: each[0] for row, each in enumerate(parts) if each[0]}
