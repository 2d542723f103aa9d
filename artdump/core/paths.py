"""A field path is a sequence of steps. It becomes text only to be shown; no code takes that text apart."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

ARROW = " → "


class Link(StrEnum):
    STATIC = "static"
    ROOT = "root"
    FIELD = "field"
    CONTENTS = "contents"
    """A collection's elements, keys or values."""
    SHARED = "shared"
    """Objects that several paths hold."""
    GROUP = "group"
    """Stands for many paths, such as the class objects."""


class Step(NamedTuple):
    link: Link
    name: str
    """For a root and for shared objects, their class without its package."""

    def __str__(self) -> str:
        return self.name


class Path(tuple[Step, ...]):
    def __str__(self) -> str:
        return ARROW.join(map(str, self))


class PathIndex(dict[str, Path]):
    """The paths behind a column of text. It travels in the table's `attrs`, and so survives a filter."""

    def __missing__(self, text: str) -> Path:
        # A table that has been through a file has only the text.
        return Path([Step(Link.GROUP, text)])

    def __deepcopy__(self, _memo: object) -> "PathIndex":
        # pandas copies `attrs` at every step.
        return self

    def __repr__(self) -> str:
        return f"<the steps of {len(self):,} paths>"


def with_paths(table: "pd.DataFrame", paths: Iterable[Path]) -> "pd.DataFrame":
    table.attrs["paths"] = PathIndex((str(path), path) for path in paths)
    return table


def paths_of(table: "pd.DataFrame") -> PathIndex:
    found = table.attrs.get("paths")
    return found if isinstance(found, PathIndex) else PathIndex()
