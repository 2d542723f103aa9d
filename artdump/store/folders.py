"""Writes tables into a folder. No file appears there until all are whole."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from artdump.core import atomic
from artdump.core.arguments import one_of
from artdump.core.base_names import with_base_names
from artdump.core.file_names import fit_stem
from artdump.core.frames import text_column
from artdump.core.result import Result, batches_of
from artdump.store.catalogs import Catalog, ComputedCatalog, ResultCatalog
from artdump.store.csv_files import write_csv
from artdump.store.earlier_exports import checksum_of, earlier_tables
from artdump.store.file_formats import FILE_FORMATS
from artdump.store.manifest import MANIFEST_NAME, TABLE_NAME, Manifest, StoredTable
from artdump.store.parquet_files import parquet_writer
from artdump_parsers.compute.blocks import side_by_side
from artdump_parsers.errors import AnyPath, UsageError


def export_tables(
    catalog: Catalog, folder: AnyPath, file_format: str, tables: str | Iterable[str] | None
) -> Result:
    """Returns the table `files`."""
    one_of("format", file_format, FILE_FORMATS)
    if not isinstance(catalog, ComputedCatalog):
        raise UsageError("this is an export already. Name the dump that it came from.")
    if isinstance(catalog, ResultCatalog):
        # Its notices name files too.
        catalog = ResultCatalog(with_base_names(catalog.result))
    names = list(dict.fromkeys([tables] if isinstance(tables, str) else tables or catalog.exported_names))
    if unknown := [name for name in names if name not in catalog.names]:
        raise catalog.no_table(unknown[0])
    manifest, sizes = _write_folder(catalog, names, Path(folder), file_format, is_partial=bool(tables))
    written = {
        "table": text_column(names),
        "file": text_column([manifest.file_name(name) for name in names]),
        "rows": [manifest.tables[name].rows for name in names],
        "bytes": sizes,
    }
    return Result({"files": pd.DataFrame(written)}, manifest.all_notices)


def _write_folder(
    catalog: ComputedCatalog, names: Sequence[str], folder: Path, file_format: str, is_partial: bool
) -> tuple[Manifest, list[int]]:
    """Also returns the files' sizes."""
    if unfit := [name for name in names if not TABLE_NAME.fullmatch(name)]:
        raise UsageError(f"the table name {unfit[0]!r} must be of small letters, digits and _.")
    if unfit := [name for name in names if fit_stem(name) != name]:
        raise UsageError(f"not every system can have a file named {unfit[0]!r}. Rename that table.")
    files = [f"{name}.{file_format}" for name in names]
    source = catalog.source()

    def earlier() -> tuple[dict[str, StoredTable], list[str]]:
        return earlier_tables(folder, files, names, catalog, source if is_partial else None)

    try:
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with atomic.as_one_step(folder):
                earlier()
            with atomic.draft_in(folder) as drafts:
                drafts.mkdir(mode=0o700)
                paths = [drafts / file for file in files]
                tables = _write_tables(catalog, dict(zip(names, paths, strict=True)), file_format, is_partial)
                with ThreadPoolExecutor() as pool:
                    for name, each in zip(names, pool.map(checksum_of, paths), strict=True):
                        tables[name] = replace(tables[name], checksum=each)
                sizes = [path.stat().st_size for path in paths]
                with atomic.as_one_step(folder):
                    kept, outdated = earlier()
                    manifest = Manifest(file_format, catalog.notices, kept | tables, source)
                    manifest.write(drafts)
                    _move_in(drafts, folder, files, outdated, catalog.has_values)
        finally:
            with suppress(OSError):
                if is_new and not any(folder.iterdir()):
                    folder.rmdir()
    except OSError as error:
        cause = (
            "it is no folder"
            if isinstance(error, FileExistsError)
            else error.strerror.lower()
            if error.strerror
            else str(error)
        )
        raise UsageError(f"{folder}: cannot export here: {cause}. Choose another folder.") from error
    return manifest, sizes


def _move_in(
    drafts: Path, folder: Path, files: Sequence[str], outdated: Sequence[str], is_private: bool
) -> None:
    """The manifest goes first and comes last, so that it never describes a mixture."""
    for file in [*files, MANIFEST_NAME]:
        atomic.inherit_mode(drafts / file, folder / file, is_private)
    for file in [MANIFEST_NAME, *outdated]:
        (folder / file).unlink(missing_ok=True)
    for file in [*files, MANIFEST_NAME]:
        atomic.replace(drafts / file, folder / file)


def _write_tables(
    catalog: ComputedCatalog, paths: dict[str, Path], file_format: str, is_partial: bool
) -> dict[str, StoredTable]:
    def write_all(names: list[str]) -> dict[str, StoredTable]:
        own = [paths[name] for name in names]
        with parquet_writer(own) if file_format == "parquet" else nullcontext(write_csv) as write:
            return {name: _write_table(catalog, name, paths[name], write) for name in names}

    # The long tables are written while the others are computed. A table that was asked for may be a timing.
    long = [name for name in paths if name in catalog.long_names and not is_partial]
    of_short, of_long = side_by_side(
        lambda: write_all([name for name in paths if name not in long]),
        lambda: write_all(long) if long else {},
    )
    return {name: (of_short | of_long)[name] for name in paths}


def _write_table(
    catalog: ComputedCatalog, name: str, path: Path, write: Callable[[Iterable[pd.DataFrame], Path], int]
) -> StoredTable:
    result = with_base_names(catalog.result_with(name))
    rows = write(batches_of(result, name), path)
    of_input = {each.as_warning() for each in catalog.notices}
    own_notices = tuple(each for each in result.notices if each.as_warning() not in of_input)
    return StoredTable(rows, catalog.columns(name), own_notices, path.suffix[1:], None, catalog.has_values)
