"""The budget file, and what it may say."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from artdump.core.byte_sizes import parse_size
from artdump.core.settings_file import check_keys, read_settings, texts_in
from artdump_parsers.errors import UsageError

GROWTH = "growth_"
VERSION = 2
MEASURES = ("bytes", "native_bytes", "instances")
_SCOPES = ("total", "class", "owner")
_PERCENTAGE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*%\s*")
_FINGERPRINT = re.compile("[0-9a-f]{12}")


class Budget(NamedTuple):
    scope: str
    subject: str | None
    measure: str
    limit: int = 0
    percentage: float | None = None
    """Of the baseline, in place of the limit."""
    is_optional: bool = False

    @property
    def is_growth(self) -> bool:
        return self.measure.startswith(GROWTH)

    @property
    def amount(self) -> str:
        """One of MEASURES."""
        return self.measure.removeprefix(GROWTH)

    @property
    def heading(self) -> str:
        return f"[{self.scope}]" if self.subject is None else f'[{self.scope}."{self.subject}"]'


@dataclass(frozen=True)
class Budgets:
    path: str | None = None
    version: int = VERSION
    processes: tuple[str, ...] = ()
    budgets: tuple[Budget, ...] = ()
    checks_leaks: bool = True
    accepted: Mapping[str, tuple[str, ...] | None] | None = None
    """By fingerprint: the classes that may leak there, if the file says. None if it has no such list."""
    expect_gone: tuple[str, ...] = ()
    rule_files: tuple[Path, ...] = ()

    @property
    def files(self) -> list[str]:
        """Those that a check reads for them."""
        return [str(each) for each in (self.path, *self.rule_files) if each]


def read_budgets(path: str) -> Budgets:
    version, settings = read_settings(path, VERSION)
    check_keys(path, settings, {**dict.fromkeys([*_SCOPES, "leaks"], dict), "process": (str, list)})
    budgets = _budgets_in(path, "total", None, settings.get("total", {}))
    for scope in _SCOPES[1:]:
        for subject, table in settings.get(scope, {}).items():
            budgets += _budgets_in(path, scope, subject, table)
    where, lists = f"{path}: [leaks]", ("accepted", "expect_gone", "rules")
    leaks = check_keys(
        where, settings.get("leaks", {}), {"check": bool, "classes": dict, **dict.fromkeys(lists, list)}
    )
    accepted, expect_gone, rules = (texts_in(f"{where}: `{key}`", leaks.get(key, [])) for key in lists)
    if wrong := [each for each in accepted if not _FINGERPRINT.fullmatch(each)]:
        raise UsageError(
            f"{where} accepts {wrong[0]!r}, which is no fingerprint. Copy one from `artdump leaks`."
        )
    where, listed = f"{path}: [leaks.classes]", leaks.get("classes", {})
    check_keys(where, listed, dict.fromkeys(listed, list))
    classes = {key: texts_in(f"{where}: `{key}`", names) for key, names in listed.items()}
    return Budgets(
        path,
        version,
        texts_in(f"{path}: `process`", settings.get("process", [])),
        tuple(budgets),
        leaks.get("check", True),
        {each: classes.get(each) for each in accepted} if "accepted" in leaks else None,
        expect_gone,
        tuple(Path(path).parent / each for each in rules),
    )


def nearest_file(name: str) -> str | None:
    """In this folder, or above it within the repository."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / name).exists():
            return os.path.relpath(folder / name)
        if (folder / ".git").exists():
            break
    return None


def _budgets_in(path: str, scope: str, subject: str | None, table: Any) -> list[Budget]:
    where = f"{path}: {Budget(scope, subject, '').heading}"
    if isinstance(table, dict) and any(isinstance(each, dict) for each in table.values()):
        raise UsageError(
            f'{where} holds another table. Put a name with dots in quotes, as in [{scope}."a.B"].'
        )
    keys = [prefix + measure for prefix in ("", GROWTH) for measure in MEASURES]
    limits = dict(
        check_keys(where, table, {**dict.fromkeys(keys, (int, str)), "instances": int, "optional": bool})
    )
    is_optional = limits.pop("optional", False)
    if subject is not None and not limits:
        raise UsageError(f"{where} sets no limit. Give it one of {', '.join(keys)}.")
    return [
        Budget(scope, subject, key, *_limit(where, key, value), is_optional) for key, value in limits.items()
    ]


def _limit(where: str, key: str, value: int | str) -> tuple[int, float | None]:
    if isinstance(value, int) and value >= 0:
        return value, None
    if key.startswith(GROWTH) and (found := _PERCENTAGE.fullmatch(str(value))):
        return 0, float(found[1])
    amount = parse_size(str(value)) if key.endswith("bytes") else None
    if amount is None:
        forms = [*['a size such as "40 MB"'] * key.endswith("bytes"), *['"5%"'] * key.startswith(GROWTH)]
        raise UsageError(
            f"{where}: `{key}` is {value!r}. Write {', or '.join(['a number from 0 up', *forms])}."
        )
    return amount, None
