"""The objects that retain the most."""

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Row, Section, Table, hint, number, words
from artdump.render.presenters.retention_parts import among, described, heap_totals, unless_strong
from artdump.render.wording import size, size_if_any


def present(result: Result) -> Document:
    columns = [
        number("Retained", "retained_bytes", size),
        number("Native", "retained_native_bytes", size_if_any),
        number("Shallow", "shallow_bytes", size),
        words("Id", "id"),
        words("Class", lambda row: described(row) + unless_strong(row) + _chain(row)),
    ]
    blocks: list[Block] = [
        Table("", result.objects, columns, noun=Noun("object"), is_open_ended=True),
        hint(
            "`artdump path DUMP ID` says why one is alive,"
            " and `artdump objects DUMP --under ID` what it retains."
            if len(result.objects)
            else f"No object{among(result)} matches."
        ),
    ]
    return Document(
        [Section("objects", "Objects", blocks)], findings=[heap_totals(result, states_any_model=True)]
    )


def _chain(row: Row) -> str:
    return f", the first of {row['chain']:,} in a chain" if row.get("chain", 1) > 1 else ""
