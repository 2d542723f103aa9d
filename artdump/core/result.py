"""What an analysis returns."""

import html
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from artdump.core.batches import Batches, as_batch, joined
from artdump_parsers.notices import Notice, Noticed
from artdump_parsers.plurals import counted

_NOTEBOOK_ROWS = 20


class Result(Mapping[str, pd.DataFrame], Noticed):
    """Named tables, as `result["flags"]` or `result.flags`: the same ones that `--format json` prints.

    `notices` says what they cannot vouch for. Each table has those in its `attrs`, and brings its own along.
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame | Batches],
        notices: Iterable[Notice] = (),
        *,
        main_table: str | None = None,
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        frames = (each for each in tables.values() if isinstance(each, pd.DataFrame))
        carried = (
            each for frame in frames for each in frame.attrs.get("notices", ()) if isinstance(each, Notice)
        )
        self.notices = tuple(dict.fromkeys([*notices, *carried]))
        self.main_table = main_table
        """The one that CSV holds unless another is named; None for all of them."""
        self.arguments = dict(arguments or {})
        """Those of the analysis that are texts or numbers."""
        self._tables = {
            name: self._noted(table) if isinstance(table, pd.DataFrame) else table
            for name, table in tables.items()
        }

    def __getitem__(self, name: str) -> pd.DataFrame:
        table = self._tables[name]
        return table if isinstance(table, pd.DataFrame) else self._noted(joined(table()))

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if not name.startswith("_") and name in self._tables:
            return self[name]
        raise AttributeError(f"the result has no table {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._tables]

    def __eq__(self, other: object) -> bool:
        # Mapping's own comparison would ask a DataFrame for its truth value.
        return (
            isinstance(other, Result)
            and (list(self), self.notices) == (list(other), other.notices)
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

    def _noted(self, table: pd.DataFrame) -> pd.DataFrame:
        noted = table.copy(deep=False)
        noted.attrs.update(complete=self.complete, warnings=self.warnings, notices=list(self.notices))
        return noted


def batches_of(result: Result, name: str) -> Iterator[pd.DataFrame]:
    table = result._tables[name]
    return iter([as_batch(table)]) if isinstance(table, pd.DataFrame) else table()


def tables_of(result: Result) -> dict[str, pd.DataFrame | Batches]:
    """For another result. Unlike `dict(result)`, it joins no batches."""
    return dict(result._tables)
