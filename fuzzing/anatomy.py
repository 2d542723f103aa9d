"""Where the numbers and records of a sound file lie."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from construct import FormatField, Struct

Coding = Literal["big", "little", "varint", "decimal"]


class Number(NamedTuple):
    """A length, count, tag, id, offset or value."""

    start: int
    end: int
    coding: Coding
    owner: int | None = None
    """The id of the record that it is part of. Written into a link, that makes a cycle."""
    lengths: tuple["Number", ...] = ()
    """Those that count its bytes."""

    @property
    def bits(self) -> int:
        return 8 * (self.end - self.start) if self.coding in ("big", "little") else 64

    def read(self, data: bytes) -> int:
        raw = data[self.start : self.end]
        if self.coding == "varint":
            return sum((byte & 0x7F) << 7 * position for position, byte in enumerate(raw))
        return int(raw) if self.coding == "decimal" else int.from_bytes(raw, self.coding)

    def encode(self, value: int) -> bytes:
        """Never in fewer bytes than it has now, unless it is text."""
        value %= 1 << self.bits
        if self.coding == "varint":
            count = max(self.end - self.start, -(-value.bit_length() // 7))
            return bytes(value >> 7 * at & 0x7F | 0x80 * (at < count - 1) for at in range(count))
        return b"%d" % value if self.coding == "decimal" else value.to_bytes(self.bits // 8, self.coding)


class Span(NamedTuple):
    """A record or a text."""

    start: int
    end: int
    lengths: tuple[Number, ...] = ()


@dataclass
class Anatomy:
    """Parts are listed by what they mean, so that a rare kind is mutated as often as a common one."""

    data: bytes
    numbers: defaultdict[str, list[Number]] = field(default_factory=lambda: defaultdict(list))
    records: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    texts: defaultdict[str, list[Span]] = field(default_factory=lambda: defaultdict(list))
    ids: list[int] = field(default_factory=list)
    keeps_offsets: bool = False
    """Whether parts are found by offset, so that a record can be overwritten but hardly moved."""

    def add_struct(
        self, name: str, struct: Struct, at: int, owner: int | None = None, lengths: tuple[Number, ...] = ()
    ) -> int:
        """Notes the integers of a declaration of fixed size, and returns where it ends."""
        for member in struct.subcons:
            inner, end = getattr(member, "subcon", member), at + member.sizeof()
            if isinstance(inner, FormatField):
                coding: Coding = "big" if inner.fmtstr.startswith(">") else "little"
                self.numbers[f"{name}.{member.name}"].append(Number(at, end, coding, owner, lengths))
            elif isinstance(inner, Struct):
                self.add_struct(f"{name}.{member.name}", inner, at, owner, lengths)
            at = end
        return at
