"""The names in an HPROF file: its STRING records, and the LOAD_CLASS records that name classes."""

import numpy as np

from artdump_parsers import limits
from artdump_parsers.compute.columns import Ids, Indexes, Longs
from artdump_parsers.hprof.outline import Outline
from artdump_parsers.hprof.records import Tag, records_for
from artdump_parsers.hprof.shapes import HEADER_SIZE, Dump
from artdump_parsers.model.descriptors import class_name
from artdump_parsers.model.id_index import index_ids, sort_ids
from artdump_parsers.model.names import Names


class Strings:
    def __init__(self, dump: Dump, outline: Outline, snapshot_end: int, path: str = "") -> None:
        self._dump, self._outline, self._snapshot_end, self._path = dump, outline, snapshot_end, path
        id_size = dump.shapes.id_size
        rows = outline.rows(Tag.STRING, id_size)
        ids = dump.member(Tag.STRING, "id", outline.offsets[rows])
        order = sort_ids(ids)
        self._index = index_ids(ids[order])
        starts = outline.offsets[rows[order]] + HEADER_SIZE + id_size
        # The extra last row is the empty text, which an undefined id gets.
        self._texts = Names(dump.data, np.append(starts, 0), np.append(outline.ends[rows[order]] - starts, 0))

    def texts(self, string_ids: Ids) -> Names:
        return self._texts.take(self._rows(string_ids))

    def shared_texts(self, string_ids: Ids) -> tuple[Names, Indexes]:
        """The distinct texts, and each id's row among them."""
        rows = self._rows(string_ids)
        is_used = np.zeros(len(self._texts), np.bool_)
        is_used[rows] = True
        distinct = self._texts.take(np.flatnonzero(is_used))
        limits.check_name_length(self._path, int(distinct.lengths.max(initial=0)))
        return distinct, (np.cumsum(is_used, dtype=np.int32) - 1)[rows]

    def class_names(self, class_ids: Ids) -> list[str]:
        """Empty where a class has no name."""
        offsets = self.class_loads()
        loaded_ids = self._dump.member(Tag.LOAD_CLASS, "id", offsets)
        order = sort_ids(loaded_ids)
        name_ids = np.append(self._dump.member(Tag.LOAD_CLASS, "name", offsets[order]), np.uint64(0))
        found = np.maximum(index_ids(loaded_ids[order]).find_all(class_ids), -1)
        # Decoded once each, so that many classes with one long name do not multiply it.
        texts, rows = self.shared_texts(name_ids[found])
        names = np.array([class_name(name) for name in texts.to_list()], object)
        return list(names[rows].tolist())

    def class_loads(self) -> Longs:
        """The best first: snapshots reuse ids, so the last record ahead of this one's end wins."""
        size = records_for(self._dump.shapes.id_size).bodies[Tag.LOAD_CLASS].sizeof()
        offsets = self.offsets_of(Tag.LOAD_CLASS, size)
        is_ahead = offsets < self._snapshot_end
        return np.concatenate([offsets[is_ahead][::-1], offsets[~is_ahead]])

    def offsets_of(self, tag: Tag, shortest_body: int) -> Longs:
        return self._outline.offsets[self._outline.rows(tag, shortest_body)]

    def _rows(self, string_ids: Ids) -> Indexes:
        rows = self._index.find_all(string_ids)
        if len(self._index.ids) and self._index.ids[0] == 0:
            rows[string_ids == 0] = 0
        return np.where(rows >= 0, rows, len(self._texts) - 1)
