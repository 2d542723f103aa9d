"""The public interface for exports and SQL."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from artdump.core.arguments import one_of, whole_number
from artdump.core.batches import Source, joined, whole
from artdump.core.frames import text_column
from artdump.core.result import Result
from artdump.retention_api import RetentionMethods, level_named
from artdump.store import heap_tables
from artdump.store.catalogs import Catalog, Computed, Stored
from artdump.store.folders import write_folder
from artdump.store.manifest import FILE_FORMATS
from artdump.store.queries import no_table, run_query
from artdump_parsers.errors import AnyPath, UsageError


class Tables:
    """Tables to query or export. Each is computed only if it is used.

    Args:
        source: A heap; a `Result`, such as a device's; or the path of a folder that `export()` wrote.
        values: For a heap: add the table `strings`, whose contents may be private.
        retain: For a heap: as for `Heap.objects()`.
    """

    def __init__(
        self, source: "TableMethods | Result | AnyPath", *, values: bool = False, retain: str = "soft"
    ) -> None:
        self._catalog: Catalog
        if isinstance(source, TableMethods):
            self._catalog = Computed(source._source(bool(values), retain))
        elif values or retain != "soft":
            raise UsageError("values and retain apply only to a heap.")
        elif isinstance(source, Result):
            tables = {name: whole(partial(source.__getitem__, name)) for name in source}
            self._catalog = Computed(Source(tables, source.complete, source.warnings))
        else:
            self._catalog = Stored(Path(source))
        self.complete = self._catalog.complete
        """False if part of the input was lost; `warnings` then says what."""
        self.warnings = list(self._catalog.warnings)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self._catalog.names)}>"

    def columns(self) -> pd.DataFrame:
        """A row for each column of each table: `table`, `column` and its SQL `type`."""
        catalog = self._catalog
        rows = [(name, *column) for name in catalog.names for column in catalog.columns(name).items()]
        return pd.DataFrame(rows, columns=["table", "column", "type"], dtype="string")

    def sql(self, query: str, *, limit: int | None = None) -> pd.DataFrame:
        """Runs one SELECT in DuckDB, and returns at most `limit` of its rows.

        Raises:
            UsageError: The query is faulty, or DuckDB is not installed.
        """
        return run_query(self._catalog, query, whole_number("limit", limit, least=0))

    def export(
        self, folder: AnyPath, *, format: str = "parquet", tables: str | Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Writes a file a table, and returns a row for each: `table`, `file`, `rows` and `bytes`.

        Args:
            folder: It is made if need be. An earlier export in it is replaced, and no other file.
            format: "parquet", which needs DuckDB, or "csv".
            tables: Only these.
        """
        one_of("format", format, FILE_FORMATS)
        catalog = self._catalog
        if isinstance(catalog, Stored):
            raise UsageError(f"{catalog.folder}: this is an export already. Name the dump that it came from.")
        names = list(dict.fromkeys([tables] if isinstance(tables, str) else tables or catalog.names))
        if unknown := [name for name in names if name not in catalog.names]:
            raise no_table(unknown[0], catalog.names)
        manifest = write_folder(catalog.source, names, Path(folder), format)
        files = [manifest.file_name(name) for name in names]
        return pd.DataFrame(
            {
                "table": text_column(names),
                "file": text_column(files),
                "rows": [manifest.tables[name].rows for name in names],
                "bytes": [Path(folder, file).stat().st_size for file in files],
            }
        )


class TableMethods(RetentionMethods):
    """These are methods of `Heap`."""

    def references(self) -> pd.DataFrame:
        """Each reference from one object to another, garbage included. Class pointers are left out."""
        return joined(heap_tables.reference_batches(self._android.view, self._android.names))

    def roots(self) -> pd.DataFrame:
        """Each root: its object's `id`, its `kind`, and any `thread_serial` and `frame`."""
        return joined(heap_tables.root_batches(self._android.view))

    def sql(self, query: str, *, values: bool = False) -> pd.DataFrame:
        """Short for `artdump.Tables(heap).sql(query)`."""
        return Tables(self, values=values).sql(query)

    def export(
        self,
        folder: AnyPath,
        *,
        format: str = "parquet",
        tables: str | Iterable[str] | None = None,
        values: bool = False,
    ) -> pd.DataFrame:
        """Short for `artdump.Tables(heap).export(folder)`."""
        return Tables(self, values=values).export(folder, format=format, tables=tables)

    def _analysis_tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        raise NotImplementedError

    def _source(self, values: bool, retain: str) -> Source:
        android, weakest = self._android, level_named(retain)
        tables = {name: whole(make) for name, make in self._analysis_tables().items()} | {
            "classes": whole(lambda: self.classes(retained=True, retain=retain)),
            "objects": lambda: heap_tables.object_batches(android.retention(weakest)),
            "references": lambda: heap_tables.reference_batches(android.view, android.names),
            "roots": lambda: heap_tables.root_batches(android.view),
            "owners": whole(lambda: self.owners(retain=retain)),
        }
        warnings = self.warnings
        if values and not self._model.origin.has_values:
            warnings.append("this input holds no contents, so the table `strings` is empty")
        elif values and (tool := self._model.origin.stripped_by):
            warnings.append(f"the table `strings` has a null for each text that {tool} removed")
        if values:
            tables["strings"] = lambda: heap_tables.string_batches(self._model, android.values)
        return Source(tables, self.complete, warnings)
