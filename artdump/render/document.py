"""What a presenter makes of a result: sentences, tables, paths and charts, as data.

Every string is plain text, in which a command may stand in backticks. Renderers escape it, cut tables to
their length, and alone make markup.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from types import MappingProxyType
from typing import Any, NamedTuple

import pandas as pd

from artdump.render.row_limits import TOP_ROWS
from artdump.render.wording import count, label

Row = Mapping[Any, Any]


class Medium(Enum):
    BRIEF = "text and Markdown"
    PAGE = "HTML"


class Target(NamedTuple):
    """A view of the explorer. The offline page leads to a section of that name, if it has one."""

    view: str
    arguments: Mapping[str, Any] = MappingProxyType({})


def to_class(name: Any) -> Target | None:
    return None if pd.isna(name) else Target("class", {"name": name})


def to_object(id: Any) -> Target | None:
    return None if pd.isna(id) else Target("show", {"id": id})


def to_owner(path: Any, lone_id: Any = None) -> Target | None:
    """To its objects, or straight to the only one."""
    if pd.isna(path) or path.startswith(("(smaller owners", "(class objects")):
        return None
    return to_object(lone_id) or Target("objects", {"what": path})


class Column(NamedTuple):
    """One whose shown cells are all empty is left out."""

    header: str
    write: Callable[[Row], str]
    is_number: bool = False
    sorts_by: str | None = None
    is_subject: bool = False
    """It says what the row is. It may be long, so text puts it last and wraps it. The page puts it first."""
    only: Medium | None = None
    target: Callable[[Row], Target | None] | None = None
    """Where its cells lead. An object's id leads to that object without it."""

    def leading(self, target: Callable[[Row], Target | None]) -> "Column":
        return self._replace(target=target)


def number(
    header: str, name: str, write: Callable[[Any], str] = count, *, only: Medium | None = None
) -> Column:
    return Column(header, lambda row: write(row[name]), is_number=True, sorts_by=name, only=only)


def figure(header: str, write: Callable[[Row], str], *, only: Medium | None = None) -> Column:
    """A number that is not one of the frame's columns."""
    return Column(header, write, is_number=True, only=only)


def words(header: str, source: str | Callable[[Row], str], *, only: Medium | None = None) -> Column:
    return Column(header, source if callable(source) else lambda row: label(row[source]), only=only)


def subject(header: str, source: str | Callable[[Row], str], *, only: Medium | None = None) -> Column:
    return words(header, source, only=only)._replace(is_subject=True)


class Noun(NamedTuple):
    one: str
    several: str | None = None


@dataclass(frozen=True)
class Table:
    """One without rows is left out."""

    title: str
    rows: pd.DataFrame
    columns: Sequence[Column]
    _: KW_ONLY
    noun: Noun | None = None
    """What a row is. Only a table that has one is cut to `top_rows`, or to --limit."""
    top_rows: int = TOP_ROWS
    is_open_ended: bool = False
    """Whether `rows` were limited already, so that their number is no total."""
    note: str = ""
    """For the page, as are the rest."""
    keeps_largest: Sequence[str] = ()
    """If the page must cut it, it keeps the largest rows by each of these columns, and else the first."""
    most_on_page: int = 500
    is_folded: bool = False
    details: "Callable[[Row], Sequence[Trace]] | None" = None
    """What a row opens to, where there is no explorer to lead to."""
    only: Medium | None = None


class Sentence(NamedTuple):
    """For one medium. A plain `str` is a paragraph in all."""

    text: str
    only: Medium


def hint(text: str) -> Sentence:
    """What to run next."""
    return Sentence(text, Medium.BRIEF)


def aside(text: str) -> Sentence:
    """An explanation, for which only the page has room."""
    return Sentence(text, Medium.PAGE)


class Line(NamedTuple):
    text: str
    is_suspect: bool = False


class Trace(NamedTuple):
    """Lines that must keep their order and alignment, such as the objects on a path."""

    title: str
    lines: Sequence[Line]


class Card(NamedTuple):
    title: str
    tag: str
    blocks: Sequence[str | Trace]


