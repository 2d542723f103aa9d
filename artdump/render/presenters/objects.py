"""The objects that retain the most."""

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Section, Table, hint, number, words
from artdump.render.presenters.retention_parts import among, described, heap_totals, unless_strong
from artdump.render.wording import size, size_if_any


def present(result: Result) -> Document:
    columns = [
        number("Retained", "retained_bytes", size),
        number("Native", "retained_native_bytes", size_if_any),
        number("Shallow", "shallow_bytes", size),
        words("Id", "id"),
        words("Class", lambda row: described(row) + unless_strong(row)),
    ]
    blocks: list[Block] = [
        Table("", result.objects, columns, noun=Noun("object"), is_open_ended=True),
        hint(
            "`artdump path DUMP ID` says why one is alive."
            if len(result.objects)
            else f"No object{among(result)} matches."
        ),
    ]
    return Document(
        [Section("objects", "Objects", blocks)], findings=[heap_totals(result, states_any_model=True)]
    )
