"""What a result cannot vouch for. Code decides by a notice's code and severity, never by its words."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    LOSS = "loss"
    """Part of the input is missing, so every result is partial."""
    DOUBT = "doubt"
    """The input cannot show what one analysis asks, so that result is partial."""
    WARNING = "warning"
    """The result is complete, but this bears on how to read it."""


class Notice(NamedTuple):
    """A tuple of texts, since pandas saves a table's `attrs` as JSON."""

    code: str
    severity: Severity
    cause: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.cause}; {self.advice}" if self.advice else self.cause

    def __deepcopy__(self, _memo: object) -> "Notice":
        # pandas copies `attrs` at every step.
        return self

    def prefixed(self, words: str) -> "Notice":
        """For a result of several inputs, which must say which one is meant."""
        return self._replace(cause=words + self.cause)

    def as_warning(self) -> "Notice":
        """For a result that does not depend on what is missing."""
        return self._replace(severity=Severity.WARNING)


def loss(code: str, cause: str, advice: str = "") -> Notice:
    return Notice(code, Severity.LOSS, cause, advice)


def doubt(code: str, cause: str, advice: str = "") -> Notice:
    return Notice(code, Severity.DOUBT, cause, advice)


def warning(code: str, cause: str, advice: str = "") -> Notice:
    return Notice(code, Severity.WARNING, cause, advice)


def with_severity(notices: Iterable[Notice], severity: Severity) -> list[Notice]:
    return [each for each in notices if each.severity is severity]


def is_complete(notices: Iterable[Notice]) -> bool:
    return all(each.severity is Severity.WARNING for each in notices)


class Noticed:
    """Whatever carries notices. `complete` and `warnings` follow from them."""

    notices: tuple[Notice, ...]

    @property
    def complete(self) -> bool:
        """False if part of the input was lost, or it cannot show what was asked."""
        return is_complete(self.notices)

    @property
    def warnings(self) -> list[str]:
        """Each notice as a sentence."""
        return list(map(str, self.notices))
