"""Numbers and tables as people read them."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from tabulate import tabulate

from artdump.core.printable import printable
from artdump_parsers.plurals import counted as counted

WIDTH = 80
NOT_KNOWN = "-"
_BAR_EIGHTHS = " ▏▎▍▌▋▊▉"
ASCII_FALLBACKS = str.maketrans({"█": "#", "→": "->"} | dict.fromkeys(_BAR_EIGHTHS[1:], "|"))
"""For a console that cannot show the characters that reports draw with."""


def count(number: Any) -> str:
    return NOT_KNOWN if pd.isna(number) else f"{number:,}"


def size(number: Any) -> str:
    if pd.isna(number):
        return NOT_KNOWN
    if abs(number) < 1000:
        return f"{round(number):,} B"
    for unit in ("KiB", "MiB", "GiB"):  # noqa: B007
        number /= 1024
        if abs(round(number, 1)) < 1000:
            break
    return f"{number:,.1f} {unit}"


def share(part: Any, whole: Any) -> str:
    if pd.isna(part) or pd.isna(whole) or not whole:
        return NOT_KNOWN
    percent = 100 * part / whole
    if 0 < percent < 0.1:
        return "<0.1%"
    return f"{percent:.1f}%" if percent else "0%"


def flag_word(word: Any) -> str:
    return NOT_KNOWN if pd.isna(word) else f"{word:#x}"


def label(text: Any) -> str:
    return "unknown" if pd.isna(text) else printable(text)


def bar(part: float, whole: float, width: int) -> str:
    """Anything above zero leaves a mark."""
    eighths = max(round(8 * width * part / whole), 1) if part > 0 else 0
    return "█" * (eighths // 8) + _BAR_EIGHTHS[eighths % 8].strip()


def paragraph(*sentences: str) -> str:
    # A number stays on the line of its unit, and a command on one line.
    text = " ".join(filter(None, sentences)).replace("`artdump ", "`artdump\N{NO-BREAK SPACE}")
    for unit in ("B", "KiB", "MiB", "GiB"):
        text = text.replace(f" {unit}", f"\N{NO-BREAK SPACE}{unit}")
    wrapped = textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
    return wrapped.replace("\N{NO-BREAK SPACE}", " ")


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def rows_of(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples(index=False))


def grid(headers: Sequence[str], rows: Iterable[Sequence[str]], alignments: str) -> str:
    """`alignments` has a `<` or a `>` for each column."""
    aligned = [{"<": "left", ">": "right"}[each] for each in alignments]
    # As a first row, the headers get no extra padding.
    return tabulate([headers, *rows], tablefmt="plain", disable_numparse=True, colalign=aligned)


def rest_note(shown: int, total: int, noun: str, plural: str | None = None) -> str:
    if shown >= total:
        return ""
    return f"The first {shown:,} of {counted(total, noun, plural)}; --limit N shows more."


def estimate(expected: Any, low: Any, high: Any) -> str:
    return size(expected) if low == high else f"an estimated {size(expected)} ({size(low)} to {size(high)})"


def size_range(low: Any, high: Any) -> str:
    return "exact" if low == high else f"{size(low)} to {size(high)}"


def percent(fraction: Any) -> str:
    return NOT_KNOWN if pd.isna(fraction) else f"{100 * fraction:.1f}%"


def signed(number: Any, shown: str) -> str:
    """`shown` is the number as it is otherwise written."""
    return "+" + shown if pd.notna(number) and number > 0 else shown
