"""Leak rules, as read from TOML."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from artdump.core.settings_file import check_keys, read_settings, texts_in
from artdump_parsers.errors import UsageError

_BUILT_IN = Path(__file__).with_name("rules.toml")
_TESTS: dict[str, type | tuple[type, ...]] = {
    "equals": (bool, int, str, list),
    "differs": (bool, int, str, list),
    "above": int,
    "null": bool,
    "instance_of": (str, list),
    "not_instance_of": (str, list),
    "matches": str,
    "absent_from": str,
}
_RULE_KEYS: dict[str, type | tuple[type, ...]] = {
    "name": str,
    "class": (str, list),
    "verdict": str,
    "why": str,
    "subject": str,
    "when": list,
}


class Verdict(Enum):
    LEAK = "leak"
    GONE = "gone"
    """Labels an object on a leak's path, but is no leak of its own."""
    ALIVE = "alive"
    NONE = "none"
    """Only for other rules to refer to."""


@dataclass(frozen=True)
class Condition:
    paths: tuple[tuple[str, ...], ...]
    """Fields to follow; the first path that exists is used. An empty one is the object itself."""
    test: str
    operand: Any
    if_absent: bool | None


@dataclass(frozen=True)
class Rule:
    """Rules of one name are alternatives."""

    name: str
    classes: tuple[str, ...]
    verdict: Verdict = Verdict.LEAK
    why: str | None = None
    conditions: tuple[Condition, ...] = ()
    subject: tuple[str, ...] = ()
    """Fields that lead to the object that the verdict is about."""
    is_users: bool = False
    is_from_pattern: bool = False
    """Whether `classes` are those that matched a pattern, which misses any that have lost their names."""


def read_rules(extra_files: Iterable[str | os.PathLike[str]] = ()) -> list[Rule]:
    rules: list[Rule] = []
    for path in (_BUILT_IN, *extra_files):
        name = os.fspath(path)
        listed = check_keys(name, read_settings(path), {"rule": list}, ["rule"])["rule"]
        added = [_rule(f"{name}: rule {number}", each) for number, each in enumerate(listed, 1)]
        rules += [replace(rule, is_users=path is not _BUILT_IN) for rule in added]
        names = {rule.name for rule in rules}
        for condition in (condition for rule in added for condition in rule.conditions):
            if condition.test == "matches" and condition.operand not in names:
                raise UsageError(
                    f"{name}: `matches` names the rule `{condition.operand}`, and there is none."
                )
    return rules


def _rule(where: str, table: object) -> Rule:
    given = check_keys(where, table, _RULE_KEYS, ["name", "class"])
    verdict = given.get("verdict", Verdict.LEAK.value)
    if verdict not in [each.value for each in Verdict]:
        raise UsageError(
            f"{where} has the verdict `{verdict}`; choose from {', '.join(each.value for each in Verdict)}."
        )
    return Rule(
        name=given["name"],
        classes=texts_in(f"{where}: `class`", given["class"]),
        verdict=Verdict(verdict),
        why=given.get("why"),
        conditions=tuple(_condition(f"{where}: a condition", each) for each in given.get("when", [])),
        subject=tuple(filter(None, given.get("subject", "").split("."))),
    )


def _condition(where: str, table: object) -> Condition:
    given = check_keys(where, table, {"field": (str, list), "if_absent": bool, **_TESTS})
    tests = [key for key in given if key in _TESTS]
    if len(tests) != 1:
        raise UsageError(f"{where} needs exactly one of {', '.join(_TESTS)}.")
    test, operand = tests[0], given[tests[0]]
    if test.endswith("instance_of") or (test in ("equals", "differs") and isinstance(operand, str | list)):
        operand = texts_in(f"{where}: `{test}`", operand)
    paths = texts_in(f"{where}: `field`", given.get("field", ""))
    return Condition(
        tuple(tuple(filter(None, path.split("."))) for path in paths), test, operand, given.get("if_absent")
    )
