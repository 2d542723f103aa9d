"""Commands that hand tables to other tools: files, and SQL."""

import codecs
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

import artdump
from artdump.cli.destination import check_inputs, write_text
from artdump.cli.options import (
    Command,
    Loading,
    Output,
    loading_options,
    output_options,
    path_argument,
    paths_argument,
    retain_option,
    tell_warnings,
)
from artdump.cli.status import Exit, tell
from artdump.core.printable import printable, spreadsheet_text

_FOR_A_DEVICE = ("android", "pointer_size", "dex", "mapping")


def _source_options(command: Command) -> Command:
    for option in (
        retain_option(),
        click.option("--values", is_flag=True, help="Add the table of strings, which may be private."),
        click.option("--device", is_flag=True, help="Use the tables of `device`, even for one file."),
    ):
        command = option(command)
    return command


@click.command(short_help="Write a heap's or a device's tables as Parquet or CSV.")
@paths_argument
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="FOLDER",
    required=True,
    type=click.Path(file_okay=False),
    help="Write here. An earlier export is replaced, and no other file.",
)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["parquet", "csv"]),
    default="parquet",
    help="By default Parquet, which needs the `sql` extra.",
)
@click.option("--table", "names", metavar="NAME", multiple=True, help="Only this table. May be repeated.")
@_source_options
@loading_options
def export(
    paths: tuple[str, ...], folder: str, file_format: str, names: tuple[str, ...], **source: Any
) -> Exit:
    """Write a file for each table. A dump or a boot set gives the tables of `analyze`, and classes,
    objects, references, roots and owners. Several paths, or a folder of dumps, give those of `device`.

    \b
    Examples:
      artdump export app.hprof -o tables
      artdump export app.hprof -o tables --format csv --table objects
      artdump export dumps/ -o device-tables
    """
    from artdump.render.tables import exported_text
    from artdump.render.wording import ASCII_FALLBACKS
    from artdump.store.folders import check_writer

    check_writer(file_format)
    check_inputs([*paths, *source["loading"].files])
    tables = _open(paths, **source)
    files = tables.export(folder, format=file_format, tables=names)
    result = artdump.Result({"files": files}, complete=tables.complete, warnings=tables.warnings)
    tell_warnings(result)
    write_text(None, [exported_text(result, folder)], ASCII_FALLBACKS)
    return Exit.DONE if result.complete else Exit.PARTIAL


@click.command(short_help="Query a heap's, a device's or an export's tables.")
@path_argument("origin", metavar="PATH")
@click.argument("query", required=False)
@click.option(
    "-f", "--file", metavar="FILE", type=click.Path(readable=False), help="Read the query from this file."
)
@_source_options
@loading_options
@output_options
def sql(origin: str, query: str | None, file: str | None, output: Output, **source: Any) -> Exit:
    """Run one SELECT in DuckDB over the tables that `export` would write, computing only those it uses.
    Without a query, list the tables and their columns. A QUERY of - is read from standard input.

    PATH is a dump, a boot set, a folder of dumps, or a folder that `export` wrote.

    \b
    Examples:
      artdump sql app.hprof
      artdump sql app.hprof "SELECT space, count(*) FROM objects GROUP BY ALL"
      artdump sql tables/ --file query.sql --format csv
    """
    if query is not None and file is not None:
        raise click.UsageError("Give a QUERY or --file, not both.")
    query_file = "-" if query == "-" else file
    output.check([origin, *source["loading"].files, *filter(None, [query_file]), *_exported_files(origin)])
    from artdump.render.formats import markdown_text
    from artdump.render.tables import COLUMNS, ROWS
    from artdump.store.queries import check_query

    if query_file is not None:
        query = _read_query(query_file)
    if query is not None:
        # Before a large dump is read.
        check_query(query)
    tables = _open([origin], **source)
    if query is None:
        view, found = COLUMNS, {"columns": tables.columns()}
    else:
        # PIVOT makes headings of a dump's text.
        guards: dict[str, Callable[[str], str]] = {
            "json": str,
            "csv": spreadsheet_text,
            "markdown": markdown_text,
        }
        rows = tables.sql(query, limit=output.rows_needed)
        view, found = ROWS, {"rows": rows.rename(columns=guards.get(output.format_name, printable))}
    return output.emit(
        view, artdump.Result(found, complete=tables.complete, warnings=tables.warnings), origin
    )


def _read_query(file: str) -> str:
    if file == "-" and sys.stdin is None:
        raise artdump.UsageError("standard input is closed. Give the query as an argument.")
    if file == "-" and sys.stdin.isatty():
        tell("note", f"type the query, and end it with Ctrl-{'Z and Enter' if os.name == 'nt' else 'D'}.")
    try:
        raw = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
        # As Windows PowerShell writes a file.
        is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return raw.decode("utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise artdump.UsageError(f"{file}: cannot read the query: {str(error.strerror).lower()}.") from error
    except UnicodeDecodeError as error:
        raise artdump.UsageError(f"{file}: the query is not UTF-8 text.") from error


def _exported_files(path: str) -> list[str]:
    """Empty unless `export` wrote this folder."""
    from artdump.store.manifest import MANIFEST_NAME, read_manifest

    if not os.path.exists(Path(path, MANIFEST_NAME)):  # noqa: PTH110 (Path raises if it may not look)
        return []
    manifest = read_manifest(Path(path))
    return [str(Path(path, name)) for name in (MANIFEST_NAME, *map(manifest.file_name, manifest.tables))]


def _open(
    paths: Sequence[str], device: bool, values: bool, retain: str, loading: Loading
) -> "artdump.Tables":
    from artdump.batch.kinds import is_device

    is_export = len(paths) == 1 and not device and bool(_exported_files(paths[0]))
    if not (is_export or device or is_device(paths)):
        return artdump.Tables(loading.load(paths[0]), values=values, retain=retain)
    given: dict[str, Any] = vars(loading) | {"values": values, "retain": retain != "soft"}
    del given["limits"]
    shared = {} if is_export else {name: given.pop(name) for name in _FOR_A_DEVICE}
    if unused := next((name for name, value in given.items() if value), None):
        what = "an export" if is_export else "a device"
        raise click.UsageError(f"--{unused.replace('_', '-')} does not apply to {what}.")
    return artdump.Tables(
        paths[0] if is_export else artdump.analyze_device(paths, limits=loading.limits, **shared)
    )
