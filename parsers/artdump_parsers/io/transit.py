"""What shells and terminals do to a binary file that passes through them, and what of it can be undone."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from artdump_parsers.compute.columns import Bytes
from artdump_parsers.io.opening import Source, spooled
from artdump_parsers.notices import Notice, warning
from artdump_parsers.plurals import counted

MOST_TEXT_AHEAD = 1 << 16
FEWEST_LINE_FEEDS = 3
"""With fewer, it may be chance that each follows a CR."""

COPY_AS_BINARY = "Copy it again with `adb pull`, or with `adb exec-out` outside PowerShell"
REENCODED = (
    "it was re-encoded as text, as by `>` or `|` in PowerShell, which cannot be undone",
    COPY_AS_BINARY,
)
AMBIGUOUS_LINE_ENDS = (
    "its LF bytes were turned into CR LF, as by a text-mode copy, and that cannot be undone for certain",
    COPY_AS_BINARY,
)

_CHUNK = 1 << 22
_SAMPLE = 1 << 20
_CR, _LF = b"\r\n"
# The device's terminal adds one, and adb on Windows another.
_MOST_RETURNS = 2
_FEWEST_REENCODED = 8
_TEXT = re.compile(rb"[\a\t\n\r\x1b\x20-\xff]*")


def text_length(data: bytes) -> int:
    """How many of the first bytes could be text on a terminal."""
    found = _TEXT.match(data)
    return found.end() if found else 0


def is_text(data: bytes) -> bool:
    return text_length(data) == len(data)


def text_ahead_of(magic: bytes, head: bytes) -> int:
    """How many bytes of text come before the magic. 0 if it comes first, or if only text follows it."""
    if head.startswith(magic):
        return 0
    length = text_length(head)
    # The text may quote the magic, so only the last one counts, and only if binary data follows closely.
    start = head.rfind(magic, max(length - 2 * len(magic), 0), length)
    return start if start > 0 and length < len(head) else 0


def skipped_text(length: int) -> Notice:
    cause = f"skipped {counted(length, 'byte')} of text ahead of the header, such as a warning from adb"
    return warning("text_skipped", cause)


def is_reencoded(data: Bytes) -> bool:
    """Binary data is never valid UTF-8 for long, unless it was made so."""
    sample = data[:_SAMPLE].tobytes()
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(sample)
    except UnicodeDecodeError:
        return False
    if not text.isascii():
        return len(text) - len(text.encode("ascii", "ignore")) >= _FEWEST_REENCODED
    # As ASCII, each high byte became a question mark.
    return text.count("?") >= max(_FEWEST_REENCODED, len(text) // 1000)


def added_returns(data: Bytes) -> tuple[int, int]:
    """How many CRs precede every single LF and, if any do, how many LFs there are."""
    returns, total = _MOST_RETURNS, 0
    for start in range(0, len(data), _CHUNK):
        feeds = start + np.flatnonzero(data[start : start + _CHUNK] == _LF)
        total += len(feeds)
        for distance in range(returns, 0, -1):
            if ((feeds < distance) | (data[np.maximum(feeds - distance, 0)] != _CR)).any():
                returns = distance - 1
        if not returns:
            break
    return (returns, total) if returns and total else (0, 0)


def without_returns(source: Source, returns: int) -> Source:
    """Every LF must have that many CRs ahead of it."""

    def chunks() -> Iterator[bytes]:
        for start in range(0, len(source.data), _CHUNK):
            window = source.data[start : start + _CHUNK + returns]
            is_kept = np.ones(len(window), np.bool_)
            for distance in range(1, returns + 1):
                is_kept[:-distance] &= window[distance:] != _LF
            yield window[:_CHUNK][is_kept[:_CHUNK]].tobytes()

    return replace(source, data=spooled(source.path, chunks()))


def undone_returns(returns: int, line_feeds: int) -> Notice:
    change = f"{counted(line_feeds, 'LF byte')} to {'CR ' * returns}LF"
    cause = f"undid the change of {change} that `adb shell cat` makes"
    return warning("line_ends_restored", cause, "other tools need a copy from `adb pull`")
