"""Renders a result in the format that was asked for."""

from collections.abc import Iterable

from artdump.core.result import Result
from artdump.render.data import as_csv, as_json
from artdump.render.document import Document, Section
from artdump.render.markdown import MarkdownRenderer
from artdump.render.presenters import document_of
from artdump.render.presenters.rows import plain_blocks
from artdump.render.text import TextRenderer


def render(
    presenter: str, result: Result, format_name: str, limit: int | None, table: str | None
) -> Iterable[str]:
    """With a `table`, only that one, with all its columns."""
    if format_name in ("json", "csv"):
        only = table or (result.main_table if format_name == "csv" else None)
        shown = Result(
            {name: result[name].iloc[:limit] for name in ([only] if only else result)}, result.notices
        )
        return as_json(shown) if format_name == "json" else as_csv(shown)
    if table is None:
        document = document_of(presenter, result)
    else:
        document = Document(
            [
                Section(
                    table,
                    table,
                    plain_blocks(result[table], len(result[table]) == result.arguments.get("limit")),
                )
            ]
        )
    return [(TextRenderer if format_name == "text" else MarkdownRenderer)(limit).render(document, result)]
