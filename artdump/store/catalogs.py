"""Where the tables of a query or an export come from: a session, a result, or an exported folder."""

import glob
import os
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from artdump.analyses.graph import graph, strings
from artdump.analyses.inspection import instances
from artdump.analyses.listing import ANALYSES
from artdump.core.arguments import one_of
from artdump.core.batches import as_batch, column_types
from artdump.core.cache import Cache
from artdump.core.printable import ESCAPE, FORMULA, well_formed
from artdump.core.result import Result, batches_of, tables_of
from artdump.retention.levels import LEVEL_NAMES
from artdump.session.analysis import Analysis
from artdump.session.schemas import Schema
from artdump.session.session import Session
from artdump.store.database import Connection, quoted, stage
from artdump.store.duckdb_messages import first_line
from artdump.store.manifest import read_manifest
from artdump_parsers.errors import InputError, UsageError
from artdump_parsers.notices import Notice, warning

_LONGEST_CSV_LINE = 1 << 26
_NO_VALUES = warning("values_hidden", "fields' values may be private, so they are null", "give --values")


class Catalog(ABC):
    names: list[str]
    notices: tuple[Notice, ...]
    """Those that bear on every table."""
    files: Sequence[str] = ()
    """Those that DuckDB must be allowed to read."""
    has_values: bool

    @abstractmethod
    def columns(self, name: str) -> dict[str, str]:
        """Each with its SQL type."""

    @abstractmethod
    def load(self, connection: Connection, name: str) -> Sequence[Notice]:
        """Makes a view of this name. Returns the table's notices."""

    def load_instances(self, connection: Connection, name: str, class_name: str) -> Sequence[Notice]:
        """As `load`, for a class's instances."""
        raise UsageError("instances() needs one dump, since no other table has objects' fields.")

    def no_table(self, name: str) -> UsageError:
        return UsageError(f"there is no table {name!r}; choose from {', '.join(self.names)}.")


class ComputedCatalog(Catalog):
    long_names: Sequence[str] = ()
    """The tables that are as long as the heap."""

    @abstractmethod
    def result_with(self, name: str) -> Result: ...

    @abstractmethod
    def source(self) -> int:
        """A checksum of what the tables come from."""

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
        self.result, self.names, self.notices = result, list(result), result.notices
        self.has_values = bool(result.arguments.get("values"))

    def source(self) -> int:
        frames = (each for each in tables_of(self.result).values() if isinstance(each, pd.DataFrame))
        return zlib.crc32(
            repr([(each.shape, each.head().to_csv()) for each in frames]).encode(errors="replace")
        )

    def columns(self, name: str) -> dict[str, str]:
        return column_types(next(batches_of(self.result, name)))

    def result_with(self, name: str) -> Result:
        return self.result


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
                    # The others are for a page.
                    if all(analysis.parameters[name].option.is_offered for name in table.arguments):
                        self._sources.setdefault(table.name, (analysis, table))
        self.names = [name for name, (_, table) in self._sources.items() if values or not table.is_private]
        self.long_names = [table.name for each in (graph, strings) for table in each.tables]
        self.notices, self.has_values = session.notices, bool(values)

    def source(self) -> int:
        heap = self._session.heap
        checksum = heap.origin.snapshot
        with self._session.watch.guarding():
            whole_input = heap.snapshot.contents.payloads(np.empty(0, np.int32)).data
            for column in (heap.objects.ids, heap.objects.classes, whole_input):
                checksum = zlib.crc32(np.ascontiguousarray(column).data, checksum)
        return checksum

    @property
    def exported_names(self) -> list[str]:
        return [name for name in self.names if self._sources[name][1].is_exported]

    def columns(self, name: str) -> dict[str, str]:
        return {column: unit.sql_type for column, unit in self._sources[name][1].columns.items()}

    def result_with(self, name: str) -> Result:
        analysis, table = self._sources[name]
        arguments = {**analysis.own_arguments(self._arguments), **table.arguments}
        return self._results.get((analysis, *arguments.items()), lambda: analysis(self._session, **arguments))

    def load_instances(self, connection: Connection, name: str, class_name: str) -> Sequence[Notice]:
        table = instances(self._session, class_name, values=self.has_values).instances
        # An app's own field may have one of these names.
        added = [
            "$address" if "$address" in table else "address",
            *["length"] * bool(table["class"].str.endswith("[]").all()),
        ]
        declared = {*instances.tables[0].columns, *added}
        hidden = [
            each
            for each in table
            if each not in declared and table[each].dtype.kind != "O" and not self.has_values
        ]
        table = table.assign(**{str(each): table[each].iloc[:0].convert_dtypes() for each in hidden})
        # SQL ignores case, where Java does not.
        lowered = pd.Series([each.lower() for each in table.columns])
        table.columns = pd.Index(
            [
                each + "_" * repeat
                for each, repeat in zip(table.columns, lowered.groupby(lowered).cumcount(), strict=True)
            ]
        )
        stage(connection, name, [as_batch(table)])
        return [_NO_VALUES] * bool(set(hidden) - {"lock_word"})

    def no_table(self, name: str) -> UsageError:
        if name in self._sources:
            return UsageError(f"the table {name!r} may be private, so a heap has it only with --values.")
        return super().no_table(name)


