"""The budget file: what it may say, and how `--update` rewrites it."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from artdump.core.byte_sizes import parse_size
from artdump.core.printable import printable
from artdump.core.settings_file import VERSION, check_keys, read_settings, read_text, texts_in
from artdump_parsers.errors import UsageError

GROWTH = "growth_"
_MEASURES = {
    "total": ("bytes", "native_bytes", "instances"),
    "class": ("bytes", "native_bytes", "instances"),
    "owner": ("bytes", "native_bytes", "instances"),
}
_FINGERPRINT = re.compile("[0-9a-f]{12}")
_HEADROOM = 1.1


class Budget(NamedTuple):
    scope: str
    subject: str | None
    measure: str
    limit: int = 0

    @property
    def heading(self) -> str:
        return f"[{self.scope}]" if self.subject is None else f'[{self.scope}."{self.subject}"]'


@dataclass(frozen=True)
class Budgets:
    path: str | None = None
    budgets: tuple[Budget, ...] = ()
    checks_leaks: bool = True
    accepted: tuple[str, ...] = ()
    expect_gone: tuple[str, ...] = ()
    rule_files: tuple[Path, ...] = ()


def read_budgets(path: str) -> Budgets:
    settings = check_keys(path, read_settings(path), dict.fromkeys([*_MEASURES, "leaks"], dict))
    budgets = _budgets_in(path, "total", None, settings.get("total", {}))
    for scope in ("class", "owner"):
        for subject, table in settings.get(scope, {}).items():
            budgets += _budgets_in(path, scope, subject, table)
    where = f"{path}: [leaks]"
    leaks = check_keys(
        where,
        settings.get("leaks", {}),
        {"check": bool, "accepted": list, "expect_gone": list, "rules": list},
    )
    accepted, expect_gone, rules = (
        texts_in(f"{where}: `{key}`", leaks.get(key, [])) for key in ("accepted", "expect_gone", "rules")
    )
    if wrong := [each for each in accepted if not _FINGERPRINT.fullmatch(each)]:
        raise UsageError(
            f"{where} accepts {wrong[0]!r}, which is no fingerprint. Copy one from `artdump leaks`."
        )
    return Budgets(
        path,
        tuple(budgets),
        leaks.get("check", True),
        accepted,
        expect_gone,
        tuple(Path(path).parent / each for each in rules),
    )


def _budgets_in(path: str, scope: str, subject: str | None, table: Any) -> list[Budget]:
    where = f"{path}: {Budget(scope, subject, '').heading}"
    if isinstance(table, dict) and any(isinstance(each, dict) for each in table.values()):
        raise UsageError(
            f'{where} holds another table. Put a name with dots in quotes, as in [{scope}."a.B"].'
        )
    keys = [prefix + measure for prefix in ("", GROWTH) for measure in _MEASURES[scope]]
    limits = check_keys(where, table, {key: (int, str) if key.endswith("bytes") else int for key in keys})
    if subject is not None and not limits:
        raise UsageError(f"{where} sets no limit. Give it one of {', '.join(keys)}.")
    return [Budget(scope, subject, key, _amount(f"{where}: `{key}`", value)) for key, value in limits.items()]


def _amount(where: str, value: int | str) -> int:
    if isinstance(value, int) and value >= 0:
        return value
    amount = parse_size(str(value))
    if amount is None:
        raise UsageError(
            f'{where} is {value!r}. Write a number from 0 up, or a size such as "40 MB" or "1.5 MiB".'
        )
    return amount


def updated_text(
    path: str, budgets: Sequence[Budget], measure: Callable[[Budget], int], leaks: Mapping[str, str] | None
) -> str:
    """The file with these budgets set just above what is measured. `leaks` are comments by fingerprint."""
    import tomlkit

    document: Any = tomlkit.parse(read_text(path) if Path(path).exists() else f"version = {VERSION}\n")
    for budget in budgets:
        table = document.setdefault(budget.scope, tomlkit.table(is_super_table=budget.subject is not None))
        if budget.subject is not None:
            if budget.subject not in table:
                table[_key(budget.subject)] = tomlkit.table()
            table = table[budget.subject]
        table[budget.measure] = _with_headroom(budget, measure(budget))
    if leaks is not None:
        section = document.setdefault("leaks", tomlkit.table())
        if set(section.get("accepted", [None])) != set(leaks):
            section["accepted"] = accepted = tomlkit.array()
            for fingerprint, comment in leaks.items():
                accepted.add_line(fingerprint, comment=printable(comment) or None)
            if leaks:
                accepted.add_line(indent="")
    return str(tomlkit.dumps(document))


def _key(name: str) -> Any:
    """With invisible characters as escapes, lest they hide something in a review."""
    from tomlkit.items import SingleKey

    plain = SingleKey(name).as_string()
    return SingleKey(name, original="".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in plain))


def _with_headroom(budget: Budget, amount: int) -> int | str:
    """A class's count of instances is meant exactly; everything else wavers from run to run."""
    if budget.measure == "instances":
        return amount if budget.scope == "class" else math.ceil(amount * _HEADROOM)
    limit = amount * _HEADROOM
    return f"{math.ceil(limit / 2**20)} MiB" if limit >= 10 * 2**20 else f"{math.ceil(limit / 2**10)} KiB"
