"""Threads and their stacks."""

from functools import partial

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Block, Card, Cards, Document, Line, Noun, Row, Section, Trace, records_of
from artdump.render.presenters.retention_parts import among
from artdump.render.wording import counted, java_and_native, joined, label, short_name, size

_MOST_FRAMES = 12


def present(result: Result) -> Document:
    threads, frames = result.threads, result.frames
    total = java_and_native(threads.retained_bytes.sum(), threads.retained_native_bytes.sum())
    answer = joined(
        f"{counted(len(threads), 'thread')}{among(result)}, with {total} that no static holds.",
        "This input has no stacks." * (frames.empty and not threads.empty),
    )
    blocks: list[Block] = [answer, Cards(threads, partial(_card, frames), Noun("thread"), top_rows=8)]
    return Document([Section("threads", "Threads", blocks)])


def _card(frames: pd.DataFrame, thread: Row) -> Card:
    retained = java_and_native(thread["retained_bytes"], thread["retained_native_bytes"])
    facts = joined("It threw the OutOfMemoryError." * bool(thread["threw"]), f"It retains {retained}.")
    if thread["local"] and not thread["frames"]:
        facts += f" Its largest local is {thread['local']} {short_name(thread['local_class'])}."
    own = frames[frames.thread_id == thread["id"]]
    shown = own[
        (own.depth < _MOST_FRAMES) | own.retained_bytes.rank(ascending=False).le(3) & own.local.notna()
    ]
    lines = list(map(_line, records_of(shown)))
    lines += [Line(f"{'':>9}  and {counted(len(own) - len(shown), 'more frame')}")] * (len(shown) < len(own))
    return Card(f"{thread['id']}  {label(thread['thread'])}", "", [Trace(facts, lines) if lines else facts])


def _line(frame: Row) -> Line:
    place = label(frame["file"]) + ("" if frame["line"] is None else f":{frame['line']}")
    held = frame["retained_bytes"] + frame["retained_native_bytes"]
    local = f"  <- {frame['local']} {short_name(frame['local_class'])}" if frame["local"] else ""
    return Line(f"{size(held) if held else '':>9}  {label(frame['method'])}({place}){local}")
