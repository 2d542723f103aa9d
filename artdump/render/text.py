"""Renders a document for a terminal."""

import textwrap

from tabulate import tabulate

from artdump.core.printable import printable
from artdump.render.brief import BriefRenderer
from artdump.render.document import Card, Column, Trace
from artdump.render.wording import BAR_EIGHTHS, unbreakable

WIDTH = 80
ASCII_FALLBACKS = str.maketrans({"█": "#", "→": "->"} | dict.fromkeys(BAR_EIGHTHS[1:], "|"))
"""For a console that cannot show the characters that documents draw with."""


class TextRenderer(BriefRenderer):
    def heading(self, text: str) -> str:
        return self.paragraph(f"{text}.")

    def paragraph(self, text: str) -> str:
        kept_together = unbreakable(printable(text)).replace("`artdump ", "`artdump\N{NO-BREAK SPACE}")
        return _wrapped(kept_together).replace("\N{NO-BREAK SPACE}", " ")

    def table(self, title: str, columns: list[tuple[Column, list[str]]]) -> str:
        texts = [list(map(printable, [column.header, *cells])) for column, cells in columns]
        subject = next((place for place, (column, _) in enumerate(columns) if column.is_subject), None)
        places = [place for place in range(len(columns)) if place != subject]
        # As a first row, the headers get no extra padding.
        grid = tabulate(
            zip(*(texts[place] for place in places), strict=True),
            tablefmt="plain",
            disable_numparse=True,
            colalign=["right" if columns[place][0].is_number else "left" for place in places],
        )
        if subject is None:
            return grid
        heads = grid.split("\n") if places else [""] * len(texts[subject])
        indent = max(map(len, heads)) + 2 * bool(places)
        lines = zip(heads, texts[subject], strict=True)
        return "\n".join(
            _wrapped(text, head.ljust(indent), " " * (indent + 2)) or head for head, text in lines
        )

    def trace(self, trace: Trace) -> str:
        return "\n".join(
            [self.paragraph(trace.title), *(f"  {printable(line.text)}" for line in trace.lines)]
        )

    def card(self, card: Card) -> str:
        title = printable(card.title + (f"  [{card.tag}]" if card.tag else ""))
        return "\n".join(filter(None, [title, *map(self.block, card.blocks)]))


def _wrapped(text: str, first_indent: str = "", indent: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
