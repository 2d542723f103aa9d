"""Runs one query, loading each table only when DuckDB asks for it."""

import re
from typing import TYPE_CHECKING

import pandas as pd

from artdump.core.printable import well_formed
from artdump.store.catalogs import Catalog
from artdump.store.database import first_line, import_duckdb, interruptibly, quoted, scratch_database
from artdump_parsers.compute import progress
from artdump_parsers.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
    from duckdb import DuckDBPyRelation as Relation

# REFERENCES is a reserved word in SQL, and quotes are awkward in a shell.
_ALIASES = {"refs": "references"}
_MISSING_TABLE = re.compile(r'Table with name "?(.+?)"? does not exist')
_ASKS_FOR_ALL = re.compile(r"\s*show\s+tables\b", re.IGNORECASE)
_INTEGERS = re.compile(r"u?(tiny|small|big|huge)int|u?integer")
_DTYPES = {"BIGINT": "Int64", "UBIGINT": "UInt64", "DOUBLE": "Float64", "BOOLEAN": "boolean"}


def check_query(query: str) -> None:
    """Finds what is wrong with a query whatever its tables hold."""
    duckdb = import_duckdb("SQL")
    if well_formed(query) != query or "\0" in query:
        raise UsageError("the query is not UTF-8 text.")
    with scratch_database([]) as connection:
        try:
            statements = connection.extract_statements(query)
        except duckdb.Error as error:
            is_reserved = 'near "references"' in str(error).lower()
            advice = " That word is reserved in SQL, so write refs." if is_reserved else ""
            raise UsageError(f"the query failed: {first_line(error)}.{advice}") from error
    # PIVOT is of the type MULTI, and so is a COPY of one, which could replace an exported file.
    # The parser knows Unicode's spaces, and the tokenizer does not.
    plain = re.sub(r"[^\x00-\x7f]", " ", query).lower()
    copies = any(
        kind == duckdb.token_type.keyword and plain.startswith("copy", start)
        for start, kind in duckdb.tokenize(plain)
    )
    if copies or [each.type.name for each in statements] not in (["SELECT"], ["MULTI"]):
        raise UsageError("the query must be one statement that only reads, such as a SELECT.")


def run_query(catalog: Catalog, query: str, limit: int | None) -> pd.DataFrame:
    check_query(query)
    import duckdb

    with scratch_database(catalog.files) as connection:
        try:
            relation = _bound(connection, catalog, _without_ending(query))
            with progress.stage("Querying"):
                wanted = relation if limit is None else relation.limit(min(limit, 2**62 - 1))
                return interruptibly(connection, lambda: _fetched(wanted))
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.PermissionException as error:
            raise UsageError("a query reads only these tables, and no file or address.") from error
        except duckdb.Error as error:
            raise UsageError(f"the query failed: {first_line(error).rstrip('?')}.") from error


def _without_ending(query: str) -> str:
    """A relation takes its query for a subquery, in which a semicolon before a comment is an error."""
    import duckdb

    encoded = query.encode()
    ends = [
        start
        for start, kind in duckdb.tokenize(query)
        if kind == duckdb.token_type.operator and encoded.startswith(b";", start)
    ]
    return encoded[: ends[0] if ends else None].decode() + "\n"


def _bound(connection: "Connection", catalog: Catalog, query: str) -> "Relation":
    """Only the binder can tell a table from a column or a WITH clause of the same name."""
    import duckdb

    unloaded = set(catalog.names)
    aliases = {alias: name for alias, name in _ALIASES.items() if name in unloaded and alias not in unloaded}

    def load(name: str) -> None:
        unloaded.remove(name)
        catalog.load(connection, name)
        for alias in (each for each in aliases if aliases[each] == name):
            connection.execute(f"CREATE VIEW {quoted(alias)} AS FROM {quoted(name)}")

    for name in catalog.names if _ASKS_FOR_ALL.match(query) else ():
        load(name)
    while True:
        try:
            return connection.sql(query)
        except duckdb.CatalogException as error:
            if not (match := _MISSING_TABLE.search(str(error))):
                raise
        wanted = match[1].lower()
        name = aliases.get(wanted, wanted)
        if name not in unloaded:
            raise no_table(match[1], catalog.names)
        load(name)


def no_table(name: str, names: list[str]) -> UsageError:
    if name == "strings" and "objects" in names:
        return UsageError("the table 'strings' may be private, so a heap has it only with --values.")
    return UsageError(f"there is no table {name!r}; choose from {', '.join(names)}.")


def _fetched(relation: "Relation") -> pd.DataFrame:
    """In the few types that every output format can hold. Left alone, a sum would become a float."""
    types = [_plain_type(each.id) for each in relation.types]
    casts = ", ".join(f"#{number}::{kind} AS c{number}" for number, kind in enumerate(types, 1))
    table: pd.DataFrame = relation.project(casts).df()
    table = table.astype({f"c{number}": _DTYPES.get(kind, "string") for number, kind in enumerate(types, 1)})
    return table.set_axis(_distinct(relation.columns), axis="columns")


def _plain_type(type_id: str) -> str:
    if type_id in ("boolean", "ubigint"):
        return type_id.upper()
    if type_id in ("float", "double", "decimal"):
        return "DOUBLE"
    return "BIGINT" if _INTEGERS.fullmatch(type_id) else "VARCHAR"


def _distinct(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        numbered = (f"{name}_{number}" if number else name for number in range(len(names)))
        taken.append(next(each for each in numbered if each not in taken))
    return taken
