"""Takes the user's folders out of what is made to be shared."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

import pandas as pd

from artdump.core.result import Result, tables_of

_PATH_COLUMNS = ("file", "mapping", "dump")
_PROSE_COLUMNS = ("error", "not_compared")


def with_base_names(result: Result) -> Result:
    """Files of one name get a number, so that their rows still tell them apart."""
    tables = tables_of(result)
    frames = {name: table for name, table in tables.items() if isinstance(table, pd.DataFrame)}
    columns = (table[each] for table in frames.values() for each in _PATH_COLUMNS if each in table)
    names = _base_names(
        path for column in columns for path in column.dropna().unique() if isinstance(path, str)
    )
    if not names:
        return result
    pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

    def shortened(text: str) -> str:
        return pattern.sub(lambda found: names[found[0]], text)

    for name, table in frames.items():
        texts = [each for each in (*_PATH_COLUMNS, *_PROSE_COLUMNS) if each in table]
        changed = table.assign(
            **{each: table[each].map(shortened, na_action="ignore").astype("string") for each in texts}
        )
        changed.attrs = {}
        tables[name] = changed
    notices = [
        each._replace(cause=shortened(each.cause), advice=shortened(each.advice)) for each in result.notices
    ]
    return Result(tables, notices, main_table=result.main_table, arguments=result.arguments)


def _base_names(paths: Iterable[str]) -> dict[str, str]:
    """For those that have a folder."""
    uses, names = Counter[str](), {}
    for path in sorted(set(paths), key=lambda each: (len(PurePath(each).parts), each)):
        base = PurePath(path).name or path
        uses[base] += 1
        names[path] = base if uses[base] == 1 else f"{base} ({uses[base]})"
    return {path: name for path, name in names.items() if path != name}
