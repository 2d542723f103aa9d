"""The file that says what an exported folder holds. Every later release must read what this one writes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from artdump.core.batches import SQL_TYPES
from artdump.store.file_formats import FILE_FORMATS
from artdump_parsers.errors import InputError
from artdump_parsers.notices import Notice, Severity, is_complete, loss, warning

MANIFEST_NAME = "artdump-export.json"
VERSION = 2
"""Rises only if an older release would misread the folder. New tables, columns and keys leave it alone.

In version 1, CSV's guards and escapes could not be undone, and all tables had one format.
"""

TABLE_NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class StoredTable:
    rows: int
    columns: dict[str, str]
    """Each with its SQL type."""
    notices: tuple[Notice, ...]
    """Beyond those of the whole export."""
    format: str
    checksum: int | None
    """The file's CRC-32; None for one that version 1 wrote."""
    has_values: bool
    is_exact: bool = True
    """False for a CSV file that version 1 wrote."""


@dataclass(frozen=True)
class Manifest:
    format: str
    notices: tuple[Notice, ...]
    tables: dict[str, StoredTable]
    source: int | None
    """Equal for the exports of one input."""

    @property
    def all_notices(self) -> list[Notice]:
        """What one table cannot tell leaves the export as a whole complete."""
        tables_by_notice: dict[Notice, list[str]] = {}
        for name, table in self.tables.items():
            for notice in table.notices:
                tables_by_notice.setdefault(notice.as_warning(), []).append(name)
        return [
            *self.notices,
            *(each.prefixed(f"in {', '.join(names)}: ") for each, names in tables_by_notice.items()),
        ]

    def file_name(self, table: str) -> str:
        return f"{table}.{self.tables[table].format}"

    def write(self, folder: Path) -> None:
        document = {
            "version": VERSION,
            "format": self.format,
            "source": self.source,
            "complete": is_complete(self.all_notices),
            "warnings": list(map(str, self.all_notices)),
            "notices": [each._asdict() for each in self.notices],
            "tables": {
                name: {**vars(table), "notices": [each._asdict() for each in table.notices]}
                for name, table in self.tables.items()
            },
        }
        (folder / MANIFEST_NAME).write_text(json.dumps(document, indent=1) + "\n", "utf-8")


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
    tables = {
        name: StoredTable(
            each["rows"],
            each["columns"],
            _notices(each.get("notices", ())),
            each.get("format", document["format"]),
            each.get("checksum"),
            each.get("has_values", name == "strings"),
            each.get("is_exact", False),
        )
        for name, each in document["tables"].items()
    }
    types = {each for table in tables.values() for each in table.columns.values()}
    if not (
        {document["format"], *(each.format for each in tables.values())} <= set(FILE_FORMATS)
        and all(map(TABLE_NAME.fullmatch, tables))
        and types <= set(SQL_TYPES.values())
    ):
        raise ValueError
    notices = _notices(document["notices"]) if "notices" in document else _from_sentences(document)
    return Manifest(document["format"], notices, tables, document.get("source"))


def _notices(stored: Any) -> tuple[Notice, ...]:
    return tuple(
        Notice(str(each["code"]), Severity(each["severity"]), str(each["cause"]), str(each["advice"]))
        for each in stored
    )


def _from_sentences(document: Any) -> tuple[Notice, ...]:
    """Version 1 may have only `complete` and `warnings`, of which the first then says what was lost."""
    notices = [warning("exported", str(each)) for each in document["warnings"]]
    if not document["complete"]:
        notices[:1] = [loss("exported", notices[0].cause if notices else "the exported input was partial")]
    return tuple(notices)
