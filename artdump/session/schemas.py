"""How an analysis declares its tables, so that they can be listed without being computed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any


class Unit(Enum):
    TEXT = auto()
    ID = auto()
    PATH = auto()
    BOOLEAN = auto()
    COUNT = auto()
    NUMBER = auto()
    """One that makes no sense to add up, such as a place in a list."""
    BYTES = auto()
    LOADS = auto()
    PIXELS = auto()
    FLAG_WORD = auto()
    RATIO = auto()
    SECONDS = auto()

    @property
    def sql_type(self) -> str:
        if self in (Unit.TEXT, Unit.ID, Unit.PATH):
            return "VARCHAR"
        return (
            "BOOLEAN"
            if self is Unit.BOOLEAN
            else "DOUBLE"
            if self in (Unit.RATIO, Unit.SECONDS)
            else "BIGINT"
        )


@dataclass(frozen=True)
class Schema:
    name: str
    columns: Mapping[str, Unit]
    private_columns: Collection[str] = ()
    """They are null unless the analysis's `values` is set."""
    is_private: bool = False
    """SQL, an export and the page have such a table only with `values`."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """With which SQL and an export run the analysis for this table."""
    is_exported: bool = True
    """False for one that is slow to make and seldom wanted. An export then has it only if it is named."""
