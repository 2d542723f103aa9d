"""The public interface: `load()` and the heap that it returns."""

from collections.abc import Callable, Iterable
from functools import cache

import pandas as pd

from artdump.android.leaks.tables import count_table
from artdump.android_api import AndroidMethods
from artdump.arguments import checked_pointer_size, path_list, whole_number
from artdump.collector import tables as collector_tables
from artdump.collector.collection import Extent, collect, default_extent, extent_named
from artdump.collector.replay import plan_experiment, replay
from artdump.collector.scanning.files import ScannerSource
from artdump.flags import tables as flag_tables
from artdump.flags import type_tables, what_if_tables
from artdump.flags.flagged import FlaggedHeap
from artdump.heap.model import HeapModel
from artdump.heap.renaming import with_mapping
from artdump.printable import well_formed
from artdump.result import Result
from artdump.retention.diff import diff_tables, digest
from artdump.retention_api import level_named
from artdump.tables_api import TableMethods, Tables
from artdump_parsers.errors import InputError, UsageError, cause_of
from artdump_parsers.formats import AnyPath, read_snapshot
from artdump_parsers.limits import Limits, applied
from artdump_parsers.mapping import read_mapping
from artdump_parsers.vm.releases import release_named

__all__ = ["Heap", "Result", "Tables", "diff", "layout", "load"]


def load(
    path: AnyPath,
    *,
    process: int | str | None = None,
    snapshot: int | None = None,
    android: str | int | float | None = None,
    pointer_size: int | None = None,
    boot: AnyPath | None = None,
    dex: AnyPath | Iterable[AnyPath] = (),
    mapping: AnyPath | None = None,
    limits: Limits | None = None,
) -> "Heap":
    """Opens a heap dump, a Perfetto trace or an ART image, compressed or not.

    Args:
        path: The file. It is mapped, never changed, and must stay as it is while the heap is in use.
            A folder of images, or its boot.art, stands for the whole boot set. "-" is standard input, and
            "dumps.zip/app.hprof" one of the dumps in an archive.
        process: A pid or a name, for a trace that has several processes.
        snapshot: Which one to read, from 1, if the file holds several. By default, the last.
        android: Use this release's class layout and flag numbering, such as 14, "16-qpr2" or "2015".
        pointer_size: 4 or 8, where the dump does not show it or to see what the other would cost.
        boot: For an app image: its boot set, if that does not lie beside it. For a set: more of its files.
        dex: For images: jars, APKs, dex files or folders of them, from which to read names.
        mapping: The build's R8 or ProGuard mapping, to undo obfuscation.
        limits: To read an input that is past the default `Limits`, or to be stricter.

    Raises:
        InputError: The file cannot be read. One that can be read in part gives a heap whose
            `complete` is False.
        UsageError: An argument's value cannot be used.
    """
    release = None if android is None else release_named(android)
    pointer_size = checked_pointer_size(pointer_size)
    process = process if isinstance(process, str) else whole_number("a pid", process)
    try:
        with applied(limits):
            names = None if mapping is None else read_mapping(mapping)
            found = read_snapshot(path, whole_number("snapshot", snapshot), boot, path_list(dex), process)
    except OSError as error:
        # Even to ask what kind of file a path names can fail, as where its folder may not be entered.
        if error.filename is None:
            raise
        raise InputError(error.filename, cause_of(error), "Check the path") from error
    found = with_mapping(found, names) if names else found
    return Heap(FlaggedHeap(HeapModel(found), release, pointer_size), names)


def diff(dumps: Iterable["Heap | AnyPath"], *, retain: str = "soft", limits: Limits | None = None) -> Result:
    """What grew from the first dump to the last: tables `owners`, `classes` and `dumps`.

    Args:
        dumps: Two or more heaps or paths, the oldest first. They are read one at a time.
        retain: As for `Heap.objects()`. What is not held is left out.
        limits: As for `load()`.
    """
    weakest, digests, warnings, complete = level_named(retain), [], [], True
    for each in [dumps] if isinstance(dumps, str) else dumps:
        heap = each if isinstance(each, Heap) else load(each, limits=limits)
        file = well_formed(heap._model.origin.path)
        digests.append(digest(heap._holdings.holding(weakest), heap._holdings.folded(weakest), file))
        warnings += [f"{file}: {warning}" for warning in heap.warnings]
        complete &= heap.complete
        # So that this one is freed before the next is read.
        del each, heap
    if len(digests) < 2:
        raise UsageError("a diff needs at least two dumps.")
    return Result(diff_tables(digests), complete=complete, warnings=warnings)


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
        replayed = collect(self._flagged, self._extent(collection), bool(clear_soft))
        loads = collector_tables.loads_table(self._flagged, replayed)
        tables = {
            "summary": self.summary(),
            "spaces": self.spaces(),
            "flags": self.flags(),
            "loads": loads,
            "collection": collector_tables.collection_table(self._flagged, replayed, loads),
            "overhead": self.overhead(),
            "mismatches": self.mismatches(),
            "largest": flag_tables.largest_table(self._model),
            "leak_count": count_table(self._leaks()),
            "input": self._input_table(),
        }
        return self._result(tables)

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
        return self._result(tables, *warnings)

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
