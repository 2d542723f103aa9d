"""Commands that hand tables to other tools: files, and SQL."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import artdump
from artdump.analyses.owners import owners
from artdump.batch.kinds import has_dumps, is_device
from artdump.cli.command import INPUT_PATH, command, path_argument, paths_argument, stacked
from artdump.cli.declared import options_of
from artdump.cli.destination import check_inputs
from artdump.cli.loading import Loading, loading_options
from artdump.cli.output import Output, output_options
from artdump.cli.status import Exit, tell
from artdump.store.file_formats import FILE_FORMATS
from artdump_parsers.errors import cause_of
from artdump_parsers.io.text import decode_text

_source_options = stacked(
    [
        options_of(owners),
        click.option(
            "--values", is_flag=True, help="Add the table of strings, and other contents that may be private."
        ),
        click.option("--device", is_flag=True, help="Use the tables of `device`, even for one file."),
    ]
)


@command(
    "Write a heap's or a device's tables as Parquet or CSV.",
    "app.hprof -o tables",
    "app.hprof -o tables --format csv --table objects",
    "dumps/ -o device-tables",
)
@paths_argument
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="FOLDER",
    required=True,
    type=click.Path(file_okay=False),
    help="Write here. It replaces an earlier export, or with --table adds to one of the same dump.",
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(FILE_FORMATS),
    default="parquet",
    help="By default, parquet.",
)
@click.option("--table", "names", metavar="NAME", multiple=True, help="Only this table. May be repeated.")
@_source_options
@loading_options
def export(
    paths: tuple[str, ...], folder: str, file_format: str, names: tuple[str, ...], **source: Any
) -> Exit:
    """Write a file for each table. A dump or a boot set gives the tables of every analysis, and its
    objects, references and roots. Several paths, or a folder of dumps, give those of `device`.
    """
    check_inputs([*paths, *source["loading"].files])
    files = _open(paths, **source).export(folder, format=file_format, tables=names)
    return Output().emit("export", artdump.Result({"files": files}, arguments={"folder": folder}))


@command(
    "Query a heap's, a device's or an export's tables.",
    "app.hprof",
    'app.hprof "SELECT space, count(*) FROM objects GROUP BY ALL"',
    "tables/ --file query.sql --format csv",
)
@path_argument("origin", metavar="PATH")
@click.argument("query", required=False)
@click.option("-f", "--file", metavar="FILE", type=INPUT_PATH, help="Read the query from this file.")
@_source_options
@loading_options
@output_options
def sql(origin: str, query: str | None, file: str | None, output: Output, **source: Any) -> Exit:
    """Run one SELECT in DuckDB over the tables that `export` can write, computing only those it uses.
    Without a query, list the tables and their columns. A QUERY of - is read from standard input.

    PATH is a dump, a boot set, a folder of dumps, or a folder that `export` wrote.
    """
    if query is not None and file is not None:
        raise click.UsageError("Give a QUERY or --file, not both.")
    query_file = "-" if query == "-" else file
    output.check([origin, *source["loading"].files, *filter(None, [query_file]), *_exported_files(origin)])
    from artdump.store.queries import check_query

    if query_file is not None:
        query = _read_query(query_file)
    if query is not None:
        # Before a large dump is read.
        check_query(query)
    tables = _open([origin], **source)
    if query is None:
        name, table = "columns", tables.columns()
    else:
        name, table = "rows", tables.sql(query, limit=output.rows_needed)
    return output.emit(name, artdump.Result({name: table}, arguments={"values": tables.has_values}), origin)


def _read_query(file: str) -> str:
    if file == "-" and sys.stdin is None:
        raise artdump.UsageError("standard input is closed. Give the query as an argument.")
    if file == "-" and sys.stdin.isatty():
        tell("note", f"type the query, and end it with Ctrl-{'Z and Enter' if os.name == 'nt' else 'D'}.")
    try:
        return decode_text(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise artdump.UsageError(f"{file}: cannot read the query: {cause_of(error)}.") from error
    except UnicodeDecodeError as error:
        raise artdump.UsageError(f"{file}: the query is not UTF-8 text.") from error


def _exported_files(path: str) -> list[str]:
    """Empty unless `export` wrote this folder."""
    from artdump.store.manifest import MANIFEST_NAME, read_manifest

    path = str(Path(path).parent) if Path(path).name == MANIFEST_NAME else path
    if not os.path.exists(Path(path, MANIFEST_NAME)):  # noqa: PTH110 (Path raises if it may not look)
        return []
    manifest = read_manifest(Path(path))
    return [str(Path(path, name)) for name in (MANIFEST_NAME, *map(manifest.file_name, manifest.tables))]


def _open(
    paths: Sequence[str], device: bool, values: bool, retain: str, loading: Loading
) -> "artdump.Tables":
    for_one_dump = {"values": values, "retain": retain != owners.parameters["retain"].default}
    if len(paths) == 1 and not device and (exported := _exported_files(paths[0])):
        if not has_dumps(paths[0], exported):
            loading.refuse_for_an_export(**for_one_dump)
            return artdump.Tables(Path(exported[0]).parent)
        tell("note", f"reading the dumps in {paths[0]}. For the export beside them, name {exported[0]}.")
    if device or is_device(paths):
        return artdump.Tables(artdump.analyze_device(paths, **loading.for_a_device(**for_one_dump)))
    return artdump.Tables(loading.load(paths[0]), values=values, retain=retain)
