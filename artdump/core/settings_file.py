"""Reads the TOML files that users write, and says exactly where one is wrong."""

import difflib
import os
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from artdump_parsers.errors import InputError, UsageError, cause_of
from artdump_parsers.io.signatures import INPUT_MAGICS
from artdump_parsers.io.text import decode_text

Keys = Mapping[str, type | tuple[type, ...]]


def read_text(path: str | os.PathLike[str]) -> str:
    try:
        raw = Path(path).read_bytes()
    except OSError as error:
        raise InputError(path, cause_of(error), "Check the path") from error
    if raw.startswith(INPUT_MAGICS) and b"\0" in raw:
        raise UsageError(f"{os.fspath(path)}: this is a dump or an archive. Name a TOML file instead.")
    try:
        return decode_text(raw)
    except UnicodeDecodeError as error:
        raise UsageError(f"{os.fspath(path)}: this is not UTF-8 text. Save it as UTF-8.") from error


def read_settings(path: str | os.PathLike[str], newest: int) -> tuple[int, dict[str, Any]]:
    """Its version, and the rest."""
    name = os.fspath(path)
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{name}: this is not valid TOML: {error}.") from error
    version = settings.pop("version", None)
    if type(version) is int and version > newest:
        raise UsageError(
            f"{name}: it has version {version}, and this artdump reads up to {newest}. Update artdump."
        )
    if type(version) is not int or version < 1:
        older = ", or `version = 1` if an earlier release wrote it" * (newest > 1)
        raise UsageError(f"{name}: it needs `version = {newest}` ahead of any table{older}.")
    return version, settings


def check_keys(where: str, table: object, allowed: Keys, required: Collection[str] = ()) -> dict[str, Any]:
    """`where` names the file and the table."""
    if not isinstance(table, dict):
        raise UsageError(f"{where} must be a table.")
    for key, value in table.items():
        if key not in allowed:
            close = difflib.get_close_matches(key, allowed, 1)
            advice = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(allowed)}."
            raise UsageError(f"{where} has an unknown key `{key}`. {advice}")
        kinds = allowed[key]
        if type(value) not in (kinds if isinstance(kinds, tuple) else (kinds,)):
            raise UsageError(f"{where} has `{key}` = {value!r}, which is of the wrong type.")
    for key in required:
        if key not in table:
            raise UsageError(f"{where} lacks the key `{key}`.")
    return table


def texts_in(where: str, value: str | list[Any]) -> tuple[str, ...]:
    listed = [value] if isinstance(value, str) else value
    if not all(isinstance(each, str) for each in listed):
        raise UsageError(f"{where} must be text, or a list of texts.")
    return tuple(listed)
