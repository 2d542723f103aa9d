"""The heap that `load()` returns. A method imports DuckDB, Pillow or Plotly only when it is called."""

import os
from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pandas as pd

from artdump.analyses import (
    analyze,
    census,
    classes,
    cost,
    graph,
    inspection,
    layout,
    leaks,
    objects,
    owners,
    replay,
    threads,
    triage,
    waste,
)
from artdump.analyses.listing import ANALYSES
from artdump.analyses.page import page_results
from artdump.core.arguments import one_of
from artdump.core.atomic import replacing
from artdump.core.outputs import check_replaceable
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.compute.importing import importing_meanwhile
from artdump_parsers.errors import AnyPath
from artdump_parsers.notices import Noticed

if TYPE_CHECKING:
    from PIL.Image import Image

    from artdump.collector.scanning.files import ScannerSource
    from artdump.flags.type_tables import ReleaseNames
    from artdump.render.html.page import Page


class Heap(Noticed):
    """One heap at one moment; `load()` makes it. Any number of threads may use it at once.

    Each method returns fresh DataFrames. What they cannot vouch for is in a `Result`'s `notices`, and in each
    DataFrame's `attrs`.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.notices = session.notices
        """Those that bear on every result, the losses first."""

    def __repr__(self) -> str:
        heap, partial = self._session.heap, "" if self.complete else ", partial"
        return f"<Heap {heap.origin.path!r}: {len(heap.objects):,} objects{partial}>"

    def _repr_html_(self) -> str:
        tables = {"summary": self.summary(), "spaces": self.spaces(), "flags": self.flags()}
        return self._session.result(tables)._repr_html_()

    def run(self, analysis: str, /, **arguments: Any) -> Result:
        """All the tables of an analysis of one heap, such as "owners": those that `--format json` prints."""
        one_of("the analysis", analysis, list(ANALYSES))
        return ANALYSES[analysis](self._session, **arguments)

    def analyze(
        self,
        *,
        collector: str | None = None,
        collection: str | None = None,
        clear_soft: bool | None = None,
        space: str | None = None,
    ) -> Result:
        """All the tables of `artdump analyze`. The arguments are those of `loads()` and `flags()`."""
        return analyze.analyze(
            self._session, collector=collector, collection=collection, clear_soft=clear_soft, space=space
        )

    def summary(self) -> pd.DataFrame:
        """One row: the totals, the layout in use, and how many stored flag words were matched."""
        return census.summary(self._session)["summary"]

    def spaces(self) -> pd.DataFrame:
        """Objects and bytes in the app, zygote and image spaces, garbage included."""
        return census.spaces(self._session)["spaces"]

    def flags(self, *, space: str | None = None) -> pd.DataFrame:
        """Classes, objects and bytes of each kind, garbage included: in all spaces, or in the one named."""
        return census.flags(self._session, space=space)["flags"]

    def mismatches(self) -> pd.DataFrame:
        """The classes whose rebuilt flag word differs from the one that the runtime stored."""
        return census.mismatches(self._session)["mismatches"]

    def overhead(self) -> pd.DataFrame:
        """The bytes that the flags field costs in each space: expected, `low` and `high`."""
        return census.overhead(self._session)["overhead"]

    def loads(
        self, *, collector: str | None = None, collection: str | None = None, clear_soft: bool | None = None
    ) -> pd.DataFrame:
        """Replays marking, and counts its loads by kind of object, before and after the class flags.

        Args:
            collector: "cms", "cc" or "cmc". By default, the one that ran this heap.
            collection: "full" (the default) takes images as immune, and under "cc" and "cmc" the zygote;
                "partial" always both; "everything" nothing. For ART images, "everything" is the default.
            clear_soft: Clear soft references, or keep their referents. By default, only "cms" clears them.
        """
        return analyze.loads(
            self._session, collector=collector, collection=collection, clear_soft=clear_soft
        ).loads

    def layout(
        self,
        type: str | None = None,
        *,
        android: "ReleaseNames" = None,
        pointer_size: int | None = None,
    ) -> Result:
        """As `artdump.layout()`, for the runtime that wrote this heap; `android` sets a release beside it."""
        return layout.layout(self._session, type, android=android, pointer_size=pointer_size)

    def cost(self, *, class_bytes: int = 0, header_bytes: int = 0) -> Result:
        """All the tables of `artdump cost`: the flags field under every layout, and a change of your own.

        Args:
            class_bytes: Bytes to add to mirror::Class, or to remove if negative.
            header_bytes: Bytes to add to the header of every object, or to remove if negative.
        """
        return cost.cost(self._session, class_bytes=class_bytes, header_bytes=header_bytes)

    def replay(
        self,
        *,
        scanner: "ScannerSource" = "after",
        baseline: "ScannerSource | None" = None,
        build: str = "release",
        caches: str | Iterable[str] | None = ("small", "big"),
        time: bool = False,
        rounds: int | None = None,
        suggest: bool = False,
        collector: str | None = None,
        collection: str | None = None,
        clear_soft: bool | None = None,
    ) -> Result:
        """All the tables of `artdump replay`: two scanners' loads, cache misses and, if asked for, time.

        Args:
            scanner: The collector's own "before" or "after"; "cms", "cc", "cmc" or "today"; one made with
                `artdump.scanners`; or the path of a Python file that sets `scanner`. The file is run.
            baseline: What to compare it with. By default the scanner that it derives from;
                "before" for "after"; else "after".
            build: "release", "debug" or "no-inline".
            caches: Each "small", "big", or sizes and ways such as "32K:4,512K:8". None simulates none.
            time: Also compile both scanners, and time them.
            rounds: How often to time each. By default, as often as fits in about 5 seconds.
            suggest: Also rank what the spare bits of the flags word could buy.
            collector, collection, clear_soft: As for `loads()`.
        """
        return replay.replay(
            self._session,
            scanner=scanner,
            baseline=baseline,
            build=build,
            caches=caches,
            time=time,
            rounds=rounds,
            suggest=suggest,
            collector=collector,
            collection=collection,
            clear_soft=clear_soft,
        )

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
        result = classes.classes(self._session, retained=retained, by=by, retain=retain, like=like)
        return result[str(result.main_table)]

    def objects(
        self,
        what: str | int | None = None,
        *,
        under: str | int | None = None,
        limit: int | None = None,
        class_name: str | None = None,
        space: str | None = None,
        reachability: str | None = None,
        retain: str = "soft",
        like: str | None = None,
    ) -> pd.DataFrame:
        """Objects with their immediate dominators and retained sizes, the largest first.

        Args:
            what: Only the objects that this id, class or owner's path names.
            under: Only those that this object, named likewise, dominates directly.
            limit: At most this many; a table of millions of rows takes a while to make. With it or `under`,
                and no class, a chain of nodes is one row, whose `chain` says how many.
            class_name: A full or simple name, or a pattern with *. Subclasses are included.
            space: "app", "zygote" or "image".
            reachability: "strong", "soft", "finalizer", "weak", "phantom" or "unreachable".
            retain: The weakest of those that still holds an object.
            like: "ahat", for that tool's objects, edges and sizes.
        """
        return objects.objects(
            self._session,
            what,
            under=under,
            limit=limit,
            class_name=class_name,
            space=space,
            reachability=reachability,
            retain=retain,
            like=like,
        ).objects

    def reachability(self, *, like: str | None = None) -> pd.DataFrame:
        """Objects, Java bytes and native bytes by how strongly they are held. They add up to the heap."""
        return objects.reachability(self._session, like=like).reachability

    def owners(self, *, retain: str = "soft") -> pd.DataFrame:
        """The field paths that hold the heap, the largest first. Each held byte is in exactly one row."""
        return owners.owners(self._session, retain=retain).owners

    def path(
        self, what: str | int, *, all: bool = False, retain: str = "strong", values: bool = False
    ) -> Result:
        """Why objects are alive: tables `paths` and `steps`, and with `all`, `cuts`.

        For a class with no instances, `class_objects` has the id of the class itself.

        Args:
            what: As for `objects()`.
            all: Also find a smallest set of references that must all be cut to free them.
            retain: The weakest references that `all` has to cut.
            values: Call threads by their names, which may be private, and not by their classes.
        """
        return inspection.path(self._session, what, all=all, retain=retain, values=values)

    def show(self, id: str | int, *, limit: int | None = None, values: bool = True) -> Result:
        """One object: tables `object`, `fields`, `entries`, `referrers` and `stack`.

        Args:
            id: Such as "0x12c00000". Of the objects of a class or an owner's path, the largest is shown.
            limit: At most this many fields or elements, and as many referrers. An array of over
                16 million elements needs it.
            values: False leaves out all but references.
        """
        return inspection.show(self._session, id, limit=limit, values=values)

    def instances(self, class_name: str, *, values: bool = False) -> pd.DataFrame:
        """A class's instances, garbage included, with a column for each field.

        Args:
            class_name: As for `objects()`.
            values: Give strings, builders, boxes and enums as text rather than as ids.
        """
        return inspection.instances(self._session, class_name, values=values).instances

    def threads(self, *, values: bool = False) -> Result:
        """Tables `threads` and `frames`: each thread's stack, and what its local variables retain.

        Args:
            values: Call threads by their names, which may be private, and not by their classes.
        """
        return threads.threads(self._session, values=values)

    def triage(self) -> Result:
        """The table `findings`: where memory piles up, then leaks and waste."""
        return triage.triage(self._session)

    def references(self) -> pd.DataFrame:
        """Each reference from one object to another, garbage included. Class pointers are left out."""
        return graph.graph(self._session).references

    def roots(self) -> pd.DataFrame:
        """Each root: its object's `id`, its `kind`, and any `thread_serial` and `frame`."""
        return graph.graph(self._session).roots

    def leaks(
        self, *, expect_gone: str | Iterable[str] = (), rules: AnyPath | Iterable[AnyPath] = ()
    ) -> Result:
        """Objects that should be gone: tables `leaks`, `causes`, `steps`, `cuts` and `rules`.

        The result is not `complete` if some rule cannot tell.

        Args:
            expect_gone: Classes, named as for `objects()`, of which no instance should be left.
            rules: TOML files with more rules.
        """
        return leaks.leaks(self._session, expect_gone=expect_gone, rules=rules)

    def duplicates(self, *, space: str | None = None, values: bool = False) -> Result:
        """Wasted bytes: tables `duplicates` and `collections`. Garbage is left out.

        Args:
            space: Only objects in "app", "zygote" or "image".
            values: Include strings' contents.
        """
        return waste.duplicates(self._session, space=space, values=values)

    def bitmaps(self) -> Result:
        """The table `bitmaps`: each one's dimensions, bytes and owner, the largest first."""
        return waste.bitmaps(self._session)

    def picture(self, id: str | int) -> "Image | None":
        """A bitmap's picture, as a Pillow image. None if the dump lacks its pixels, or they do not decode."""
        from artdump.android.waste.pictures import picture_of

        with self._session.watch.guarding():
            return picture_of(self._session.android, id)

    def check(
        self, budget: AnyPath | None = None, *, baseline: "Heap | AnyPath | None" = None, update: bool = False
    ) -> Result:
        """The table `checks`. The heap passes if the result is `complete` and no `status` is "failed".

        Args:
            budget: A TOML file of budgets and accepted leaks. Without one, only leaks are checked.
            baseline: An earlier heap, or a saved summary of one, for budgets on growth.
            update: First write the file from this heap, so that it passes.
        """
        earlier = [] if baseline is None else [baseline._session if isinstance(baseline, Heap) else baseline]
        from artdump.analyses.check import check

        return check([self._session], earlier, budget, update)

    def redact(self, path: AnyPath) -> None:
        """Writes a copy of an HPROF dump without strings or values, but those that sizes and leaks need."""
        from artdump.analyses.redact import redact

        redact(self._session, path)

    def sql(self, query: str, *, values: bool = False) -> pd.DataFrame:
        """As `artdump.Tables(heap).sql(query)`."""
        from artdump.store.catalogs import SessionCatalog
        from artdump.store.queries import run_query

        return run_query(SessionCatalog(self._session, values), query, None).rows

    def export(
        self,
        folder: AnyPath,
        *,
        format: str = "parquet",
        tables: str | Iterable[str] | None = None,
        values: bool = False,
    ) -> pd.DataFrame:
        """As `artdump.Tables(heap).export(folder)`."""
        from artdump.store.catalogs import SessionCatalog
        from artdump.store.folders import export_tables

        return export_tables(SessionCatalog(self._session, values), folder, format, tables).files

    def report(
        self,
        path: AnyPath | None = None,
        *,
        baseline: "Heap | Iterable[Heap] | None" = None,
        values: bool = False,
        collector: str | None = None,
        collection: str | None = None,
        clear_soft: bool | None = None,
    ) -> "Page":
        """The page of `artdump report`: a `str` of HTML that also has `notices`, `complete` and `warnings`.

        Args:
            path: Also write it to this file.
            baseline: An earlier heap, to show what changed since; or several, for a series.
            values: Include strings' contents and bitmaps' pictures, which may be private.
            collector, collection, clear_soft: As for `loads()`.
        """
        if path is not None:
            check_replaceable(os.fspath(path))
        earlier = [baseline] if isinstance(baseline, Heap) else baseline
        from artdump.analyses.diff import diff

        changes = diff(map(attrgetter("_session"), chain(earlier, [self])), "soft") if earlier else None
        # Unless the caller keeps it, it is freed before the longer part of the work.
        del baseline, earlier
        with importing_meanwhile("artdump.render.pages"):
            results = page_results(
                self._session,
                values=values,
                collector=collector,
                collection=collection,
                clear_soft=clear_soft,
            )
        from artdump.render.pages import heap_page

        page = heap_page(results, changes, bool(values))
        if path is not None:
            with replacing(os.fspath(path), is_private=bool(values)) as file:
                file.write(page.encode())
        return page
