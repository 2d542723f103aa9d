"""Many short texts, decoded only when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from artdump_parsers.compute.columns import (
    Bools,
    Bytes,
    Integers,
    Longs,
    concatenated_ranges,
    starts_from_counts,
)


def decode_modified_utf8(raw: bytes) -> str:
    """Java's UTF-8, in which NUL has two bytes and a character past U+FFFF is two surrogates."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        pass
    try:
        units = raw.replace(b"\xc0\x80", b"\0").decode(errors="surrogatepass")
    except UnicodeDecodeError:
        return raw.decode(errors="replace")
    return with_halves_escaped(
        units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    )


def with_halves_escaped(text: str) -> str:
    """No format can hold half a surrogate pair, so it is spelled out as in Java's source."""
    return text.encode(errors="backslashreplace").decode()


@dataclass(frozen=True)
class Names:
    """A column of names: name `i` is `data[starts[i]:starts[i] + lengths[i]]`."""

    data: Bytes
    starts: Longs
    lengths: Longs

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Names":
        encoded = [text.encode() for text in texts]
        lengths = np.array([len(text) for text in encoded], np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts_from_counts(lengths)[:-1], lengths)

    @classmethod
    def joined(cls, *columns: "Names") -> "Names":
        data = np.concatenate([each.data[concatenated_ranges(each.starts, each.lengths)] for each in columns])
        lengths = np.concatenate([each.lengths for each in columns])
        return cls(data, starts_from_counts(lengths)[:-1], lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, row: int) -> str:
        start = self.starts.item(row)
        return decode_modified_utf8(self.data[start : start + self.lengths.item(row)].tobytes())

    def take(self, rows: Integers) -> "Names":
        return Names(self.data, self.starts[rows], self.lengths[rows])

    def to_list(self) -> list[str]:
        data = memoryview(self.data)  # type: ignore[arg-type]
        spans = zip(self.starts.tolist(), (self.starts + self.lengths).tolist(), strict=True)
        return [decode_modified_utf8(bytes(data[start:end])) for start, end in spans]

    def equal_to(self, text: str) -> Bools:
        return self._begin_with(text, self.lengths == len(text.encode()))

    def starting_with(self, text: str) -> Bools:
        return self._begin_with(text, self.lengths >= len(text.encode()))

    def _begin_with(self, text: str, long_enough: Bools) -> Bools:
        rows = np.flatnonzero(long_enough)
        for position, byte in enumerate(text.encode()):
            rows = rows[self.data[self.starts[rows] + position] == byte]
        matches = np.zeros(len(self), np.bool_)
        matches[rows] = True
        return matches
