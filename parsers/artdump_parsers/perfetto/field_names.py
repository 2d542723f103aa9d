"""A graph's field names, which read `<type> <declaring class>.<field>`."""

from functools import cached_property

import numpy as np

from artdump_parsers.compute.columns import Bytes, Indexes, Longs
from artdump_parsers.compute.kernels import kernel
from artdump_parsers.model.classes import CLASS_POINTER
from artdump_parsers.model.names import Names
from artdump_parsers.perfetto.messages import Messages
from artdump_parsers.perfetto.numbering import Numbering
from artdump_parsers.perfetto.schema import InternedString

_DOT = ord(".")


class FieldNames:
    def __init__(self, interned: Messages) -> None:
        data, starts, ends = spans = interned.first_parts(InternedString.STR)
        self.ids = interned.number(InternedString.IID)
        self._whole = spans.as_names()
        self._numbering = Numbering(self.ids)
        bare_starts = np.empty_like(starts)
        _find_last_parts(data, starts, ends, bare_starts)
        self.bare = Names(data, bare_starts, ends - bare_starts)

    def rows(self, ids: Longs) -> Indexes:
        return self._numbering.rows(ids)

    def ids_named(self, name: str) -> Longs:
        return self.ids[self.bare.equal_to(name)]

    @cached_property
    def declarers(self) -> list[str]:
        return [whole.rpartition(" ")[2].rpartition(".")[0] for whole in self._whole.to_list()]

    @cached_property
    def class_pointer(self) -> int:
        """Its id, which only Android 11 writes; else one that no name has."""
        return int(next(iter(self.ids_named(CLASS_POINTER)), -1))


@kernel
def _find_last_parts(data: Bytes, starts: Longs, ends: Longs, found: Longs) -> None:
    for row in range(len(starts)):
        position = ends[row]
        while position > starts[row] and data[position - 1] != _DOT:
            position -= 1
        found[row] = position
