"""Reads an R8 or ProGuard mapping. Members are parsed only for the classes that are asked about."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from artdump_parsers import limits
from artdump_parsers.errors import InputError
from artdump_parsers.io.opening import open_source
from artdump_parsers.io.text import decode_text

# A member's line has a space in what precedes its arrow, so a class's line may be indented too.
_CLASS = re.compile(r"^[ \t]*([^\s#]+)[ \t]+->[ \t]+([^\s:]+)[ \t]*:[ \t]*(?:#.*)?$", re.MULTILINE)
# R8's notes on a field are comments on the lines after it.
_FIELD = re.compile(
    r"^[ \t]*([^\s#(]+)[ \t]+([^\s(]+)[ \t]+->[ \t]+([^\s#]+).*((?:\n[ \t]*#.*)*)", re.MULTILINE
)
_RESIDUAL_TYPE = re.compile(r"""["']signature["']\s*:\s*["']([A-Z[])""")
_SOURCE_FILE = re.compile(r"""^[ \t]*#.*["']fileName["']\s*:\s*["']([^"'\n]+)""", re.MULTILINE)
_CLASS_ID = "$r8$classId"
_REMOVED = "R8$$REMOVED$$CLASS$$"
_IN_A_BUNDLE = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map"
# A line number is a Java int.
_LINE = r"([0-9]{1,10})"
_METHOD = re.compile(
    rf"^[ \t]*(?:{_LINE}:{_LINE}:)?[^\s#:]+[ \t]+([^\s(]+)\([^)\n]*\)"
    rf"(?::{_LINE}(?::{_LINE})?)?[ \t]+->[ \t]+([^\s#]+)",
    re.MULTILINE,
)


class MappedField(NamedTuple):
    type: str
    name: str
    first_class: str
    """The one from which R8 moved it here, or empty."""
    residual_type: str
    """The first letter of its descriptor, if R8 changed its type; else empty."""


@dataclass
class MappedClass:
    name: str
    _path: str
    _text: str
    _start: int
    _end: int

    @cached_property
    def fields(self) -> dict[str, list[MappedField]]:
        """By obfuscated name, which fields of different types may share."""
        found: dict[str, list[MappedField]] = {}
        for type_name, name, obfuscated, notes in _FIELD.findall(self._text, self._start, self._end):
            limits.check_name_length(self._path, len(name.encode()))
            (first_class, _, bare), residual = name.rpartition("."), _RESIDUAL_TYPE.search(notes)
            found.setdefault(obfuscated, []).append(
                MappedField(type_name, bare, first_class, residual[1] if residual else "")
            )
        return found

    @cached_property
    def source_file(self) -> str | None:
        found = _SOURCE_FILE.search(self._text, self._start, self._end)
        return found[1] if found else None

    def merged_classes(self) -> list[str]:
        """If R8 merged others into it: those whose constructors or overrides are now in its own."""
        if self._text.find(_CLASS_ID, self._start, self._end) < 0:
            return []
        methods = [
            (each[2].rpartition("."), each[5]) for each in _METHOD.findall(self._text, self._start, self._end)
        ]
        own = {(bare, obfuscated) for (owner, _, bare), obfuscated in methods if not owner}
        return [owner for (owner, _, bare), new in methods if owner and (bare == new or (bare, new) in own)]

    def frame(self, method: str, line: int | None) -> tuple[str, str, int | None]:
        """The class, method and line in the source. Of methods inlined into each other, the innermost."""
        for first, last, name, source_first, source_last, obfuscated in _METHOD.findall(
            self._text, self._start, self._end
        ):
            if obfuscated == method and (not first or line is None or int(first) <= line <= int(last)):
                if source_first and line is not None:
                    line = int(source_first) + (
                        line - int(first) if first and source_last not in ("", source_first) else 0
                    )
                owner, _, bare = name.rpartition(".")
                return owner or self.name, bare, line
        return self.name, method, line


@dataclass(frozen=True)
class Mapping:
    path: str
    classes: dict[str, MappedClass]
    """By obfuscated name."""

    @cached_property
    def by_clear_name(self) -> dict[str, MappedClass]:
        return {each.name: each for each in self.classes.values()}

    @cached_property
    def surviving(self) -> frozenset[str]:
        """The clear names of those that the app still has."""
        return frozenset(each.name for name, each in self.classes.items() if not name.startswith(_REMOVED))


def read_mapping(path: str | os.PathLike[str]) -> Mapping:
    source = open_source(path, lambda head: b"->" in head or head.startswith(b"#"), _IN_A_BUNDLE)
    text = decode_text(source.data.data, "replace").replace("\r\n", "\n").replace("\r", "\n")
    lines = list(_CLASS.finditer(text))
    if not lines or source.losses:
        cause = (
            str(source.losses[0])
            if source.losses
            else "this is no R8 or ProGuard mapping: it has no line like `a.Clear -> a.b:`"
        )
        raise InputError(source.path, cause, "Name the build's mapping.txt")
    limits.check_name_length(source.path, max(len(line[1].encode()) for line in lines))
    ends = [*(line.start() for line in lines[1:]), len(text)]
    return Mapping(
        source.path,
        {
            line[2]: MappedClass(line[1], source.path, text, line.end(), end)
            for line, end in zip(lines, ends, strict=True)
        },
    )
