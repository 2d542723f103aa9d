"""The file that says what an exported folder holds. Every later release must read what this one writes."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from artdump.core.batches import SQL_TYPES
from artdump_parsers.errors import InputError

MANIFEST_NAME = "artdump-export.json"
VERSION = 1
"""Rises only if an older release would misread the folder. New tables, columns and keys leave it alone."""

FILE_FORMATS = ("parquet", "csv")
TABLE_NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class StoredTable:
    rows: int
    columns: dict[str, str]
    """Each with its SQL type."""


@dataclass(frozen=True)
class Manifest:
    format: str
    complete: bool
    warnings: list[str]
    tables: dict[str, StoredTable]

    def file_name(self, table: str) -> str:
        return f"{table}.{self.format}"

    def write(self, folder: Path) -> None:
        text = json.dumps({"version": VERSION} | asdict(self), indent=1)
        (folder / MANIFEST_NAME).write_text(text + "\n", "utf-8")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_NAME
    try:
        document = json.loads(path.read_bytes())
        if document["version"] > VERSION:
            raise InputError(folder, "a later release of artdump exported this", "Upgrade artdump")
        return _checked(document)
    except OSError as error:
        raise InputError(path, str(error.strerror).lower(), "Name a folder that `export` wrote") from error
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(path, "the file is damaged", "Export into a new folder") from error


def _checked(document: Any) -> Manifest:
    """Names become paths, and types become SQL."""
    tables = {name: StoredTable(each["rows"], each["columns"]) for name, each in document["tables"].items()}
    types = {each for table in tables.values() for each in table.columns.values()}
    if not (
        document["format"] in FILE_FORMATS
        and all(map(TABLE_NAME.fullmatch, tables))
        and types <= set(SQL_TYPES.values())
    ):
        raise ValueError
    return Manifest(document["format"], bool(document["complete"]), [*map(str, document["warnings"])], tables)
