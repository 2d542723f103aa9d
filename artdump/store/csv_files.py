"""Writes batches as CSV. Each distinct text is guarded and quoted once, and a kernel lays out the rows."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from artdump.core.batches import ROOT_DOMINATOR, ROOT_ID, holds_ids, numbered
from artdump.core.printable import spreadsheet_lines
from artdump_parsers.compute.columns import NULL, Bytes, Ids, Integers, Longs, starts_from_counts
from artdump_parsers.compute.kernels import kernel

_NEEDS_QUOTES = re.compile(r'^(?:[^",\n]*+[",].*)?$', re.MULTILINE)
_LONGEST_NUMBER = 20
_BYTES_AT_ONCE = 1 << 24
_ZERO, _LETTER_A, _LETTER_X, _COMMA, _NEWLINE = b"0ax,\n"
_NUMBER = -2
"""In place of a word: the cell is a number."""


class _Cells(NamedTuple):
    """A column. Each cell is one of `words`, or NULL, or else its number written in `base`."""

    words: list[bytes]
    choices: Integers
    numbers: Ids
    base: int = 10


def write_csv(batches: Iterable[pd.DataFrame], path: Path) -> int:
    """Returns the number of rows."""
    lengths: list[int] = []

    def counted(batch: pd.DataFrame) -> pd.DataFrame:
        lengths.append(len(batch))
        return batch

    with path.open("wb") as file:
        file.writelines(csv_chunks(map(counted, batches), is_reversible=True))
    return sum(lengths)


def csv_chunks(batches: Iterable[pd.DataFrame], is_reversible: bool = False) -> Iterator[bytes]:
    """Each is whole lines of UTF-8."""
    categories: dict[str, list[bytes]] = {}
    for position, batch in enumerate(batches):
        if position == 0:
            yield b",".join(_words(batch.columns)) + b"\n"
        yield from _lines([_cells(batch[name], categories, is_reversible) for name in batch.columns])


def _words(values: Iterable[object], is_reversible: bool = False) -> list[bytes]:
    if not (texts := list(map(str, values))):
        return []
    lines = spreadsheet_lines(texts, is_reversible).replace('"', '""')
    # Quotes tell an empty text from a null.
    return _NEEDS_QUOTES.sub(r'"\g<0>"', lines).encode().split(b"\n")


def _cells(column: "pd.Series[Any]", categories: dict[str, list[bytes]], is_reversible: bool) -> _Cells:
    """`categories` keeps the words of categorical columns from one batch to the next."""
    no_numbers = np.zeros(len(column), np.uint64)
    if holds_ids(column):
        ids = column.to_numpy()
        choices = np.select([ids == 0, ids == ROOT_ID], [NULL, 0], _NUMBER)
        return _Cells(_words([ROOT_DOMINATOR]), choices, ids, 16)
    if column.dtype.kind == "i" and not (column < 0).any():
        numbers = column.to_numpy(np.uint64, na_value=0)
        return _Cells([], np.where(column.isna(), NULL, _NUMBER), numbers)
    if isinstance(column.dtype, pd.CategoricalDtype):
        if (name := str(column.name)) not in categories:
            categories[name] = _words(column.cat.categories, is_reversible)
        return _Cells(categories[name], column.cat.codes.to_numpy(np.int64), no_numbers)
    choices, distinct = numbered(np.where(column.isna(), np.array(None), column.to_numpy(object)).tolist())
    return _Cells(_words(distinct, is_reversible), choices, no_numbers)


def _lines(columns: list[_Cells]) -> Iterable[bytes]:
    words = [word for column in columns for word in column.words]
    starts = starts_from_counts(np.fromiter(map(len, words), np.int64, len(words)))
    firsts = starts_from_counts(np.array([len(column.words) for column in columns]))
    choices = np.stack(
        [each.choices + first * (each.choices >= 0) for each, first in zip(columns, firsts, strict=False)]
    )
    numbers = np.stack([column.numbers for column in columns])
    bases = np.array([column.base for column in columns], np.uint64)
    longest_line = sum(max([_LONGEST_NUMBER, *map(len, column.words)]) + 1 for column in columns)
    pool, text = np.frombuffer(b"".join(words), np.uint8), np.empty(_BYTES_AT_ONCE + longest_line, np.uint8)
    row = 0
    while row < choices.shape[1]:
        row, length = _fill(pool, starts, choices, numbers, bases, row, _BYTES_AT_ONCE, text)
        yield text[:length].tobytes()


@kernel
def _fill(
    pool: Bytes, starts: Longs, choices: Longs, numbers: Ids, bases: Ids, row: int, enough: int, text: Bytes
) -> tuple[int, int]:
    """Writes lines from `row` on until there are `enough` bytes. Returns the next row, and the bytes."""
    end = 0
    while row < choices.shape[1] and end < enough:
        for column in range(len(bases)):
            choice = choices[column, row]
            if choice >= 0:
                for place in range(starts[choice], starts[choice + 1]):
                    text[end] = pool[place]
                    end += 1
            elif choice == _NUMBER:
                number, base = numbers[column, row], bases[column]
                if base == 16:
                    text[end], text[end + 1] = _ZERO, _LETTER_X
                    end += 2
                first = end
                while number or end == first:
                    digit = np.int64(number % base)
                    text[end] = _ZERO + digit if digit < 10 else _LETTER_A + digit - 10
                    number //= base
                    end += 1
                for step in range((end - first) // 2):
                    text[first + step], text[end - 1 - step] = text[end - 1 - step], text[first + step]
            text[end] = _COMMA
            end += 1
        text[end - 1] = _NEWLINE
        row += 1
    return row, end
