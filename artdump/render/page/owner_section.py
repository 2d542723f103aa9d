"""The section on who holds the heap."""

import re

import pandas as pd

from artdump.render.leaks import retains
from artdump.render.owners import short_name
from artdump.render.page.parts import Section, Treemap, clipped
from artdump.render.page.tables import Column, leaders, table
from artdump.render.page.treemap import MOST_PATHS, tiles
from artdump.render.wording import count, share, size

_ARROW = " → "
_SHARED = " shared by "
_MARKS = re.compile(f"[()]|{_ARROW}")
HELD = "Strong and soft references hold; garbage is left out."
NATIVE = "Native bytes are those registered with the runtime, such as bitmaps' pixels."


def steps_of(path: str) -> list[str]:
    """Splits at the arrows outside parentheses."""
    # Shared objects that start a path have parentheses only when more follows.
    if _SHARED in path.partition(_ARROW)[0] and not path.startswith("("):
        return [f"({path})"]
    steps, start, depth = [], 0, 0
    for mark in _MARKS.finditer(path):
        if mark[0] != _ARROW:
            depth = max(0, depth + (1 if mark[0] == "(" else -1))
        elif not depth:
            steps.append(path[start : mark.start()])
            start = mark.end()
    return [*steps, path[start:]]


def _abridged(step: str) -> str:
    subject, is_shared, _ = step.partition(_SHARED)
    return f"{subject.removeprefix('(')} (shared)" if is_shared else step


def largest_owner(owners: pd.DataFrame) -> str:
    held = owners.retained_bytes + owners.native_bytes
    if not held.any():
        return ""
    first = owners.iloc[int(held.argmax())]
    return (
        f"The largest owner, with {retains(first.retained_bytes, first.native_bytes)},"
        f" or {share(held.max(), held.sum())} of what is held, is {clipped(first.path, 200)}."
    )


def owners_section(owners: pd.DataFrame, doubt: str, whole: str = "All that is held") -> Section:
    if owners.empty:
        return Section("owners", "Owners", ["No root that was read holds anything."], doubt)
    owners = owners.assign(
        held=owners.retained_bytes + owners.native_bytes,
        example=owners["class"].map(short_name, na_action="ignore"),
    )
    has_native = owners.native_bytes.any()
    measures = {"Java and native": "held", "Java only": "retained_bytes"} if has_native else {"Java": "held"}
    names = list(measures.values())
    largest = leaders(owners, names).iloc[:MOST_PATHS]
    rows = zip(map(steps_of, largest.path), largest[names].to_numpy().tolist(), strict=True)
    treemap = Treemap(
        list(measures),
        _ARROW,
        tiles(whole, rows, owners[names].sum().tolist(), _ARROW, _abridged),
        f"Area is retained bytes, and each byte is in one tile. {HELD} {NATIVE if has_native else ''}",
    )
    columns = [
        Column("Path", "path"),
        Column("Java", "retained_bytes", size),
        Column("Native", "native_bytes", size, is_optional=True),
        Column("Instances", "instances", count),
        Column("Heaviest class", "example"),
    ]
    note = "Retained bytes. A row leaves out what a longer path has a row for."
    return Section(
        "owners",
        "Owners",
        [
            "The field paths that hold the heap. Shared objects have several, so cutting one frees nothing.",
            treemap,
            table("Owner paths", owners, columns, note, keep_largest=names, most_rows=MOST_PATHS),
        ],
        doubt,
    )
