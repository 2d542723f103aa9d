"""Where the tables of a query or an export come from: a session, a result, or an exported folder."""

import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from artdump.analyses.listing import ANALYSES
from artdump.core.arguments import one_of
from artdump.core.batches import column_types
from artdump.core.cache import Cache
from artdump.core.printable import well_formed
from artdump.core.result import Result, batches_of
from artdump.retention.levels import LEVEL_NAMES
from artdump.session.analysis import Analysis
from artdump.session.schemas import Schema
from artdump.session.session import Session
from artdump.store.database import Connection, quoted, stage
from artdump.store.duckdb_messages import first_line
from artdump.store.manifest import read_manifest
from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.notices import Notice

_LONGEST_CSV_LINE = 1 << 26


class Catalog(ABC):
    names: list[str]
    notices: tuple[Notice, ...]
    """Those that bear on every table."""
    files: Sequence[str] = ()
    """Those that DuckDB must be allowed to read."""

    @abstractmethod
    def columns(self, name: str) -> dict[str, str]:
        """Each with its SQL type."""

    @abstractmethod
    def load(self, connection: Connection, name: str) -> Sequence[Notice]:
        """Makes a view of this name. Returns the table's notices."""

    def no_table(self, name: str) -> UsageError:
        return UsageError(f"there is no table {name!r}; choose from {', '.join(self.names)}.")


class ComputedCatalog(Catalog):
    @abstractmethod
    def result_with(self, name: str) -> Result: ...

    @property
    def exported_names(self) -> list[str]:
        """Those that an export has unless it names its tables."""
        return self.names

    def load(self, connection: Connection, name: str) -> Sequence[Notice]:
        result = self.result_with(name)
        stage(connection, name, batches_of(result, name))
        return result.notices


class ResultCatalog(ComputedCatalog):
    def __init__(self, result: Result) -> None:
        self._result, self.names, self.notices = result, list(result), result.notices

    def columns(self, name: str) -> dict[str, str]:
        return column_types(next(batches_of(self._result, name)))

    def result_with(self, name: str) -> Result:
        return self._result


class SessionCatalog(ComputedCatalog):
    """The tables of every analysis that needs no argument."""

    def __init__(self, session: Session, values: bool, retain: str = "soft") -> None:
        one_of("retain", retain, LEVEL_NAMES)
        self._session, self._results = session, Cache()
        self._arguments = {"values": values, "retain": retain}
        self._sources: dict[str, tuple[Analysis[Any], Schema]] = {}
        for analysis in ANALYSES.values():
            if not any(each.is_required for each in analysis.parameters.values()):
                for table in analysis.tables:
                    self._sources.setdefault(table.name, (analysis, table))
        self.names = [name for name, (_, table) in self._sources.items() if values or not table.is_private]
        self.notices = session.notices

    @property
    def exported_names(self) -> list[str]:
        return [name for name in self.names if self._sources[name][1].is_exported]

    def columns(self, name: str) -> dict[str, str]:
        return {column: unit.sql_type for column, unit in self._sources[name][1].columns.items()}

    def result_with(self, name: str) -> Result:
        analysis, table = self._sources[name]
        arguments = {**analysis.own_arguments(self._arguments), **table.arguments}
        return self._results.get((analysis, *arguments.items()), lambda: analysis(self._session, **arguments))

    def no_table(self, name: str) -> UsageError:
        if name in self._sources:
            return UsageError(f"the table {name!r} may be private, so a heap has it only with --values.")
        return super().no_table(name)


class ExportCatalog(Catalog):
    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, read_manifest(folder)
        self.names = list(self._manifest.tables)
        self.notices = self._manifest.notices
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

    def load(self, connection: Connection, name: str) -> Sequence[Notice]:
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
        return self._manifest.tables[name].notices


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def columns_result(catalog: Catalog) -> Result:
    rows = [
        (name, column, sql_type)
        for name in catalog.names
        for column, sql_type in catalog.columns(name).items()
    ]
    table = pd.DataFrame(rows, columns=["table", "column", "type"], dtype="string")
    return Result({"columns": table}, catalog.notices)
