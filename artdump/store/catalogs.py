"""Where a query's tables come from: a heap or a result, or an exported folder."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING

from artdump.core.batches import Source, column_types
from artdump.core.printable import well_formed
from artdump.store.database import first_line, quoted, stage
from artdump.store.manifest import read_manifest
from artdump_parsers.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_LONGEST_CSV_LINE = 1 << 26


class Computed:
    def __init__(self, source: Source) -> None:
        self.source, self.names = source, list(source.tables)
        self.complete, self.warnings = source.complete, source.warnings
        self.files: list[str] = []

    def columns(self, name: str) -> dict[str, str]:
        return column_types(next(self.source.tables[name]()))

    def load(self, connection: "Connection", name: str) -> None:
        stage(connection, name, self.source.tables[name]())


class Stored:
    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, read_manifest(folder)
        self.names = list(self._manifest.tables)
        self.complete, self.warnings = self._manifest.complete, self._manifest.warnings
        self._paths = {name: str((folder / self._manifest.file_name(name)).absolute()) for name in self.names}
        if well_formed(str(folder.absolute())) != str(folder.absolute()):
            raise InputError(folder, "DuckDB cannot open a path that is not UTF-8", "Rename the folder")
        # DuckDB takes every path for a pattern, and a backslash in a pattern for a separator.
        if os.sep != "\\" and any(
            "\\" in path and glob.escape(path) != path for path in self._paths.values()
        ):
            cause = "DuckDB cannot open a path that has both a backslash and one of *, ? and ["
            raise InputError(folder, cause, "Rename the folder")
        self.files = [each for path in self._paths.values() for each in (path, glob.escape(path))]

    def columns(self, name: str) -> dict[str, str]:
        return self._manifest.tables[name].columns

    def load(self, connection: "Connection", name: str) -> None:
        import duckdb

        path = self._paths[name]
        if not Path(path).is_file():
            raise InputError(path, "the file is missing", "Export again")
        pattern = _literal(glob.escape(path))
        if self._manifest.format == "parquet":
            reader = f"read_parquet({pattern}, hive_partitioning = false)"
        else:
            columns = ", ".join(f"{_literal(each)}: '{kind}'" for each, kind in self.columns(name).items())
            reader = (
                f"read_csv({pattern}, hive_partitioning = false, auto_detect = false, header = true,"
                f" columns = {{{columns}}}, allow_quoted_nulls = false, escape = '\"',"
                f" max_line_size = {_LONGEST_CSV_LINE}, buffer_size = {_LONGEST_CSV_LINE})"
            )
        try:
            connection.execute(f"CREATE VIEW {quoted(name)} AS FROM {reader}")
            ((rows,),) = connection.execute(f"SELECT count(*) FROM {quoted(name)}").fetchall()
        except duckdb.Error as error:
            raise InputError(path, f"the file is damaged ({first_line(error)})", "Export again") from error
        if rows != (expected := self._manifest.tables[name].rows):
            raise InputError(path, f"it has {rows} rows, where {expected} were exported", "Export again")


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


Catalog = Computed | Stored
