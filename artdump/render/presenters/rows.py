"""Any table with all its columns, as for a query or for --table."""

from functools import partial

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Column,
    Document,
    Noun,
    Row,
    Section,
    Table,
    records_of,
    to_class,
    words,
)
from artdump.render.wording import NOT_KNOWN, count, flag_word

_MOST_COLUMNS_FOR_ONE_ROW = 8
_IN_HEX = ("flags", "stored_flags", "reference_bitmap", "address")


def present(result: Result) -> Document:
    return Document([Section("rows", "Rows", plain_blocks(result["rows"], is_open_ended=True))])


def plain_blocks(table: pd.DataFrame, is_open_ended: bool = False) -> list[Block]:
    if table.empty:
        return ["No rows."]
    numeric = set(table.select_dtypes("number"))
    columns = [
        Column(
            str(name),
            partial(_cell, name),
            is_number=name in numeric,
            sorts_by=str(name) if name in numeric else None,
            target=(lambda row: to_class(row["class"])) if name == "class" else None,
        )
        for name in table
    ]
    if len(table) == 1 and len(columns) > _MOST_COLUMNS_FOR_ONE_ROW:
        (row,) = records_of(table)
        table = pd.DataFrame(
            [(each.header, each.write(row)) for each in columns], columns=["column", "value"]
        )
        return [Table("", table, [words("column", "column"), words("value", "value")])]
    return [Table("", table, columns, noun=Noun("row"), is_open_ended=is_open_ended)]


def _cell(column: object, row: Row) -> str:
    cell = row[column]
    if pd.isna(cell):
        return NOT_KNOWN
    if isinstance(cell, str):
        return cell or '""'
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return flag_word(cell) if column in _IN_HEX else count(cell)
    return f"{cell:.4g}" if abs(cell) < 1000 else f"{cell:,.0f}"
