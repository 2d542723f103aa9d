"""A scratch DuckDB database that loads no extension and reaches no file but those it is given."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from artdump.core.batches import ROOT_ID, column_types, holds_ids
from artdump.core.printable import well_formed
from artdump.retention.object_tables import ROOT_DOMINATOR
from artdump_parsers.compute import progress
from artdump_parsers.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
Outcome = TypeVar("Outcome")
_SECONDS_BETWEEN_LOOKS = 0.1
_PARQUET_MEMORY = "1GB"
# Each thread holds a row group of its own, which must fit in that memory.
_MOST_PARQUET_THREADS = 4


def import_duckdb(purpose: str, other_way: str = "") -> ModuleType:
    try:
        import duckdb
    except ModuleNotFoundError:
        advice = f'Install it with `pip install ".[sql]"`{other_way}.'
        raise UsageError(f"{purpose} needs DuckDB. {advice}") from None
    return duckdb


@contextmanager
def scratch_database(files: Sequence[str], **settings: Any) -> Iterator["Connection"]:
    import duckdb

    with (
        tempfile.TemporaryDirectory(prefix="artdump-") as spill,
        closing(duckdb.connect(config=_SETTINGS | settings | {"temp_directory": spill})) as connection,
    ):
        connection.execute("SET enable_progress_bar = false")
        connection.execute("SET allowed_paths = ?", [list(files)])
        connection.execute("SET enable_external_access = false")
        connection.execute("SET lock_configuration = true")
        try:
            yield connection
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except RuntimeError as error:
            # DuckDB wraps whatever a signal's handler raised.
            raise error.__cause__ or error from None


def interruptibly(connection: "Connection", work: Callable[[], Outcome]) -> Outcome:
    """Works in another thread, since DuckDB may keep this one from its signals for minutes."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while not running.done():
                wait([running], _SECONDS_BETWEEN_LOOKS)
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], _SECONDS_BETWEEN_LOOKS)
        return running.result()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def first_line(error: Exception) -> str:
    """DuckDB's message, without its excerpt of the query."""
    return " ".join(str(error).split("\n\n")[0].split()).rstrip(".!")


def stage(connection: "Connection", name: str, batches: Iterable[pd.DataFrame]) -> None:
    """Stores the batches as they are, which is compact, under a view that turns ids and codes into text."""
    connection.execute("CREATE SCHEMA IF NOT EXISTS staged")
    stored = f"staged.{quoted(name)}"
    for position, batch in enumerate(batches):
        connection.register("batch", batch)
        if position == 0:
            declared = ", ".join(_stored_column(batch, column) for column in batch.columns)
            shown = ", ".join(_shown_column(batch, column) for column in batch.columns)
            connection.execute(f"CREATE TABLE {stored} AS SELECT {declared} FROM batch")
            connection.execute(f"CREATE VIEW {quoted(name)} AS SELECT {shown} FROM {stored}")
        else:
            connection.execute(f"INSERT INTO {stored} FROM batch")
        connection.unregister("batch")


def _stored_column(batch: pd.DataFrame, name: str) -> str:
    is_text = isinstance(batch[name].dtype, pd.StringDtype)
    return f"{quoted(name)}::VARCHAR AS {quoted(name)}" if is_text else quoted(name)


def _shown_column(batch: pd.DataFrame, name: str) -> str:
    column = quoted(name)
    if holds_ids(batch[name]):
        special = f"WHEN 0 THEN NULL WHEN {ROOT_ID}::UBIGINT THEN '{ROOT_DOMINATOR}'"
        return f"CASE {column} {special} ELSE '0x' || lower(hex({column})) END AS {column}"
    return f"{column}::{column_types(batch)[name]} AS {column}"


def write_parquet(batches: Iterable[pd.DataFrame], path: Path) -> int:
    """Returns the number of rows."""
    import duckdb

    if well_formed(str(path)) != str(path):
        raise OSError("DuckDB cannot open a path that is not UTF-8")
    threads = min(os.cpu_count() or 1, _MOST_PARQUET_THREADS)
    try:
        with scratch_database([str(path)], memory_limit=_PARQUET_MEMORY, threads=threads) as connection:
            stage(connection, "exported", batches)
            with progress.stage(f"Writing {path.name}"):
                copy = "COPY exported TO ? (FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false)"
                written = interruptibly(connection, lambda: connection.execute(copy, [str(path)]).fetchall())
                return int(written[0][0])
    except duckdb.IOException as error:
        raise OSError(first_line(error)) from error
