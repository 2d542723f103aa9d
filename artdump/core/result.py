"""What an analysis returns, and how columns are turned into DataFrames."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from artdump_parsers.compute.columns import UNKNOWN, Ids, Integers
from artdump_parsers.plurals import counted

_NOTEBOOK_ROWS = 20


class Result(Mapping[str, pd.DataFrame]):
    """Named tables, as `result["flags"]` or `result.flags`: the same ones that `--format json` prints."""

    def __init__(
        self, tables: Mapping[str, pd.DataFrame], *, complete: bool = True, warnings: Iterable[str] = ()
    ) -> None:
        self._tables = dict(tables)
        self.complete = complete
        """False if part of the input was lost; `warnings` then says what."""
        self.warnings = list(warnings)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if not name.startswith("_") and name in self._tables:
            return self._tables[name]
        raise AttributeError(f"the result has no table {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._tables]

    def __eq__(self, other: object) -> bool:
        # Mapping's own comparison would ask a DataFrame for its truth value.
        return (
            isinstance(other, Result)
            and (list(self), self.complete, self.warnings) == (list(other), other.complete, other.warnings)
            and all(table.equals(other[name]) for name, table in self.items())
        )

    def __repr__(self) -> str:
        tables = ", ".join(f"{name} ({len(table):,})" for name, table in self.items())
        return f"<{'Result' if self.complete else 'Partial result'}, with rows: {tables}>"

    def _repr_html_(self) -> str:
        """For notebooks. pandas escapes the cells."""
        notes = [*([] if self.complete else ["This result is partial."]), *self.warnings]
        parts = [f"<p><strong>Warning:</strong> {html.escape(note)}</p>" for note in notes]
        for position, (name, table) in enumerate(self.items()):
            shown = table.head(_NOTEBOOK_ROWS).to_html(index=False, border=0, na_rep="")
            title = f"<code>{html.escape(name)}</code>: {counted(len(table), 'row')}"
            parts.append(f"<details{'' if position else ' open'}><summary>{title}</summary>{shown}</details>")
        return "\n".join(parts)


def id_column(ids: Ids) -> Any:
    """Ids as text, null for 0. Text survives JSON readers and spreadsheets, which round 64-bit numbers."""
    texts = np.array(list(map(hex, ids.tolist())), object)
    texts[ids == 0] = None
    return text_column(texts)


def text_column(texts: Iterable[str | None]) -> Any:
    return pd.array(texts if isinstance(texts, np.ndarray) else list(texts), dtype="string")


def looked_up(names: Sequence[str | None], rows: Integers) -> Any:
    """A text column of `names[row]`; null where the row is negative."""
    return text_column(np.array([*names, None], object)[np.maximum(rows.astype(np.int64), -1)])


def nullable(values: Integers | list[int]) -> Any:
    """Integers in which UNKNOWN becomes null."""
    numbers = np.array(values, np.int64)
    return pd.arrays.IntegerArray(numbers, numbers == UNKNOWN)


def typed_table(rows: list[dict[str, Any]], **dtypes: str) -> pd.DataFrame:
    """`dtypes` are for columns that may hold nothing but nulls, from which no type can be told."""
    texts = {name: "string" for name, value in rows[0].items() if isinstance(value, str)}
    return pd.DataFrame(rows).astype(texts | dtypes)
