"""The one place that reads DuckDB's error messages, where their types say too little."""

import re

_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist')


def first_line(error: Exception) -> str:
    """Without its excerpt of the query."""
    return " ".join(str(error).split("\n\n")[0].split()).rstrip(".!?")


def missing_table(error: Exception) -> str | None:
    match = _MISSING_TABLE.search(str(error))
    return match[1] if match else None


def is_near(error: Exception, word: str) -> bool:
    """Whether a syntax error is at this word."""
    return f'near "{word}"' in str(error).lower()
