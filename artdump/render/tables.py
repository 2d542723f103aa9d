"""How an export, a query's rows and a list of tables read as text."""

import textwrap

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.formats import as_plain_table
from artdump.render.views import View, partial_banner
from artdump.render.wording import count, grid, paragraph, rows_of, size
from artdump_parsers.plurals import counted


def exported_text(result: Result, folder: str) -> str:
    files = result["files"]
    rows = [(each.file, count(each.rows), size(each.bytes)) for each in rows_of(files)]
    lead = f"Wrote {counted(len(files), 'table')} ({size(files.bytes.sum())}) to {printable(folder)}."
    return (
        "\n\n".join([*partial_banner(result), paragraph(lead), grid(["File", "Rows", "Size"], rows, "<>>")])
        + "\n"
    )


def _rows_text(result: Result, limit: int) -> list[str]:
    shown = result["rows"].iloc[:limit]
    more = "There are more rows; --limit N shows N, and --format csv all."
    return ["".join(as_plain_table(shown, len(shown))).rstrip(), more if len(result["rows"]) > limit else ""]


def _columns_text(result: Result, _limit: int) -> list[str]:
    lines = []
    for table, columns in result["columns"].groupby("table", sort=False)["column"]:
        name = "refs" if table == "references" else str(table)
        text = printable(", ".join(columns))
        lines.append(textwrap.fill(text, 80, initial_indent=f"{name:<11} ", subsequent_indent=" " * 12))
    return ["\n".join(lines)]


ROWS = View(_rows_text)
COLUMNS = View(_columns_text)
