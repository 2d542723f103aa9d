"""The public interface: the heap that `load()` returns, and `layout()`."""

from collections.abc import Callable, Iterable
from functools import cache

import pandas as pd

from artdump.android.leaks.tables import count_table
from artdump.android_api import AndroidMethods
from artdump.collector import tables as collector_tables
from artdump.collector.choices import Extent, extent_named
from artdump.collector.collection import collect, default_extent
from artdump.collector.replay import plan_experiment, replay
from artdump.collector.scanning.files import ScannerSource
from artdump.core.result import Result
from artdump.flags import tables as flag_tables
from artdump.flags import type_tables, what_if_tables
from artdump.tables_api import TableMethods, Tables
from artdump_parsers.compute.blocks import side_by_side

__all__ = ["Heap", "Result", "Tables", "layout"]


def layout(
    type: str | None = None, *, android: type_tables.ReleaseNames = None, pointer_size: int | None = None
) -> Result:
    """The size and members of one of ART's C++ types, or of all: tables `releases`, `types` and `fields`.

    Args:
        type: Such as "mirror::Class" or "class".
        android: A release, such as 14 (the default) or "16-qpr2", or a list of two to compare.
        pointer_size: 4 or 8 (the default).

    Raises:
        UsageError: An argument's value cannot be used.
    """
    return Result(type_tables.release_tables(type, android, pointer_size))


class Heap(TableMethods, AndroidMethods):
    """One heap at one moment; `load()` makes it. Each method returns fresh DataFrames."""

    def __repr__(self) -> str:
        partial = "" if self.complete else ", partial"
        return f"<Heap {self._model.origin.path!r}: {len(self._model.objects):,} objects{partial}>"

    def _repr_html_(self) -> str:
        return self._result(
            {"summary": self.summary(), "spaces": self.spaces(), "flags": self.flags()}
        )._repr_html_()

    def analyze(self, *, collection: str | None = None, clear_soft: bool = False) -> Result:
        """All the tables of `artdump analyze`. The arguments are those of `loads()`."""
        extent = self._extent(collection)
        replayed, tables = side_by_side(
            lambda: collect(self._flagged, extent, bool(clear_soft)), self._tables_without_marking
        )
        tables["loads"] = collector_tables.loads_table(self._flagged, replayed)
        tables["collection"] = collector_tables.collection_table(self._flagged, replayed, tables["loads"])
        return self._result({name: tables[name] for name in self._analysis_tables()})

    def _tables_without_marking(self) -> dict[str, pd.DataFrame]:
        return {
            "summary": self.summary(),
            "spaces": self.spaces(),
            "flags": self.flags(),
            "overhead": self.overhead(),
            "mismatches": self.mismatches(),
            "largest": flag_tables.largest_table(self._model),
            "leak_count": count_table(self._leaks()),
            "input": self._input_table(),
        }

    def summary(self) -> pd.DataFrame:
        """One row: the totals, the layout in use, and how many stored flag words were matched."""
        return flag_tables.summary_table(self._flagged)

    def spaces(self) -> pd.DataFrame:
        """Objects and bytes in the app, zygote and image spaces, garbage included."""
        return flag_tables.spaces_table(self._model)

    def flags(self) -> pd.DataFrame:
        """Classes, objects and bytes of each kind, garbage included."""
        return flag_tables.flags_table(self._flagged)

    def mismatches(self) -> pd.DataFrame:
        """The classes whose rebuilt flag word differs from the one that the runtime stored."""
        return flag_tables.mismatches_table(self._flagged)

    def overhead(self) -> pd.DataFrame:
        """The bytes that the flags field costs in each space: expected, `low` and `high`."""
        return flag_tables.overhead_table(self._flagged)

    def layout(
        self,
        type: str | None = None,
        *,
        android: type_tables.ReleaseNames = None,
        pointer_size: int | None = None,
    ) -> Result:
        """As `artdump.layout()`, for the runtime that wrote this heap; `android` sets a release beside it."""
        tables = type_tables.heap_tables(self._flagged, type, android, pointer_size)
        # Any one file of a set shows the layout, whereas a cut dump may have lost the evidence.
        return Result(tables, complete=self.complete or self._model.origin.is_image, warnings=self.warnings)

    def cost(self, *, class_bytes: int = 0, header_bytes: int = 0) -> Result:
        """All the tables of `artdump cost`: the flags field under every layout, and a change of your own.

        Args:
            class_bytes: Bytes to add to mirror::Class, or to remove if negative.
            header_bytes: Bytes to add to the header of every object, or to remove if negative.
        """
        tables = {
            "summary": self.summary(),
            "overhead": self.overhead(),
            "layouts": what_if_tables.layouts_table(self._flagged),
            "change": what_if_tables.change_table(self._flagged, class_bytes, header_bytes),
        }
        if header_bytes and not self._model.origin.has_values:
            return self._result(
                tables, "a graph shows no primitive fields, so a header's cost is an estimate"
            )
        return self._result(tables)

    def loads(self, *, collection: str | None = None, clear_soft: bool = False) -> pd.DataFrame:
        """Replays marking, and counts its loads by kind of object, before and after the class flags.

        Args:
            collection: "full" (the default) takes the image as immune, "partial" the zygote too,
                and "everything" nothing. For ART images, "everything" is the default.
            clear_soft: Clear soft references, rather than keep their referents.
        """
        replayed = collect(self._flagged, self._extent(collection), bool(clear_soft))
        return collector_tables.loads_table(self._flagged, replayed)

    def replay(
        self,
        *,
        scanner: ScannerSource = "after",
        baseline: ScannerSource | None = None,
        build: str = "release",
        caches: str | Iterable[str] | None = ("small", "big"),
        time: bool = False,
        rounds: int | None = None,
        collection: str | None = None,
        clear_soft: bool = False,
    ) -> Result:
        """All the tables of `artdump replay`: two scanners' loads, cache misses and, if asked for, time.

        Args:
            scanner: "before", "after", "today", one made with `artdump.scanners`, or the path of a
                Python file that sets `scanner`. The file is run.
            baseline: What to compare it with. By default "before" for "after", and else "after".
            build: "release", "debug" or "no-inline".
            caches: Each "small", "big", or sizes and ways such as "32K:4,512K:8". None simulates none.
            time: Also time compiled code, which exists for "before" and "after".
            rounds: How often to time each. By default, as often as fits in about 5 seconds.
            collection: As for `loads()`, and so is `clear_soft`.
        """
        experiment = plan_experiment(scanner, baseline, build, caches, time, rounds)
        replayed = collect(self._flagged, self._extent(collection), bool(clear_soft))
        tables, warnings = replay(self._flagged, replayed, experiment)
        tables["summary"] = self.summary()
        return self._result(tables, *map(str, warnings))

    def _analysis_tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        analysis = cache(self.analyze)
        return {
            "summary": self.summary,
            "spaces": self.spaces,
            "flags": self.flags,
            "loads": lambda: analysis().loads,
            "collection": lambda: analysis().collection,
            "overhead": self.overhead,
            "mismatches": self.mismatches,
            "largest": lambda: analysis().largest,
            "leak_count": lambda: analysis().leak_count,
            "input": self._input_table,
        }

    def _extent(self, collection: str | None) -> Extent:
        return default_extent(self._model) if collection is None else extent_named(collection)
