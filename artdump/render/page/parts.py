"""What a page is made of. Every string here is plain text; only the template and its script make markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from artdump.render.wording import label

Cell = str | tuple[str, float | None]
"""Text, or a number as it is written and as it sorts."""


def clipped(text: Any, most: int = 400) -> str:
    """Keeps both ends, since names differ in their last part as often as in their first."""
    shown = label(text)
    return shown if len(shown) <= most else f"{shown[: most // 2 - 1]}…{shown[-(most // 2) :]}"


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    headers: list[str]
    is_number: list[bool]
    rows: list[list[Cell]]
    total_rows: int
    is_folded: bool
    """Closed at first, because a chart beside it says the same."""


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float | None]
    texts: list[str]


@dataclass(frozen=True)
class Bars:
    title: str
    unit: str
    categories: list[str]
    series: list[Series]


@dataclass(frozen=True)
class Charts:
    """Side by side, over one statement of their assumptions."""

    charts: list[Bars]
    note: str


class Tile(NamedTuple):
    parent: int
    """A place in the list of tiles; -1 for the root."""
    lines: list[str]
    name: str
    own: list[int]
    """By measure, without the children."""
    totals: list[str]


@dataclass(frozen=True)
class Treemap:
    measures: list[str]
    joiner: str
    """What stands between the names on the way to a tile."""
    tiles: list[Tile]
    note: str


@dataclass(frozen=True)
class Leak:
    title: str
    fingerprint: str
    story: str
    path: list[tuple[str, bool]]
    """Each line, and whether its reference is a suspect."""
    cuts: list[str]
    is_open: bool


class Picture(NamedTuple):
    jpeg_base64: str
    caption: str
    id: str


@dataclass(frozen=True)
class Gallery:
    pictures: list[Picture]
    note: str


Block = Table | Charts | Treemap | Leak | Gallery | str


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
    doubt: str = ""
    """Why the section may lack something."""


class Headline(NamedTuple):
    anchor: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Page:
    title: str
    findings: list[str]
    assumptions: list[str]
    headlines: list[Headline]
    sections: list[Section]
    complete: bool
    warnings: list[str]
    has_values: bool = False
