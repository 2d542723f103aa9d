"""Builds or reads a record by its Construct declaration, quickly where it is only a row of numbers."""

import struct
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, BinaryIO

from construct import Container, FormatField, GreedyBytes

_LISTS = ("constants", "statics", "fields", "elements", "frames", "sites", "samples")
_DEFAULTS: dict[str, object] = {"reserved": (0, 0), "data": b"", "text": b"", **dict.fromkeys(_LISTS, ())}


def pack(declaration: Any, members: Mapping[str, Any]) -> bytes:
    """Members that are left out are zero or empty."""
    defaults, build = _plan(declaration)
    complete = {**defaults, **members}
    if len(complete) > len(defaults):
        raise TypeError(f"unknown members {sorted(members.keys() - defaults)}; choose from {list(defaults)}")
    return build(complete)


def unpack(declaration: Any, stream: BinaryIO) -> Any:
    """Only for a row of numbers."""
    names, row = _row(declaration)
    return Container(zip(names, row.unpack(stream.read(row.size)), strict=True))


@cache
def _row(declaration: Any) -> tuple[list[str], struct.Struct]:
    formats = "".join(member.subcon.fmtstr.removeprefix(">") for member in declaration.subcons)
    return [member.name for member in declaration.subcons], struct.Struct(">" + formats)


@cache
def _plan(declaration: Any) -> tuple[dict[str, object], Callable[[dict[str, Any]], bytes]]:
    defaults = {member.name: _DEFAULTS.get(member.name, 0) for member in declaration.subcons}
    kinds = [member.subcon for member in declaration.subcons]
    has_tail = kinds[-1:] == [GreedyBytes]
    numbers = kinds[:-1] if has_tail else kinds
    if not all(isinstance(kind, FormatField) for kind in numbers):
        return defaults, declaration.build
    # Construct takes ten times as long, which shows with a phone's hundreds of thousands of names.
    row = struct.Struct(">" + "".join(kind.fmtstr.removeprefix(">") for kind in numbers))

    def build(members: dict[str, Any]) -> bytes:
        values = list(members.values())
        tail: bytes = values.pop() if has_tail else b""
        return row.pack(*values) + tail

    return defaults, build
