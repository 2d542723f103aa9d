"""Writes batches as Parquet, through DuckDB."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd

from artdump.core.printable import well_formed
from artdump.store.database import Connection, interruptibly, scratch_database, stage, unstage
from artdump.store.duckdb_messages import first_line
from artdump_parsers.compute import progress

# An export has two writers.
_MEMORY = "750MB"
# Each thread holds a row group of its own, which must fit in that memory.
_MOST_THREADS = 4


@contextmanager
def parquet_writer(paths: Sequence[Path]) -> Iterator[Callable[[Iterable[pd.DataFrame], Path], int]]:
    """Yields a function that writes one of these files, and returns its number of rows."""
    files = list(map(str, paths))
    if any(well_formed(each) != each for each in files):
        raise OSError("DuckDB cannot open a path that is not UTF-8")
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    try:
        with scratch_database(files, memory_limit=_MEMORY, threads=threads) as connection:
            yield partial(_write, connection)
    except duckdb.IOException as error:
        raise OSError(first_line(error)) from error


def _write(connection: Connection, batches: Iterable[pd.DataFrame], path: Path) -> int:
    stage(connection, "exported", batches, keeps_codes=True)
    with progress.stage(f"Writing {path.name}"):
        copy = "COPY exported TO ? (FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false)"
        ((rows,),) = interruptibly(connection, lambda: connection.execute(copy, [str(path)]).fetchall())
    unstage(connection, "exported")
    return int(rows)
