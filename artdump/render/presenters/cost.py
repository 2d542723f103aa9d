"""The flags field under other layouts, or a change of the user's own."""

from typing import Any

from artdump.core.result import Result
from artdump.render.document import Document, Section, Table, figure, number, words
from artdump.render.presenters.flag_parts import RANGE, basis, field_cost
from artdump.render.wording import counted, estimate, joined, share, size


def present(result: Result) -> Document:
    summary = result.summary.iloc[0]
    return Document(
        [Section("what_if", "What-if", [_layouts(result) if result.change.empty else _by_kind(result)])],
        findings=[joined(_change(result, summary, **result.arguments), field_cost(result, summary))],
        assumptions=[basis(summary)],
    )


def _change(result: Result, summary: Any, class_bytes: int, header_bytes: int) -> str:
    changes = [
        f"{counted(abs(amount), 'byte')} {'more' if amount > 0 else 'less'} in {place}"
        for amount, place in ((class_bytes, "mirror::Class"), (header_bytes, "the object header"))
        if amount
    ]
    if not changes:
        return ""
    expected, low, high = result.change[["bytes", "low", "high"]].sum()
    if expected < 0:
        verb, expected, low, high = "save", -expected, -high, -low
    else:
        verb = "cost"
    amount = estimate(expected, low, high)
    return f"{' and '.join(changes)} would {verb} {amount}, {share(expected, summary.bytes)} of the heap."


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


def _by_kind(result: Result) -> Table:
    kinds = result.change.drop(columns="space").groupby("kind", sort=False).sum().reset_index()
    columns = [
        words("Kind", "kind"),
        number("Objects", "objects"),
        number("Change", "bytes", size),
        figure("An object", lambda row: f"{row['bytes'] / row['objects']:.1f} B"),
        RANGE,
    ]
    return Table("The change by kind", kinds, columns)
