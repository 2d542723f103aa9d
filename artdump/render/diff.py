"""The report of `artdump diff`."""

from pathlib import PurePath

import pandas as pd

from artdump.core.result import Result
from artdump.render.objects import records_of, without_empty_columns
from artdump.render.owners import hanging, short_name
from artdump.render.views import View
from artdump.render.wording import count, counted, label, paragraph, signed, size

_SHRUNK_ROWS = 5


def _change(number: int) -> str:
    return signed(number, size(number)) if number else ""


def _findings(result: Result) -> list[str]:
    first, last = result.dumps.iloc[0], result.dumps.iloc[-1]
    names = [label(PurePath(each.file).name) for each in (first, last)]
    grown = last.bytes - first.bytes
    change = (
        f"{'grew' if grown > 0 else 'shrank'} by {size(abs(grown))}, from {size(first.bytes)} to"
        if grown
        else "stayed at"
    )
    sentences = [f"From {names[0]} to {names[1]}, the reachable heap {change} {size(last.bytes)}."]
    if not result.complete:
        sentences = [
            f"Cannot tell what grew from {names[0]} to {names[1]}, since an input is partial."
            f" Of what was read, the reachable heap {change} {size(last.bytes)}."
        ]
    if last.native_bytes != first.native_bytes:
        sentences.append(
            f"Registered native memory changed by {_change(last.native_bytes - first.native_bytes)}."
        )
    if len(result.dumps) > 2:
        steady = counted(result.owners.grew_every_time.sum(), "owner")
        sentences.append(
            f"Over the {len(result.dumps)} dumps, {steady} grew every time; such rows are marked *."
        )
    return [" ".join(sentences)]


def _ends(table: pd.DataFrame, growth: "pd.Series[int]", limit: int) -> pd.DataFrame:
    """What grew most, then a little of what shrank most."""
    return pd.concat(
        [
            table[growth > 0].iloc[:limit],
            table[growth < 0].iloc[::-1].iloc[: min(limit, _SHRUNK_ROWS)].iloc[::-1],
        ]
    )


def _text(result: Result, limit: int) -> list[str]:
    is_series = len(result.dumps) > 2
    owners = records_of(
        _ends(result.owners, result.owners.bytes_delta + result.owners.native_bytes_delta, limit)
    )
    numbers = [
        [
            "*" * (is_series and each["grew_every_time"]),
            _change(each["bytes_delta"]),
            _change(each["native_bytes_delta"]),
            size(each["bytes"]),
        ]
        for each in owners
    ]
    paths = [
        label(each["path"])
        + (
            f": {signed(each['instances_delta'], count(each['instances_delta']))} {short_name(each['class'])}"
            if each["instances_delta"]
            else ""
        )
        for each in owners
    ]
    classes = [
        [
            "*" * (is_series and each["grew_every_time"]),
            _change(each["bytes_delta"]),
            signed(each["instances_delta"], count(each["instances_delta"])),
            label(each["name"]),
        ]
        for each in records_of(_ends(result.classes, result.classes.bytes_delta, limit))
    ]
    return [
        *map(paragraph, _findings(result)),
        hanging(without_empty_columns(["", "Change", "Native", "Now"], numbers, "<>>>"), ["Owner", *paths])
        if owners
        else "",
        without_empty_columns(["", "Change", "Instances", "Class"], classes, "<>><") if classes else "",
    ]


DIFF = View(_text, lead=_findings, csv_table="owners", top_rows=10)
