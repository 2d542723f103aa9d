"""Decides what becomes of the export that a folder has already. Nothing that a user changed is lost."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from artdump.core.result import batches_of
from artdump.store.catalogs import ComputedCatalog
from artdump.store.manifest import MANIFEST_NAME, Manifest, StoredTable, read_manifest
from artdump_parsers.errors import UsageError
from artdump_parsers.io.scratch import mapped

_PARQUET_END = b"PAR1"
# A copy of a folder gives its files slightly different times.
_SECONDS_TO_COPY = 0.1


def earlier_tables(
    folder: Path, files: Sequence[str], names: Sequence[str], catalog: ComputedCatalog, source: int | None
) -> tuple[dict[str, StoredTable], list[str]]:
    """The tables that stay, and the files that go. Refuses if any other file is in the way of `files`.

    Tables stay only if they are of this `source`, lest they pass for this heap's.
    """
    kept, outdated = {}, []
    if (folder / MANIFEST_NAME).exists():
        manifest = read_manifest(folder)
        is_same = source is not None and (source == manifest.source or _seems_the_same(manifest, catalog))
        for name, table in manifest.tables.items():
            path = folder / manifest.file_name(name)
            if is_same and name not in names:
                kept[name] = table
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


def _seems_the_same(manifest: Manifest, catalog: ComputedCatalog) -> bool:
    """Version 1 does not name its source, so the number of objects has to tell."""
    if manifest.source is not None or "objects" not in manifest.tables or "objects" not in catalog.names:
        return False
    return manifest.tables["objects"].rows == sum(
        map(len, batches_of(catalog.result_with("objects"), "objects"))
    )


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
