"""What both servers let a request ask for."""

from typing import Any

from artdump.api.tables import Tables
from artdump.core.result import Result
from artdump.session.analysis import Analysis, Parameter


def offered(analysis: Analysis[Any]) -> dict[str, Parameter]:
    """A request names no file, since a scanner's is run. Limits and values are the server's to set."""
    return {
        name: each
        for name, each in analysis.parameters.items()
        if each.option.is_offered and not each.option.is_file and name not in ("limit", "values")
    }


def queried(tables: Tables, query: str | None, rows: int) -> tuple[str, Result]:
    """With its presenter's name. Without a query, it lists the tables."""
    if query:
        return "rows", Result({"rows": tables.sql(query, limit=rows)})
    return "columns", Result({"columns": tables.columns()})
