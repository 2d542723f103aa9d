"""The flags field under other layouts, or a change of the user's own."""

from artdump.core.result import Result
from artdump.render.document import Document, Section, Table, number, words
from artdump.render.presenters.flag_parts import RANGE, basis, field_cost
from artdump.render.presenters.what_if_parts import change_by_kind, change_words
from artdump.render.wording import joined, size


def present(result: Result) -> Document:
    summary = result.summary.iloc[0]
    return Document(
        [
            Section(
                "what_if", "What-if", [_layouts(result) if result.change.empty else change_by_kind(result)]
            )
        ],
        findings=[joined(change_words(result, summary.bytes), field_cost(result, summary))],
        assumptions=[basis(summary)],
    )


def _layouts(result: Result) -> Table:
    classes = result.summary.classes[0]
    columns = [
        words("Layout", lambda row: row["layout"] + (" (in use)" if row["in_use"] else "")),
        number("sizeof", "class_struct_bytes"),
        number("Field cost", "bytes", size),
        number("A class", "bytes", lambda amount: f"{amount / classes:.1f} B"),
        RANGE,
    ]
    return Table("Layouts", result.layouts, columns)
