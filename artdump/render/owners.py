"""The report of `artdump owners`."""

import textwrap
from typing import Any

import pandas as pd

from artdump.core.result import Result
from artdump.render.objects import blank_if_zero, heap_totals, records_of, without_empty_columns
from artdump.render.views import View
from artdump.render.wording import WIDTH, count, label, paragraph, rest_note, share, size


def short_name(class_name: Any) -> str:
    return label(class_name) if "#" in label(class_name) else label(class_name).rpartition(".")[2]


def hanging(lines: str, texts: list[str]) -> str:
    """Adds a text to each line of a grid, wrapped so that it keeps to its own column."""
    heads = lines.splitlines()
    indent = max(map(len, heads)) + 2
    wrapped = (
        textwrap.fill(
            text,
            WIDTH,
            initial_indent=head.ljust(indent),
            subsequent_indent=" " * (indent + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )
        for head, text in zip(heads, texts, strict=True)
    )
    return "\n".join(wrapped)


def _contents(owner: dict[str, Any]) -> str:
    path = label(owner["path"])
    if pd.isna(owner["class"]) or not owner["instances"]:
        return path
    name, instances = short_name(owner["class"]), count(owner["instances"])
    if owner["instances"] == 1 and path.endswith(f") {name}"):
        return path
    if path.startswith(f"{name} shared by "):
        return f"{instances} {path}"
    return f"{path}: {instances} objects, such as {name}" if owner["mixed"] else f"{path}: {instances} {name}"


def _text(result: Result, limit: int) -> list[str]:
    owners = records_of(result.owners.iloc[:limit])
    total = result.owners.retained_bytes.sum() + result.owners.native_bytes.sum()
    rows = [
        [
            share(each["retained_bytes"] + each["native_bytes"], total),
            size(each["retained_bytes"]),
            blank_if_zero(each["native_bytes"]),
        ]
        for each in owners
    ]
    numbers = without_empty_columns(["Share", "Java", "Native"], rows, ">>>") if rows else ""
    return [
        *map(paragraph, heap_totals(result)),
        hanging(numbers, ["Owner", *map(_contents, owners)]) if rows else "",
        rest_note(len(rows), len(result.owners), "owner"),
    ]


OWNERS = View(_text, lead=heap_totals, csv_table="owners", top_rows=15)
