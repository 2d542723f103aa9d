"""The public interface for who holds the memory. These are methods of `Heap`."""

import numpy as np
import pandas as pd

from artdump.android import gaps
from artdump.android.heap import AndroidHeap
from artdump.core.arguments import one_of, whole_number
from artdump.core.cache import Cache, once
from artdump.core.frames import text_column
from artdump.core.result import Result
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.renaming import clear_frame
from artdump.heap.selection import classes_named, is_id, object_with_id
from artdump.retention import inspection
from artdump.retention.class_tables import GROUPINGS, histogram
from artdump.retention.levels import LEVEL_NAMES, Level
from artdump.retention.object_tables import Filter, objects_table, reachability_table
from artdump.retention.owners.tables import owners_table
from artdump.retention.path_tables import class_objects_table, cuts_table, find_cut, path_tables
from artdump.retention.view import Retention
from artdump_parsers.compute.columns import Bools
from artdump_parsers.errors import UsageError
from artdump_parsers.mapping import Mapping
from artdump_parsers.model.spaces import SPACE_NAMES, Space

_MOST_ELEMENTS_UNASKED = 1 << 24


def level_named(name: str, what: str = "retain") -> Level:
    return Level(one_of(what, name, LEVEL_NAMES))


class HeapBase:
    def __init__(self, flagged: FlaggedHeap, mapping: Mapping | None = None) -> None:
        self._flagged, self._model, self._mapping = flagged, flagged.heap, mapping

    @property
    def complete(self) -> bool:
        """False if part of the input was lost, or it lists no roots. Every result is then partial."""
        return gaps.is_whole(self._model.snapshot)

    @property
    def warnings(self) -> list[str]:
        """What was lost, then anything else that bears on how far to trust the results."""
        return list(map(str, self._android.notices))

    def _input_table(self) -> pd.DataFrame:
        return gaps.input_table(self._model)

    @once
    def _android(self) -> AndroidHeap:
        return AndroidHeap(self._flagged, Cache())

    def _classes_named(self, pattern: str) -> Bools:
        return classes_named(self._model, pattern)

    def _result(self, tables: dict[str, pd.DataFrame], *warnings: str) -> Result:
        return Result(tables, complete=self.complete, warnings=[*self.warnings, *warnings])


class RetentionMethods(HeapBase):
    def classes(
        self, *, retained: bool = False, by: str = "class", retain: str = "soft", like: str | None = None
    ) -> pd.DataFrame:
        """Each class with its flags, instances and their bytes, the largest first.

        Write `table["flags"]`: `table.flags` is an attribute that pandas keeps for itself.

        Args:
            retained: Add what the instances retain, counting none twice.
            by: "class", or "package" or "loader" for a row a group.
            retain, like: As for `objects()`.
        """
        one_of("by", by, GROUPINGS)
        level_named(retain)
        retention = self._retention(retain, like) if retained or like is not None else None
        return histogram(
            self._flagged, by, retention.view if retention and like else None, retention if retained else None
        )

    def objects(
        self,
        *,
        limit: int | None = None,
        class_name: str | None = None,
        space: str | None = None,
        reachability: str | None = None,
        retain: str = "soft",
        like: str | None = None,
    ) -> pd.DataFrame:
        """Objects with their immediate dominators and retained sizes, the largest first.

        Args:
            limit: At most this many; a table of millions of rows takes a while to make.
            class_name: A full or simple name, or a pattern with *. Subclasses are included.
            space: "app", "zygote" or "image".
            reachability: "strong", "soft", "finalizer", "weak", "phantom" or "unreachable".
            retain: The weakest of those that still holds an object.
            like: "ahat", for that tool's objects, edges and sizes.
        """
        wanted = Filter(
            classes=None if class_name is None else self._classes_named(class_name),
            space=None if space is None else Space(one_of("space", space, SPACE_NAMES)),
            level=None if reachability is None else level_named(reachability, "reachability"),
        )
        return objects_table(self._retention(retain, like), wanted, whole_number("limit", limit, least=0))

    def reachability(self, *, like: str | None = None) -> pd.DataFrame:
        """Objects, Java bytes and native bytes by how strongly they are held. They add up to the heap."""
        table = reachability_table(self._android.any_retention(self._is_like_ahat(like)))
        return table.assign(size_model=text_column([like or self._model.sizes.model] * len(table)))

    def owners(self, *, retain: str = "soft") -> pd.DataFrame:
        """The field paths that hold the heap, the largest first. Each held byte is in exactly one row."""
        return owners_table(self._android.owners(level_named(retain)))

    def path(self, what: str | int, *, all: bool = False, retain: str = "strong") -> Result:
        """Why objects are alive: tables `paths` and `steps`, and with `all`, `cuts`.

        For a class with no instances, `class_objects` has the id of the class itself.

        Args:
            what: An object's id, or a class as for `objects()`.
            all: Also find a smallest set of references that must all be cut to free them.
            retain: The weakest references that `all` has to cut.
        """
        weakest = level_named(retain)
        if is_id(what):
            targets = np.array([object_with_id(self._model, what)], np.int32)
        else:
            targets = np.flatnonzero(self._classes_named(str(what))[self._model.objects.classes]).astype(
                np.int32
            )
        writer = self._android.writer(Level.PHANTOM)
        tables = path_tables(writer, self._android.shortest_paths(Level.PHANTOM), targets)
        if not len(targets):
            tables["class_objects"] = class_objects_table(self._model, self._classes_named(str(what)))
        if not all:
            return self._result(tables)
        found = find_cut(writer, weakest, targets)
        tables["cuts"] = cuts_table(writer, found)
        return self._result(
            tables, *([] if found else ["no cut frees an object in an image, which never dies"])
        )

    def show(self, id: str | int, *, limit: int | None = None) -> Result:
        """One object: tables `object`, `fields`, `referrers` and `stack`. Strings' contents are included.

        Args:
            id: Such as "0x12c00000".
            limit: At most this many fields or elements, and as many referrers. An array of over
                16 million elements needs it.
        """
        index, android = object_with_id(self._model, id), self._android
        limit = whole_number("limit", limit, least=0)
        if limit is None and (length := self._model.objects.lengths[index]) > _MOST_ELEMENTS_UNASKED:
            raise UsageError(
                f"{id} has {length:,} elements, which may not fit in memory as text. Give --limit N."
            )
        writer = android.writer(Level.SOFT)
        frames = [
            clear_frame(each, self._mapping) for each in self._model.snapshot.contents.allocation_stack(index)
        ]
        hidden = "a heap graph has no primitive fields, array contents or text; an HPROF dump has them"
        return self._result(
            {
                "object": inspection.object_table(android.retention(Level.SOFT), android.values, index),
                "fields": inspection.fields_table(writer, android.values, index, limit),
                "referrers": inspection.referrers_table(writer, index, limit),
                "stack": inspection.stack_table(frames),
            },
            *([] if self._model.origin.has_values else [hidden]),
        )

    def instances(self, class_name: str, *, values: bool = False) -> pd.DataFrame:
        """A class's instances, garbage included, with a column for each field.

        Args:
            class_name: As for `objects()`.
            values: Give strings' contents rather than their ids.
        """
        wanted = self._classes_named(class_name)
        return inspection.instances_table(self._model, self._android.values, wanted, bool(values))

    def _retention(self, retain: str, like: str | None) -> Retention:
        return self._android.retention(level_named(retain), self._is_like_ahat(like))

    def _is_like_ahat(self, like: str | None) -> bool:
        return like is not None and one_of("like", like, ("ahat",)) == 0
