"""Leak rules, libraries and known leaks, as read from TOML."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, reduce
from operator import add, or_
from pathlib import Path
from typing import Any, NamedTuple

from artdump.core.settings_file import Keys, check_keys, read_settings, texts_in
from artdump_parsers.errors import UsageError

_BUILT_IN = [Path(__file__).with_name(f"{name}.toml") for name in ("rules", "libraries", "known_leaks")]
_VERSION = 1
_FAR_API_LEVEL = 1000
_TEXTS = (str, list)
_NAMING_RULES = ("matches", "subject_of", "not_subject_of")
_TESTS: Keys = {
    "equals": (bool, int, str, list),
    "differs": (bool, int, str, list),
    "above": int,
    "null": bool,
    "instance_of": (str, list),
    "not_instance_of": (str, list),
    **dict.fromkeys(_NAMING_RULES, str),
    "absent_from": str,
}
_RULE_KEYS: Keys = {
    "name": str,
    "class": (str, list),
    "verdict": str,
    "why": str,
    "subject": _TEXTS,
    "subject_matches": str,
    "part": bool,
    "optional": bool,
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
    subjects: tuple[tuple[str, ...], ...] = ()
    """Fields that lead to the objects that the verdict is about."""
    subject_matches: str | None = None
    is_part: bool = False
    """Whether a leak takes its headline from a leaked object that this one leads to, if there is one."""
    is_optional: bool = False
    is_users: bool = False
    is_from_pattern: bool = False
    """Whether `classes` are those that matched a pattern, which misses any that have lost their names."""


class Library(NamedTuple):
    name: str
    classes: tuple[str, ...]
    """Patterns, each of which stands for the nested classes too."""
    fields: tuple[str, ...]
    """Empty for all."""
    fix: str | None
    """None for plain containers."""
    restarts: bool
    """Whether the way to it is chance, and so no part of a fingerprint."""


class Reference(NamedTuple):
    """A field that holds more or less than it seems to."""

    holders: Rule
    field: str
    holds_referent: bool


class KnownLeak(NamedTuple):
    name: str
    through: tuple[str, ...]
    """Fields with their classes, or classes that are roots."""
    why: str
    api_levels: range


class RuleBook(NamedTuple):
    rules: tuple[Rule, ...] = ()
    libraries: tuple[Library, ...] = ()
    references: tuple[Reference, ...] = ()
    known_leaks: tuple[KnownLeak, ...] = ()

    def __or__(self, other: "RuleBook") -> "RuleBook":
        return RuleBook._make(map(add, self, other))


def read_rules(extra_files: Iterable[str | os.PathLike[str]] = ()) -> RuleBook:
    book = _built_in()
    for path in extra_files:
        added = read_book(path)
        book |= added._replace(rules=tuple(replace(rule, is_users=True) for rule in added.rules))
        for rule in (*added.rules, *(each.holders for each in added.references)):
            named = [each.operand for each in rule.conditions if each.test in _NAMING_RULES]
            if absent := {*named, rule.subject_matches} - {None, *(each.name for each in book.rules)}:
                raise UsageError(f"{os.fspath(path)}: it names the rule `{absent.pop()}`, and there is none.")
    return book


@cache
def _built_in() -> RuleBook:
    return reduce(or_, map(read_book, _BUILT_IN))


def read_book(path: str | os.PathLike[str]) -> RuleBook:
    name = os.fspath(path)
    readers = {"rule": _rule, "library": _library, "reference": _reference, "known": _known_leak}
    listed = check_keys(name, read_settings(path, _VERSION)[1], dict.fromkeys(readers, list))
    if not listed:
        raise UsageError(f"{name}: it has no [[rule]], nor any other table.")
    parts: list[Any] = [
        tuple(read(f"{name}: {key} {number}", each) for number, each in enumerate(listed.get(key, ()), 1))
        for key, read in readers.items()
    ]
    return RuleBook(*parts)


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
        subjects=_paths(f"{where}: `subject`", given.get("subject", [])),
        subject_matches=given.get("subject_matches"),
        is_part=given.get("part", False),
        is_optional=given.get("optional", False),
    )


def _condition(where: str, table: object) -> Condition:
    given = check_keys(where, table, {"field": (str, list), "if_absent": bool, **_TESTS})
    tests = [key for key in given if key in _TESTS]
    if len(tests) != 1:
        raise UsageError(f"{where} needs exactly one of {', '.join(_TESTS)}.")
    test, operand = tests[0], given[tests[0]]
    if test.endswith("instance_of") or (test in ("equals", "differs") and isinstance(operand, str | list)):
        operand = texts_in(f"{where}: `{test}`", operand)
    return Condition(
        _paths(f"{where}: `field`", given.get("field", "")), test, operand, given.get("if_absent")
    )


def _paths(where: str, value: str | list[Any]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(filter(None, path.split("."))) for path in texts_in(where, value))


def _library(where: str, table: object) -> Library:
    keys: Keys = {"name": str, "class": _TEXTS, "field": _TEXTS, "fix": str, "restarts": bool}
    given = check_keys(where, table, keys, ["name", "class"])
    classes, fields = (texts_in(f"{where}: `{key}`", given.get(key, [])) for key in ("class", "field"))
    return Library(given["name"], classes, fields, given.get("fix"), given.get("restarts", False))


def _reference(where: str, table: object) -> Reference:
    keys = {"class": str, "field": str, "holds": str, "when": list}
    given = check_keys(where, table, keys, ["class", "field", "holds"])
    if given["holds"] not in ("nothing", "referent"):
        raise UsageError(f'{where} has `holds` = {given["holds"]!r}; choose "nothing" or "referent".')
    holders = _rule(where, {"name": "", "class": given["class"], "when": given.get("when", [])})
    return Reference(holders, given["field"], given["holds"] == "referent")


def _known_leak(where: str, table: object) -> KnownLeak:
    keys: Keys = {"name": str, "through": _TEXTS, "why": str, "since": int, "until": int}
    given = check_keys(where, table, keys, ["name", "through", "why"])
    levels = range(given.get("since", 0), given.get("until", _FAR_API_LEVEL) + 1)
    return KnownLeak(given["name"], texts_in(f"{where}: `through`", given["through"]), given["why"], levels)
