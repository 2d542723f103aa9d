"""A scratch DuckDB database that loads no extension and reaches no file but those it is given."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pandas as pd

from artdump.core.atomic import as_draft
from artdump.core.batches import ROOT_DOMINATOR, ROOT_ID, column_types, holds_ids
from artdump_parsers.compute.blocks import give_up_if_abandoned

Connection = duckdb.DuckDBPyConnection

_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
}
Outcome = TypeVar("Outcome")
_SECONDS_BETWEEN_LOOKS = 0.1
_BATCHES_A_LOAD = 5


@contextmanager
def scratch_database(files: Sequence[str], **settings: Any) -> Iterator[Connection]:
    with (
        as_draft(Path(tempfile.mkdtemp(prefix="artdump-"))) as spill,
        closing(duckdb.connect(config=_SETTINGS | settings | {"temp_directory": str(spill)})) as connection,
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


def interruptibly(connection: Connection, work: Callable[[], Outcome]) -> Outcome:
    """Works in another thread, since DuckDB may keep this one from its signals for minutes."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while not running.done():
                give_up_if_abandoned()
                wait([running], _SECONDS_BETWEEN_LOOKS)
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], _SECONDS_BETWEEN_LOOKS)
        return running.result()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def stage(
    connection: Connection, name: str, batches: Iterable[pd.DataFrame], keeps_codes: bool = False
) -> None:
    """Stores the batches as they are, which is compact, under a view that turns ids and codes into text.

    Parquet has codes of its own, and so needs no text for each row.
    """
    connection.execute("CREATE SCHEMA IF NOT EXISTS staged")
    stored = f"staged.{quoted(name)}"
    for position, batch in enumerate(_in_loads(iter(batches))):
        connection.register("batch", batch)
        if position == 0:
            declared = ", ".join(_stored_column(batch, column) for column in batch.columns)
            shown = ", ".join(_shown_column(batch, column, keeps_codes) for column in batch.columns)
            connection.execute(f"CREATE TABLE {stored} AS SELECT {declared} FROM batch")
            connection.execute(f"CREATE VIEW {quoted(name)} AS SELECT {shown} FROM {stored}")
        else:
            connection.execute(f"INSERT INTO {stored} FROM batch")
        connection.unregister("batch")


def _in_loads(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """DuckDB reads each load's categories anew."""
    while load := list(islice(batches, _BATCHES_A_LOAD)):
        yield pd.concat(load, ignore_index=True)


def unstage(connection: Connection, name: str) -> None:
    connection.execute(f"DROP VIEW {quoted(name)}; DROP TABLE staged.{quoted(name)}")


def _stored_column(batch: pd.DataFrame, name: str) -> str:
    is_text = isinstance(batch[name].dtype, pd.StringDtype)
    return f"{quoted(name)}::VARCHAR AS {quoted(name)}" if is_text else quoted(name)


def _shown_column(batch: pd.DataFrame, name: str, keeps_codes: bool) -> str:
    column = quoted(name)
    if holds_ids(batch[name]):
        special = f"WHEN 0 THEN NULL WHEN {ROOT_ID}::UBIGINT THEN '{ROOT_DOMINATOR}'"
        return f"CASE {column} {special} ELSE '0x' || lower(hex({column})) END AS {column}"
    if keeps_codes and isinstance(batch[name].dtype, pd.CategoricalDtype) and len(batch[name].cat.categories):
        return column
    return f"{column}::{column_types(batch)[name]} AS {column}"
