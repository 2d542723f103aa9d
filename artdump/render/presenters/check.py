"""The verdicts of `check`."""

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Row, Section, Table, figure, hint, subject, words
from artdump.render.wording import count, label, size

_STATUSES = {"failed": "FAILED", "cannot_tell": "cannot tell", "accepted": "accepted", "passed": "passed"}
_HOW_TO_ACCEPT = (
    "`artdump leaks DUMP` shows each leak's path."
    ' To accept one, add its fingerprint to "accepted" under [leaks] in the budget file.'
)


def present(result: Result) -> Document:
    checks = result.checks
    columns = [
        words("Result", lambda check: _STATUSES[check["status"]]),
        subject("Check", statement_of),
        figure("Actual", lambda check: amounts_of(check)[0]),
        figure("Limit", lambda check: amounts_of(check)[1]),
    ]
    has_new_leak = ((checks.check == "leak") & (checks.status == "failed")).any()
    blocks: list[Block] = [
        Table("", checks, columns, noun=Noun("check")),
        hint(_HOW_TO_ACCEPT if has_new_leak else ""),
    ]
    return Document([Section("checks", "Checks", blocks)], title=_verdict(result))


def _verdict(result: Result) -> str:
    failed = (result.checks.status == "failed").sum()
    if failed:
        return f"Heap check failed: {count(failed)} of {count(len(result.checks))}"
    return "Heap check passed" if result.complete else "Heap check cannot tell"


def name_of(check: Row) -> str:
    parts = [check["check"], check["subject"], None if check["check"] == "leak" else check["measure"]]
    return " ".join(each for each in parts if pd.notna(each))


def statement_of(check: Row) -> str:
    return name_of(check) + ("" if pd.isna(check["detail"]) else f": {check['detail']}")


def amounts_of(check: Row) -> list[str]:
    """The actual amount and the limit, exactly where they would otherwise read alike."""
    write = size if label(check["measure"]).endswith("bytes") else count
    amounts = [check["actual"], check["limit"]]
    texts: list[str] = ["" if pd.isna(each) else write(each) for each in amounts]
    if texts[0] and texts[0] == texts[1] and amounts[0] != amounts[1]:
        return [f"{count(each)} B" for each in amounts]
    return texts
