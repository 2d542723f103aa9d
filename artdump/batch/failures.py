"""An input, or a part of one, that gave no value."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from artdump.core.frames import text_column
from artdump.core.left_out import left_out
from artdump.core.printable import well_formed
from artdump_parsers.errors import InputError
from artdump_parsers.notices import Notice
from artdump_parsers.plurals import counted


class Fault(StrEnum):
    """The codes of the notices."""

    NOT_CAPTURED = "process_not_dumped"
    UNREADABLE = "input_unreadable"
    PARTLY_READ = "input_partly_read"
    CHANGED = "input_changed"
    OUT_OF_MEMORY = "out_of_memory"
    WORKER_DIED = "worker_died"
    ANALYSIS_FAILED = "analysis_failed"


class Failure(NamedTuple):
    file: str
    cause: str
    advice: str = ""
    fault: Fault = Fault.UNREADABLE

    @classmethod
    def of(cls, label: str, error: InputError, fault: Fault = Fault.UNREADABLE) -> "Failure":
        return cls(label, error.cause, error.advice, fault)

    @classmethod
    def of_part(cls, label: str, cause: str, advice: str = "") -> "Failure":
        return cls(f"part of {label}", cause, advice, Fault.PARTLY_READ)

    def within(self, label: str) -> "Failure":
        """As the failure of another input, which needed this file."""
        return self._replace(file=label, cause=f"{self.file}: {self.cause}")

    @property
    def explanation(self) -> str:
        """The cause and the advice, without the last full stop."""
        return f"{self.cause}. {self.advice}" if self.advice else self.cause

    @property
    def notice(self) -> Notice:
        return left_out(self.fault.value, self.file, self.cause, self.advice)


def nothing_read(paths: Sequence[str], failures: Sequence[Failure]) -> InputError:
    """The error for a run in which no input gave a value."""
    if not failures:
        return InputError(", ".join(paths), "there is no heap dump or image here", "Check the path")
    first, *others = failures
    rest = f"Nor could {counted(len(others), 'other input')} be read" if others else "Nothing else was found"
    return InputError(first.file, first.explanation, rest)


def failures_table(failures: Sequence[Failure]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "file": text_column(well_formed(each.file) for each in failures),
            "error": text_column(well_formed(f"{each.explanation}.") for each in failures),
        }
    )
