"""Rewrites a budget file so that some dumps pass it. What the user wrote stays, comments included."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import ParseError
from tomlkit.items import SingleKey, Table

from artdump.android.gate.budgets import VERSION, Budget, Budgets
from artdump.android.gate.headroom import with_headroom
from artdump.android.gate.scenarios import Scenario, is_absent, require_names
from artdump.android.leaks.fingerprints import class_word
from artdump.android.leaks.tables import descriptions
from artdump.core.byte_sizes import parse_size
from artdump.core.printable import printable
from artdump.core.settings_file import read_text
from artdump_parsers.errors import InputError, UsageError

_OWNERS_IN_A_NEW_FILE = 5
_NATIVE_TOTAL = Budget("total", None, "native_bytes")
# A limit of nothing would fail on the first small bitmap.
_LEAST_NATIVE_TOTAL = 900 << 10
_DROPPED = "\0"
_DROPPED_HEADER = re.compile(rf"^[ \t]*\[{_DROPPED}\].*\n?", re.MULTILINE)


class Update(NamedTuple):
    change: str
    subject: str
    detail: str


def updated_text(budgets: Budgets, scenarios: Sequence[Scenario]) -> tuple[str, list[Update]]:
    for each in scenarios:
        if each.loss:
            cause = f"{each.loss.cause}, so its figures would make false budgets"
            raise InputError(each.android.heap.origin.path, cause, "Use a whole dump")
        if budgets.processes and each.process not in (None, *budgets.processes):
            raise UsageError(
                f"{budgets.path} is for {budgets.processes[0]}, but {each.name} is a dump of {each.process}."
                " Give that process its own file with --budget."
            )
    require_names(budgets, scenarios, [each for each in budgets.budgets if each.scope != "owner"])
    is_new = not Path(str(budgets.path)).exists()
    text = f"version = {VERSION}\n" if is_new else read_text(str(budgets.path))
    editor = _Editor(tomlkit.parse(text.replace("\r\n", "\n")), budgets, scenarios)
    editor.record_processes()
    editor.set_limits(is_new)
    if not budgets.checks_leaks or editor.accept_leaks():
        editor.document["version"] = VERSION
    edited = _DROPPED_HEADER.sub("", tomlkit.dumps(editor.document))
    return edited.replace("\n", "\r\n" if "\r\n" in text else "\n"), editor.updates


class _Editor:
    def __init__(self, document: Any, budgets: Budgets, scenarios: Sequence[Scenario]) -> None:
        self.document, self._budgets, self._scenarios = document, budgets, scenarios
        self.updates: list[Update] = []

    def record_processes(self) -> None:
        names = {each.process for each in self._scenarios}
        if not self._budgets.processes and None not in names:
            self.document["process"] = (
                _texts(sorted(map(str, names))) if len(names) > 1 else _texts(map(str, names))[0]
            )

    def set_limits(self, is_new: bool) -> None:
        """Growth is a policy, which no dump can tell."""
        old = {each[:3]: each for each in self._budgets.budgets}
        for budget in list(old.values()):
            if budget.scope == "owner" and is_absent(budget, self._scenarios):
                del old[budget[:3]]
                if _drop(self.document["owner"], str(budget.subject)):
                    self.updates.append(Update("dropped", budget.heading, "it is in none of these dumps"))
        wanted = [each for each in old.values() if not each.is_growth]
        if is_new:
            measurers = [each.measurer for each in self._scenarios]
            owners = dict.fromkeys(
                name for each in measurers for name in each.largest_own_statics(_OWNERS_IN_A_NEW_FILE)
            )
            wanted = [Budget("total", None, "bytes")]
            wanted += filter(
                self._largest,
                (Budget("owner", name, each) for name in owners for each in ("bytes", "native_bytes")),
            )
        if any(each.scope == "total" for each in wanted) and _NATIVE_TOTAL[:3] not in old:
            wanted.append(_NATIVE_TOTAL)
        for budget in wanted:
            if (amount := self._largest(budget)) is not None:
                is_native_total = budget[:3] == _NATIVE_TOTAL[:3]
                self._set(
                    budget,
                    with_headroom(budget, amount or _LEAST_NATIVE_TOTAL * is_native_total),
                    budget[:3] in old,
                )

    def _largest(self, budget: Budget) -> int | None:
        measurers = [each.measurer for each in self._scenarios if not each.measurer.why_unknown(budget)]
        return max(
            (amount for each in measurers if (amount := each.measure(budget)) is not None), default=None
        )

    def _set(self, budget: Budget, limit: int | str, existed: bool) -> None:
        table = self.document.setdefault(
            budget.scope, tomlkit.table(is_super_table=budget.subject is not None)
        )
        if budget.subject is not None:
            if budget.subject not in table:
                table[_key(budget.subject)] = tomlkit.table()
            table = table[budget.subject]
        subject, amount = f"{budget.heading} {budget.measure}", parse_size(str(limit)) or 0
        if not existed:
            self.updates.append(Update("added", subject, str(limit)))
        elif amount != budget.limit:
            change = "raised" if amount > budget.limit else "lowered"
            self.updates.append(Update(change, subject, f"from {table[budget.measure]} to {limit}"))
        else:
            return
        table[budget.measure] = limit

    def accept_leaks(self) -> bool:
        """False if a fingerprint of version 1 has to stay, since these dumps cannot show its leak."""
        section = self.document.setdefault("leaks", tomlkit.table())
        before, listed = self._budgets.accepted or {}, section.setdefault("accepted", tomlkit.array())
        found, words, heirs = dict[str, set[str]](), dict[str, str](), dict[str, str]()
        for scenario in self._scenarios:
            for cause, text in zip(scenario.leaks.causes, descriptions(scenario.leaks), strict=True):
                found.setdefault(cause.fingerprint, set()).update(cause.classes)
                words.setdefault(cause.fingerprint, text)
                for old in scenario.old_fingerprints.get(cause.fingerprint, ()):
                    heirs.setdefault(old, cause.fingerprint)
        has_doubts, classes = any(each.doubts for each in self._scenarios), dict[str, list[str]]()
        for place, fingerprint in reversed(list(enumerate(map(str, listed)))):
            known = before[fingerprint] or ()
            # Dumps that never loaded a class say nothing of its leaks.
            unseen = [name for name in known if has_doubts or name not in self._loaded]
            if fingerprint in found or unseen or has_doubts:
                classes[fingerprint] = sorted({*unseen, *found.get(fingerprint, ())})
                if new := sorted(found.get(fingerprint, set()) - set(known)) if known else ():
                    self.updates.append(Update("accepted", fingerprint, f"now also with {', '.join(new)}"))
            elif (heir := heirs.get(fingerprint)) and heir not in classes and heir not in before:
                listed[place], classes[heir] = heir, sorted(found[heir])
                self.updates.append(Update("renamed", heir, f"it was {fingerprint} in version 1"))
            else:
                del listed[place]
                self.updates.append(Update("dropped", fingerprint, "the leak is in none of these dumps"))
        new = [each for each in found if each not in classes]
        for fingerprint in new:
            classes[fingerprint] = sorted(found[fingerprint])
            self.updates.append(Update("accepted", fingerprint, words[fingerprint]))
        if new:
            section["accepted"] = _extended(listed, {each: words[each] for each in new})
        self._set_classes(section, {key: names for key, names in sorted(classes.items()) if names})
        return self._budgets.version > 1 or all(classes.values())

    @cached_property
    def _loaded(self) -> set[str]:
        return {class_word(name) for each in self._scenarios for name in each.android.heap.classes.names}

    def _set_classes(self, section: Any, classes: dict[str, list[str]]) -> None:
        if not classes:
            _drop(section, "classes")
            return
        table = section.setdefault(
            "classes", tomlkit.table() if _has_header(section) else tomlkit.inline_table()
        )
        for gone in table.keys() - classes.keys():
            del table[gone]
        table.update({key: _texts(names) for key, names in classes.items() if table.get(key) != names})


def _extended(listed: Any, comments: dict[str, str]) -> Any:
    """tomlkit cannot add a line with a comment to an array that it has read."""
    text = listed.as_string().removesuffix("]").rstrip()
    added = "".join(
        f'\n    "{fingerprint}", # {printable(comment)}' for fingerprint, comment in comments.items()
    )
    try:
        return tomlkit.array(f"{text}{added}\n]")
    except ParseError:
        last = text.rindex(listed[-1].as_string()) + len(listed[-1].as_string())
        return tomlkit.array(f"{text[:last]},{text[last:]}{added}\n]")


def _has_header(table: Any) -> bool:
    """One that was written inline, or with dotted keys, can have no table with a header in it."""
    return isinstance(table, Table) and not table.is_super_table()


def _drop(parent: Any, key: str) -> bool:
    """tomlkit counts the comments above a header to the table before, so only the header and keys go."""
    if _has_header(table := parent.get(key)):
        was_there = table.display_name != _DROPPED
        table.clear()
        table.display_name = _DROPPED
        return bool(was_there)
    return parent.pop(key, None) is not None


def _key(name: str) -> Any:
    return SingleKey(name, original=_visible(SingleKey(name).as_string()))


def _texts(texts: Iterable[str]) -> Any:
    return tomlkit.array(_visible(tomlkit.item(list(texts)).as_string()))


def _visible(toml: str) -> str:
    """With invisible characters as escapes, lest they hide something in a review."""
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in toml)
