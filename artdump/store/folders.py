"""Writes tables into a folder. No file appears there until all are whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from artdump.core import atomic
from artdump.core.batches import Source, Table, column_types
from artdump.core.file_names import fit_stem
from artdump.core.watched_inputs import require_unchanged
from artdump.store.csv_files import write_csv
from artdump.store.database import import_duckdb, write_parquet
from artdump.store.manifest import MANIFEST_NAME, TABLE_NAME, Manifest, StoredTable, read_manifest
from artdump_parsers.errors import UsageError
from artdump_parsers.io.signatures import INPUT_MAGICS


def check_writer(file_format: str) -> None:
    if file_format == "parquet":
        import_duckdb("Parquet", ", or export as CSV")


def write_folder(source: Source, names: Sequence[str], folder: Path, file_format: str) -> Manifest:
    """An earlier export is replaced as a whole, lest its tables pass for this heap's."""
    check_writer(file_format)
    if unfit := [name for name in names if not TABLE_NAME.fullmatch(name)]:
        raise UsageError(f"the table name {unfit[0]!r} must be of small letters, digits and _.")
    if unfit := [name for name in names if fit_stem(name) != name]:
        raise UsageError(f"not every system can have a file named {unfit[0]!r}. Rename that table.")
    files = [f"{name}.{file_format}" for name in names]
    try:
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with atomic.as_one_step(folder):
                _replaceable(folder, files)
            with atomic.draft_in(folder) as drafts:
                drafts.mkdir()
                tables = {
                    name: _write_table(source.tables[name], drafts / file, file_format)
                    for name, file in zip(names, files, strict=True)
                }
                manifest = Manifest(file_format, source.complete, source.warnings, tables)
                manifest.write(drafts)
                require_unchanged(source.complete)
                _move_in(drafts, folder, files)
        finally:
            with suppress(OSError):
                if is_new and not any(folder.iterdir()):
                    folder.rmdir()
    except OSError as error:
        is_file = isinstance(error, FileExistsError)
        cause = "it is no folder" if is_file else error.strerror.lower() if error.strerror else str(error)
        raise UsageError(f"{folder}: cannot export here: {cause}. Choose another folder.") from error
    return manifest


def _move_in(drafts: Path, folder: Path, files: Sequence[str]) -> None:
    """The manifest goes first and comes last, so that it never describes a mixture."""
    with atomic.as_one_step(folder):
        for file in [MANIFEST_NAME, *_replaceable(folder, files)]:
            (folder / file).unlink(missing_ok=True)
        for file in [*files, MANIFEST_NAME]:
            atomic.replace(drafts / file, folder / file)


def _replaceable(folder: Path, files: Sequence[str]) -> list[str]:
    """The files of an earlier export. Refuses if any other is in the way."""
    earlier = []
    if (folder / MANIFEST_NAME).exists():
        manifest = read_manifest(folder)
        earlier = [manifest.file_name(name) for name in manifest.tables]
    for file in [*files, *earlier]:
        path = folder / file
        if path.exists() and (file not in earlier or not path.is_file() or _may_be_dump(path)):
            raise UsageError(f"{path}: no export wrote this, so none replaces it. Choose another folder.")
    return earlier


def _may_be_dump(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(max(map(len, INPUT_MAGICS))).startswith(INPUT_MAGICS)


def _write_table(table: Table, path: Path, file_format: str) -> StoredTable:
    columns: dict[str, str] = {}

    def noted() -> Iterator[pd.DataFrame]:
        for batch in table():
            columns.update(column_types(batch))
            yield batch

    rows = (write_parquet if file_format == "parquet" else write_csv)(noted(), path)
    return StoredTable(rows, columns)
