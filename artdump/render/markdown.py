"""Renders a document for a pull request or an issue."""

import re

from tabulate import tabulate

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.brief import BriefRenderer
from artdump.render.document import Card, Column, Trace
from artdump.render.wording import words_and_commands

_SYNTAX = re.compile(
    r"[\\`*\[\]<>|&~$@#]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])"
    # What a code host would make a link of.
    r"|:(?=//)|(?<=www)\.",
    re.IGNORECASE,
)
_LIST_MARK = re.compile(r"^([0-9]*)([-+.)])(?= )")


class MarkdownRenderer(BriefRenderer):
    def heading(self, text: str) -> str:
        return f"### {_escaped(text)}"

    def paragraph(self, text: str) -> str:
        pieces = enumerate(words_and_commands(text))
        joined = "".join(f"`{piece}`" if place % 2 else _escaped(piece) for place, piece in pieces)
        return _LIST_MARK.sub(r"\1\\\2", joined.lstrip())

    def table(self, title: str, columns: list[tuple[Column, list[str]]]) -> str:
        grid = tabulate(
            zip(*(map(_escaped, cells) for _, cells in columns), strict=True),
            [_escaped(column.header) for column, _ in columns],
            "pipe",
            disable_numparse=True,
            colalign=["right" if column.is_number else "left" for column, _ in columns],
        )
        return f"#### {_escaped(title)}\n\n{grid}" if title else grid

    def trace(self, trace: Trace) -> str:
        lines = "\n".join(
            f"{number}. {self.paragraph(line.text)}" for number, line in enumerate(trace.lines, 1)
        )
        return f"{self.paragraph(trace.title)}\n\n{lines}".rstrip()

    def card(self, card: Card) -> str:
        title = _escaped(card.title + (f" ({card.tag})" if card.tag else ""))
        return "\n\n".join(filter(None, [title and f"#### {title}", *map(self.block, card.blocks)]))

    def warnings(self, result: Result) -> list[str]:
        return [f"> **Warning:** {self.paragraph(each)}." for each in result.warnings]


def _escaped(text: str) -> str:
    return _SYNTAX.sub(lambda match: "\\" + match.group(), printable(text))