class Cards(NamedTuple):
    """A card for each row, made only if it is shown."""

    rows: pd.DataFrame
    card: Callable[[Row], Card]
    noun: Noun | None
    top_rows: int
    only: Medium | None = None


class Links(NamedTuple):
    """Where to go on from here. Only the explorer shows them."""

    targets: Mapping[str, Target | None]
    only: Medium = Medium.PAGE


class Bars(NamedTuple):
    title: str
    unit: str
    categories: Sequence[Any]
    write: Callable[[Any], str]
    series: Mapping[str, Sequence[Any]]
    is_timeline: bool = False
    """Whether the categories follow one another in time, so that each series is a line."""


def bars(title: str, unit: str, categories: Any, write: Callable[[Any], str], **series: Any) -> Bars:
    """Of columns of a frame, or lists."""
    return Bars(
        title,
        unit,
        list(categories),
        write,
        {name: pd.Series(each).tolist() for name, each in series.items()},
    )


class Charts(NamedTuple):
    """Side by side, over one statement of their assumptions. Only the page draws charts."""

    charts: Sequence[Bars]
    note: str


class Branch(NamedTuple):
    name: str
    caption: str
    """Short enough for a tile."""
    target: Target | None = None


class Treemap(NamedTuple):
    whole: str
    rows: pd.DataFrame
    measures: Mapping[str, str]
    """Columns of bytes, by their titles."""
    branches: Callable[[Row], Sequence[Branch]]
    """The way to a row's tile."""
    joiner: str
    note: str


class Picture(NamedTuple):
    jpeg_base64: str
    caption: str
    id: str


class Gallery(NamedTuple):
    pictures: Sequence[Picture]
    note: str


Block = str | Sentence | Table | Trace | Cards | Links | Charts | Treemap | Gallery


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: Sequence[Block]
    doubt: str = ""
    """For the page: why the section may lack something."""
    is_page_only: bool = False


class Headline(NamedTuple):
    anchor: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Document:
    sections: Sequence[Section]
    _: KW_ONLY
    title: str = ""
    findings: Sequence[str | Sentence] = ()
    """The answer. It opens every format, and a page of several documents has all of theirs at its top."""
    assumptions: Sequence[str | Sentence] = ()
    headlines: Sequence[Headline] = ()
    why_partial: str = ""
    """Where the usual words for a partial result would mislead."""


def shown_in(medium: Medium, blocks: Sequence[Block]) -> list[Block]:
    """Without the empty ones, and with each `Sentence` as its text."""
    meant = (each for each in blocks if getattr(each, "only", None) in (None, medium))
    plain = (each.text if isinstance(each, Sentence) else each for each in meant)
    return [each for each in plain if each and not (isinstance(each, Table) and each.rows.empty)]


def records_of(table: pd.DataFrame) -> list[Row]:
    """As `to_dict("records")`, which is slow over text and nullable columns."""
    columns = ([None if each is pd.NA else each for each in table[name].to_numpy(object)] for name in table)
    names = list(table)
    return [dict(zip(names, row, strict=False)) for row in zip(*columns, strict=True)]


def written(columns: Sequence[Column], rows: Sequence[Row], medium: Medium) -> list[tuple[Column, list[str]]]:
    """Each column that has something to say there, with its cells."""
    found = ((each, list(map(each.write, rows))) for each in columns if each.only in (None, medium))
    return [(column, cells) for column, cells in found if any(cells)]


def leaders(frame: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
    """Ordered so that any first rows have the largest by each measure, whichever the reader sorts by."""
    sizes = frame[list(measures)].astype("float64").abs()
    ranks = sizes.where(sizes > 0).rank(ascending=False, method="first").min(axis=1)
    return frame.loc[ranks.sort_values(kind="stable").index]


def merged(documents: Sequence[Document], title: str) -> Document:
    return Document(
        [section for each in documents for section in each.sections],
        title=title,
        findings=list(dict.fromkeys(finding for each in documents for finding in each.findings)),
        assumptions=list(dict.fromkeys(assumption for each in documents for assumption in each.assumptions)),
        headlines=[headline for each in documents for headline in each.headlines],
    )
