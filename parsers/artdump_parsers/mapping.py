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
_FIELD = re.compile(r"^[ \t]*([^\s#(]+)[ \t]+([^\s(]+)[ \t]+->[ \t]+([^\s#]+)", re.MULTILINE)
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
        for type_name, name, obfuscated in _FIELD.findall(self._text, self._start, self._end):
            limits.check_name_length(self._path, len(name.encode()))
            # A field that was moved here from another class has that one's name in front.
            found.setdefault(obfuscated, []).append(MappedField(type_name, name.rpartition(".")[2]))
        return found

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


def read_mapping(path: str | os.PathLike[str]) -> Mapping:
    source = open_source(path, lambda head: b"->" in head or head.startswith(b"#"))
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
