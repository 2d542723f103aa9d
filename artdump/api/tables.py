"""`Tables`: SQL and exports."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from artdump.api.heap import Heap
from artdump.core.arguments import whole_number
from artdump.core.result import Result
from artdump.store.catalogs import Catalog, ExportCatalog, ResultCatalog, SessionCatalog, columns_result
from artdump.store.folders import export_tables
from artdump.store.queries import run_query
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.notices import Noticed


class Tables(Noticed):
    """Tables to query or export. Each is computed only if it is used.

    Args:
        source: A heap; a `Result`, such as a device's; or the path of a folder that `export()` wrote.
        values: For a heap: add the table `strings`, and other contents that may be private.
        retain: For a heap: as for `Heap.objects()`.
    """

    def __init__(
        self, source: Heap | Result | AnyPath, *, values: bool = False, retain: str = "soft"
    ) -> None:
        self._catalog: Catalog
        if isinstance(source, Heap):
            self._catalog = SessionCatalog(source._session, values, retain)
        elif values or retain != "soft":
            raise UsageError("values and retain apply only to a heap.")
        else:
            self._catalog = (
                ResultCatalog(source) if isinstance(source, Result) else ExportCatalog(Path(source))
            )
        self.notices = self._catalog.notices
        """Those that bear on every table. A query's result has those of the tables that it used too."""
        self.has_values = self._catalog.has_values
        """Whether they may hold private text."""

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self._catalog.names)}>"

    def columns(self) -> pd.DataFrame:
        """A row for each column of each table: `table`, `column` and its SQL `type`."""
        return columns_result(self._catalog)["columns"]

    def sql(self, query: str, *, limit: int | None = None) -> pd.DataFrame:
        """Runs one SELECT in DuckDB, and returns at most `limit` of its rows.

        Raises:
            UsageError: The query is faulty.
        """
        return run_query(self._catalog, query, whole_number("limit", limit, least=0)).rows

    def export(
        self, folder: AnyPath, *, format: str = "parquet", tables: str | Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Writes a file a table, and returns a row for each: `table`, `file`, `rows` and `bytes`.

        Args:
            folder: It is made if need be. An earlier export in it is replaced, unless you changed its files.
            format: "parquet" or "csv".
            tables: Only these. An earlier export of the same input keeps its others.
        """
        return export_tables(self._catalog, folder, format, tables).files
