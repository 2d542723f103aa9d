"""Decides what becomes of the export that a folder has already. Nothing that a user changed is lost."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from artdump.store.catalogs import ComputedCatalog, ExportCatalog
from artdump.store.manifest import MANIFEST_NAME, Manifest, StoredTable, read_manifest
from artdump.store.queries import run_query
from artdump_parsers.errors import UsageError
from artdump_parsers.io.scratch import mapped

_CHANGED = -1
_PARQUET_END = b"PAR1"
# A copy of a folder gives its files slightly different times.
_SECONDS_TO_COPY = 0.1


def earlier_tables(
    folder: Path, files: Sequence[str], names: Sequence[str], catalog: ComputedCatalog, source: int | None
) -> tuple[dict[str, StoredTable], list[str]]:
    """The tables that stay, and the files that go. Refuses if any other file is in the way of `files`.

    With a `source`, only some tables are written. The others stay, and so must be of that source too.
    """
    kept, outdated = {}, []
    if (folder / MANIFEST_NAME).exists():
        manifest = read_manifest(folder)
        others = [name for name in manifest.tables if name not in names and source is not None]
        if others and source != manifest.source and not _seems_the_same(folder, manifest, catalog):
            raise UsageError(
                f"{folder}: its table {others[0]!r} may be of another dump,"
                " and --table neither mixes nor deletes. Export all tables, or choose another folder."
            )
        for name, table in manifest.tables.items():
            path = folder / manifest.file_name(name)
            if name in others:
                # The new manifest's time will say nothing of a file of version 1.
                is_unjudged = table.checksum is None and path.exists()
                checksum = _CHANGED if not is_unjudged or _was_changed(path, table) else checksum_of(path)
                kept[name] = replace(table, checksum=checksum) if is_unjudged else table
            elif path.exists() and _was_changed(path, table):
                raise UsageError(
                    f"{path}: it has changed since it was exported, and no export replaces that."
                    " Move it, or choose another folder."
                )
            else:
                outdated.append(path.name)
    for file in files:
        if (folder / file).exists() and file not in outdated:
            raise UsageError(
                f"{folder / file}: no export wrote this, so none replaces it. Choose another folder."
            )
    return kept, outdated


def checksum_of(path: Path) -> int:
    with path.open("rb") as file:
        return zlib.crc32(mapped(file).data)


def _seems_the_same(folder: Path, manifest: Manifest, catalog: ComputedCatalog) -> bool:
    """Version 1 has no checksum of its source, so the summary has to tell."""
    if manifest.source is not None or "summary" not in manifest.tables or "summary" not in catalog.names:
        return False
    summaries = (
        run_query(ExportCatalog(folder), "FROM summary", 1).rows,
        catalog.result_with("summary").summary,
    )
    if not all({"file", "records"} <= set(each) and len(each) for each in summaries):
        return False
    return len({(PurePath(each.file[0]).name, each.records[0], each.objects[0]) for each in summaries}) == 1


def _was_changed(path: Path, table: StoredTable) -> bool:
    if not path.is_file():
        return True
    if table.checksum is not None:
        return checksum_of(path) != table.checksum
    # Version 1 has no checksums, but wrote its manifest last.
    with path.open("rb") as file:
        content = mapped(file)
    if table.format == "csv":
        is_whole = (content == ord("\n")).sum() == table.rows + 1
    else:
        is_whole = content[-len(_PARQUET_END) :].tobytes() == _PARQUET_END
    return (
        not is_whole
        or path.stat().st_mtime > path.with_name(MANIFEST_NAME).stat().st_mtime + _SECONDS_TO_COPY
    )
