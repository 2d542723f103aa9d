"""`python -m benchmarks.csv_writers DUMP` sets our CSV kernel beside the libraries that could replace it.

Each writes the same batches, which are made beforehand. Only ours also guards against formulas.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import pandas as pd

import artdump
from artdump.core.batches import joined
from artdump.core.result import batches_of
from artdump.store.csv_files import write_csv
from artdump.store.database import scratch_database, stage

_ROUNDS = 3


def _with_duckdb(batches: list[pd.DataFrame], path: Path) -> None:
    with scratch_database([str(path)]) as connection:
        stage(connection, "written", batches)
        connection.execute("COPY written TO ? (FORMAT csv, USE_TMP_FILE false)", [str(path)])


def _with_pandas(batches: list[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for position, batch in enumerate(batches):
            joined([batch]).to_csv(file, index=False, header=position == 0)


_WRITERS: dict[str, Callable[[list[pd.DataFrame], Path], object]] = {
    "kernel": write_csv,
    "DuckDB": _with_duckdb,
    "pandas": _with_pandas,
}


@click.command(help=__doc__)
@click.argument("dump", type=click.Path(exists=True))
def main(dump: str) -> None:
    graph = artdump.load(dump).run("graph")
    tables = [list(batches_of(graph, name)) for name in ("objects", "references")]
    seconds: dict[str, list[float]] = {name: [] for name in _WRITERS}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(_ROUNDS):
            for name, write in _WRITERS.items():
                start = time.perf_counter()
                for batches in tables:
                    write(batches, Path(folder, "table.csv"))
                seconds[name].append(time.perf_counter() - start)
    for name, taken in seconds.items():
        click.echo(
            f"{name}: {min(taken):.2f} s, {min(taken) / min(seconds['kernel']):.1f} times the kernel's"
        )


if __name__ == "__main__":
    main()