class ExportCatalog(Catalog):
    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, read_manifest(folder)
        self.names = list(self._manifest.tables)
        self.notices = self._manifest.notices
        self.has_values = any(each.has_values for each in self._manifest.tables.values())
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
        pattern, table = _literal(glob.escape(path)), self._manifest.tables[name]
        if table.format == "parquet":
            reader = f"read_parquet({pattern}, hive_partitioning = false)"
        else:
            columns = ", ".join(f"{_literal(each)}: '{kind}'" for each, kind in self.columns(name).items())
            reader = (
                f"read_csv({pattern}, hive_partitioning = false, auto_detect = false, header = true,"
                f" columns = {{{columns}}}, allow_quoted_nulls = false, escape = '\"',"
                f" max_line_size = {_LONGEST_CSV_LINE}, buffer_size = {_LONGEST_CSV_LINE})"
            )
        is_guarded = table.format == "csv" and table.is_exact
        shown = ", ".join(
            f"{_unguarded(quoted(each))} AS {quoted(each)}"
            if is_guarded and kind == "VARCHAR"
            else quoted(each)
            for each, kind in table.columns.items()
        )
        try:
            connection.execute(f"CREATE VIEW {quoted(name)} AS SELECT {shown} FROM {reader}")
            ((rows,),) = connection.execute(f"SELECT count(*) FROM {quoted(name)}").fetchall()
        except duckdb.Error as error:
            raise InputError(path, f"the file is damaged ({first_line(error)})", "Export again") from error
        if rows != (expected := self._manifest.tables[name].rows):
            raise InputError(path, f"it has {rows} rows, where {expected} were exported", "Export again")
        return self._manifest.tables[name].notices


def _unguarded(column: str) -> str:
    """Undoes `spreadsheet_lines`."""
    guard = _literal(f"(^|;)'({FORMULA})")
    replaced = rf"regexp_replace({column}, {guard}, '\1\2', 'g')"
    bare = f"(CASE WHEN contains({column}, '''') THEN {replaced} ELSE {column} END)"
    character = (
        r"CASE WHEN length(each) = 1 THEN each WHEN each = '\n' THEN chr(10) WHEN each = '\r' THEN chr(13)"
        r" WHEN each = '\t' THEN chr(9) ELSE chr(('0x' || each[3:])::INTEGER) END"
    )
    characters = (
        f"list_transform(regexp_extract_all({bare}, {_literal(f'(?s){ESCAPE}|.')}), lambda each: {character})"
    )
    return rf"CASE WHEN contains({column}, '\') THEN array_to_string({characters}, '') ELSE {bare} END"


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
