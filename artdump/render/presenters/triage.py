"""The first look at a heap."""

from functools import partial

from artdump.core.result import Result
from artdump.render.document import Block, Card, Cards, Document, Line, Noun, Row, Section, Trace, records_of
from artdump.render.presenters.retention_parts import among
from artdump.render.wording import clipped, command_line, java_and_native, joined, share, size

_KINDS = {
    "owner": (Noun("owner"), 3),
    "leak": (Noun("leak"), 2),
    "waste": (Noun("kind of waste", "kinds of waste"), 2),
}
_LONGEST_TEXT = 320


def present(result: Result) -> Document:
    (held,), findings = records_of(result.held), result.findings
    total = held["retained_bytes"] + held["retained_native_bytes"]
    amount = java_and_native(held["retained_bytes"], held["retained_native_bytes"])
    answer = joined(
        f"The heap holds {amount}{among(result)}.",
        f"It ran out of memory in {held['threw_in']}." if held["threw_in"] else "",
        ""
        if (findings.kind == "leak").any()
        else "No leak was found."
        if held["leaks_known"] and result.complete
        else "Cannot tell whether anything leaks.",
    )
    card = partial(_card, total, held["file"])
    blocks: list[Block] = [
        Cards(findings[findings.kind == kind], card, *shown) for kind, shown in _KINDS.items()
    ]
    return Document([Section("triage", "What fills the heap", blocks)], findings=[answer])


def _card(total: int, file: str, finding: Row) -> Card:
    amount = finding["retained_bytes"] + finding["retained_native_bytes"]
    kind = "" if finding["kind"] == "owner" else f"{finding['kind'].capitalize()}, "
    text = f"{kind}{size(amount)} ({share(amount, total)}): {clipped(finding['text'], _LONGEST_TEXT)}"
    return Card("", "", [Trace(text, [Line(command_line(finding["command"], file))])])
