"""Writes a result's tables as they are: in JSON, CSV, Markdown or plain columns."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
from tabulate import tabulate

from artdump.core.printable import printable, spreadsheet_text
from artdump.core.result import Result
from artdump.render.wording import NOT_KNOWN, flag_word, rest_note

SCHEMA = 1
_ROWS_AT_ONCE = 50_000
_MOST_COLUMNS_FOR_ONE_ROW = 8
_MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|&~$@#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
    # What a code host would make a link of.
    r"|:(?=//)|(?<=www)\.",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"^([0-9]*)([-+.)])(?= )")


def as_json(result: Result) -> Iterator[str]:
    head = {"schema": SCHEMA, "complete": result.complete, "warnings": result.warnings}
    yield json.dumps(head).removesuffix("}") + ', "tables": {'
    for position, (name, table) in enumerate(result.items()):
        yield f"{',' if position else ''}\n{json.dumps(name)}: ["
        for first in range(0, len(table), _ROWS_AT_ONCE):
            rows = table.iloc[first : first + _ROWS_AT_ONCE]
            lines = rows.to_json(orient="records", lines=True, double_precision=12)
            yield ("," if first else "") + "\n" + lines.rstrip("\n").replace("\n", ",\n")
        yield "]"
    yield "}}\n"


def as_csv(result: Result) -> Iterator[str]:
    """Several tables become one, with a first column that names each row's table."""
    if len(result) == 1:
        (table,) = result.values()
    else:
        # As objects, so that the gaps do not turn integers into floats.
        stacked = pd.concat({name: table.astype(object) for name, table in result.items()}, names=["table"])
        table = stacked.reset_index(level="table")
    if not result.complete:
        # CSV has no other place for it, and a heading shows even where there are no rows.
        table = table.assign(partial_result=True)
    for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
        rows = table.iloc[first : first + _ROWS_AT_ONCE]
        guarded = {
            str(column): rows[column].astype(object).map(spreadsheet_text, na_action="ignore")
            for column in rows.select_dtypes(exclude=["number", "bool"])
        }
        yield rows.assign(**guarded).to_csv(index=False, header=first == 0, lineterminator="\n")


def as_markdown(result: Result, lead: list[str], totals: dict[str, int]) -> Iterator[str]:
    """`lead` is the opening paragraphs, and `totals` each table's length before any limit."""
    parts = [_LIST_MARK.sub(r"\1\\\2", markdown_text(each).lstrip()) for each in lead]
    parts += [f"> **Warning:** {markdown_text(warning)}." for warning in result.warnings]
    for name, table in result.items():
        parts.append(f"### {name}")
        parts.append(_drawn(table, "pipe", markdown_text))
        if len(table) < totals[name]:
            parts.append(f"The first {len(table):,} of {totals[name]:,} rows.")
    yield "\n\n".join(parts) + "\n"


def markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(lambda match: "\\" + match.group(), printable(text))


def as_plain_table(table: pd.DataFrame, total: int) -> Iterator[str]:
    yield _drawn(table, "plain", printable) + "\n"
    if note := rest_note(len(table), total, "row"):
        yield f"\n{note}\n"


def _drawn(table: pd.DataFrame, style: str, escape: Callable[[str], str]) -> str:
    if table.empty:
        return "No rows."
    headers = [str(column) for column in table.columns]
    rows = [
        [_cell(header, cell, escape) for header, cell in zip(headers, row, strict=True)]
        for row in table.itertuples(index=False)
    ]
    numeric = set(table.select_dtypes("number"))
    alignments = ["right" if column in numeric else "left" for column in table]
    if len(rows) == 1 and len(headers) > _MOST_COLUMNS_FOR_ONE_ROW:
        rows = [list(pair) for pair in zip(headers, rows[0], strict=True)]
        headers, alignments = ["column", "value"], ["left", "left"]
    return tabulate(rows, headers, style, disable_numparse=True, colalign=alignments)


def _cell(column: str, cell: Any, escape: Callable[[str], str]) -> str:
    if pd.isna(cell):
        return NOT_KNOWN
    if isinstance(cell, str):
        return escape(cell)
    if pd.api.types.is_bool(cell):
        return "yes" if cell else "no"
    if column in ("flags", "stored_flags") and not isinstance(cell, float):
        return flag_word(cell)
    return f"{cell:.4g}" if isinstance(cell, float) and abs(cell) < 1000 else f"{cell:,.0f}"
