"""What text and Markdown share: the order of a document's parts, and how much of each is shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Column,
    Document,
    Medium,
    Noun,
    Table,
    Trace,
    records_of,
    shown_in,
    written,
)
from artdump.render.wording import counted
from artdump_parsers.notices import Severity, with_severity


class BriefRenderer(ABC):
    def __init__(self, limit: int | None, offset: int = 0) -> None:
        self._limit, self._offset = limit, offset

    @abstractmethod
    def heading(self, text: str) -> str: ...

    @abstractmethod
    def paragraph(self, text: str) -> str: ...

    @abstractmethod
    def table(self, title: str, columns: list[tuple[Column, list[str]]]) -> str: ...

    @abstractmethod
    def trace(self, trace: Trace) -> str: ...

    @abstractmethod
    def card(self, card: Card) -> str: ...

    def warnings(self, result: Result) -> list[str]:
        """None where they reach the reader on standard error."""
        return []

    def render(self, document: Document, result: Result) -> str:
        blocks = [*document.findings, *document.assumptions]
        blocks_of_sections = (
            block for section in document.sections if not section.is_page_only for block in section.blocks
        )
        parts = [
            "" if result.complete else self.paragraph(f"PARTIAL RESULT: {_why_partial(document, result)}."),
            self.heading(document.title) if document.title else "",
            *(
                part
                for each in shown_in(Medium.BRIEF, [*blocks, *blocks_of_sections])
                for part in self._parts(each)
            ),
            *self.warnings(result),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def block(self, block: str | Trace) -> str:
        return self.paragraph(block) if isinstance(block, str) else self.trace(block)

    def _parts(self, block: Block) -> Iterator[str]:
        if isinstance(block, str | Trace):
            yield self.block(block)
        elif isinstance(block, Table | Cards):
            most = block.top_rows if self._limit is None else self._limit
            rows = records_of(
                block.rows.iloc[self._offset : self._offset + most] if block.noun else block.rows
            )
            if isinstance(block, Cards):
                yield from (self.card(block.card(row)) for row in rows)
            elif rows:
                yield self.table(block.title, written(block.columns, rows, Medium.BRIEF))
            if block.noun and self._offset + len(rows) < len(block.rows):
                is_open_ended = isinstance(block, Table) and block.is_open_ended
                yield self.paragraph(
                    self.rest_note(
                        self._offset + len(rows), None if is_open_ended else len(block.rows), block.noun
                    )
                )

    def rest_note(self, shown: int, total: int | None, noun: Noun) -> str:
        if total is None:
            return f"There are more {noun.several or noun.one + 's'}; --limit N shows N."
        return f"The first {shown:,} of {counted(total, *noun)}; --limit N shows more."


def _why_partial(document: Document, result: Result) -> str:
    if with_severity(result.notices, Severity.LOSS):
        return document.why_partial or "part of the input was lost, so these figures are incomplete"
    return "the input lacks something that this needs"
