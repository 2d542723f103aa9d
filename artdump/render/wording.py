"""Numbers and names as people read them."""

import re
import shlex
from typing import Any

import pandas as pd

from artdump.heap.class_names import simple_name
from artdump_parsers.plurals import counted as counted

NOT_KNOWN = "-"
BAR_EIGHTHS = " ▏▎▍▌▋▊▉"
_COMMAND = re.compile(r"`((?:artdump|am) [\w -]+)`")
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=([KMG]i)?B\b)")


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
    return "unknown" if pd.isna(text) else str(text)


def bar(part: float, whole: float, width: int) -> str:
    """Anything above zero leaves a mark."""
    eighths = max(round(8 * width * part / whole), 1) if part > 0 else 0
    return "█" * (eighths // 8) + BAR_EIGHTHS[eighths % 8].strip()


def short_name(class_name: Any) -> str:
    return simple_name(label(class_name))


def quoted(text: str, most: int) -> str:
    return f'"{text[:most]}"' + ("..." if len(text) > most else "")


def clipped(text: str, most: int) -> str:
    """Keeps both ends, since names differ in their last part as often as in their first."""
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"


def unbreakable(text: str) -> str:
    """A number stays on the line of its unit."""
    return _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text)


def words_and_commands(text: str) -> list[str]:
    """In turn, so that the commands are at the odd places."""
    return _COMMAND.split(text)


def command_line(command: str, file: str) -> str:
    """With the file in place of DUMP, as no more than a name to a shell and to the command."""
    return command.replace("DUMP", shlex.quote(f"./{file}" if file.startswith("-") else file))


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def rows_of(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples(index=False))


def size_if_any(number: Any) -> str:
    return size(number) if number else ""


def known_size(number: Any) -> str:
    """Empty where it is not known, so that a column of nothing else is left out."""
    return "" if pd.isna(number) else size(number)


def java_and_native(java: int, native: int) -> str:
    return size(java) + (f" and {size(native)} of native memory" if native else "")


def estimate(expected: Any, low: Any, high: Any) -> str:
    return size(expected) if low == high else f"an estimated {size(expected)} ({size(low)} to {size(high)})"


def size_range(low: Any, high: Any) -> str:
    return "exact" if low == high else f"{size(low)} to {size(high)}"


def percent(fraction: Any) -> str:
    return NOT_KNOWN if pd.isna(fraction) else f"{100 * fraction:.1f}%"


def signed(number: Any, shown: str) -> str:
    """`shown` is the number as it is otherwise written."""
    return "+" + shown if pd.notna(number) and number > 0 else shown


def size_change(number: Any) -> str:
    return signed(number, size(number))


def count_change(number: Any) -> str:
    return signed(number, count(number))
