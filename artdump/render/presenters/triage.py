"""The first look at a heap."""

from functools import partial

from artdump.core.result import Result
from artdump.render.document import (
    Block,
    Card,
    Cards,
    Document,
    Line,
    Medium,
    Noun,
    Row,
    Section,
    Table,
    Target,
    Trace,
    aside,
    number,
    records_of,
    subject,
    to_object,
    words,
)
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
        else "No leak rule matched."
        if held["leaks_known"] and result.complete
        else "Cannot tell whether anything leaks.",
    )
    card = partial(_card, total, held["file"])
    blocks: list[Block] = [
        Cards(findings[findings.kind == kind], card, *shown, only=Medium.BRIEF)
        for kind, shown in _KINDS.items()
    ]
    findings = findings.assign(held=findings.retained_bytes + findings.retained_native_bytes)
    columns = [
        subject("Finding", "text").leading(_target),
        words("Kind", "kind"),
        number("Size", "held", size),
        number("Share", "held", lambda amount: share(amount, total)),
    ]
    note = "Java and native bytes. A leak's and waste's are under some owner too."
    blocks.append(Table("Findings", findings, columns, note=note, only=Medium.PAGE))
    firsts = records_of(findings[findings.kind != "waste"].drop_duplicates("kind"))
    leads = [aside(_words(total, each)) for each in firsts]
    return Document([Section("triage", "Triage", blocks)], findings=[answer, *leads])


def _target(finding: Row) -> Target | None:
    return {"leak": Target("leaks"), "waste": Target("duplicates")}.get(finding["kind"]) or to_object(
        finding["id"]
    )


def _words(total: int, finding: Row) -> str:
    amount = finding["retained_bytes"] + finding["retained_native_bytes"]
    kind = "" if finding["kind"] == "owner" else f"{finding['kind'].capitalize()}, "
    weight = f"{kind}{size(amount)} ({share(amount, total)}): " if amount or kind else ""
    return weight + clipped(finding["text"], _LONGEST_TEXT)


def _card(total: int, file: str, finding: Row) -> Card:
    return Card("", "", [Trace(_words(total, finding), [Line(command_line(finding["command"], file))])])
