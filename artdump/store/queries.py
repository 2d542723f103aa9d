"""Runs one query, loading each table only when DuckDB asks for it."""

import re

import duckdb
import pandas as pd
from duckdb import DuckDBPyRelation as Relation

from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.store.catalogs import Catalog
from artdump.store.database import Connection, interruptibly, quoted, scratch_database
from artdump.store.duckdb_messages import first_line, is_near, missing_table
from artdump_parsers.compute import progress
from artdump_parsers.errors import UsageError
from artdump_parsers.notices import Notice

# REFERENCES is a reserved word in SQL, and quotes are awkward in a shell.
_ALIASES = {"refs": "references"}
_ASKS_FOR_ALL = re.compile(r"\s*show\s+tables\b", re.IGNORECASE)
_INSTANCES = re.compile(rb"instances\s*\(\s*'((?:[^']|'')*)'\s*\)", re.IGNORECASE)
_INTEGERS = re.compile(r"u?(tiny|small|big|huge)int|u?integer")
_DTYPES = {"BIGINT": "Int64", "UBIGINT": "UInt64", "DOUBLE": "Float64", "BOOLEAN": "boolean"}


def check_query(query: str) -> None:
    """Finds what is wrong with a query whatever its tables hold."""
    if well_formed(query) != query or "\0" in query:
        raise UsageError("the query is not UTF-8 text.")
    with scratch_database([]) as connection:
        try:
            statements = connection.extract_statements(query)
        except duckdb.Error as error:
            advice = " That word is reserved in SQL, so write refs." if is_near(error, "references") else ""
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


def run_query(catalog: Catalog, query: str, limit: int | None) -> Result:
    """The table `rows`, with the notices of the tables that it used."""
    check_query(query)
    with scratch_database(catalog.files) as connection:
        try:
            query, of_instances = _with_instances(connection, catalog, _without_ending(query))
            relation, notices = _bound(connection, catalog, query)
            with progress.stage("Querying"):
                wanted = relation if limit is None else relation.limit(min(limit, 2**62 - 1))
                rows = interruptibly(connection, lambda: _fetched(wanted))
            return Result({"rows": rows}, [*catalog.notices, *of_instances, *notices])
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.PermissionException as error:
            raise UsageError("a query reads only these tables, and no file or address.") from error
        except duckdb.Error as error:
            raise UsageError(f"the query failed: {first_line(error)}.") from error


def _without_ending(query: str) -> str:
    """A relation takes its query for a subquery, in which a semicolon before a comment is an error."""
    encoded = query.encode()
    ends = [
        start
        for start, kind in duckdb.tokenize(query)
        if kind == duckdb.token_type.operator and encoded.startswith(b";", start)
    ]
    return encoded[: ends[0] if ends else None].decode() + "\n"


def _with_instances(connection: Connection, catalog: Catalog, query: str) -> tuple[str, list[Notice]]:
    """Puts a table in place of each `instances('CLASS')`, whose columns no declaration can know."""
    encoded, notices = query.encode(), list[Notice]()
    for number, (start, _) in reversed(list(enumerate(duckdb.tokenize(query)))):
        if found := _INSTANCES.match(encoded, start):
            name = f"instances_{number}"
            notices += catalog.load_instances(connection, name, found[1].decode().replace("''", "'"))
            encoded = encoded[:start] + name.encode() + encoded[found.end() :]
    return encoded.decode(), notices


def _bound(connection: Connection, catalog: Catalog, query: str) -> tuple[Relation, list[Notice]]:
    """Only the binder can tell a table from a column or a WITH clause of the same name."""
    unloaded, notices = set(catalog.names), list[Notice]()
    aliases = {alias: name for alias, name in _ALIASES.items() if name in unloaded and alias not in unloaded}
    if _ASKS_FOR_ALL.match(query):
        # Only their names are asked for.
        for name in (*catalog.names, *aliases):
            connection.execute(f"CREATE VIEW {quoted(name)} AS SELECT NULL")
    while True:
        try:
            return connection.sql(query), notices
        except duckdb.CatalogException as error:
            if (wanted := missing_table(error)) is None:
                raise
        name = aliases.get(wanted.lower(), wanted.lower())
        if name not in unloaded:
            raise catalog.no_table(wanted)
        unloaded.remove(name)
        notices += catalog.load(connection, name)
        for alias in (each for each in aliases if aliases[each] == name):
            connection.execute(f"CREATE VIEW {quoted(alias)} AS FROM {quoted(name)}")


def _fetched(relation: Relation) -> pd.DataFrame:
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
