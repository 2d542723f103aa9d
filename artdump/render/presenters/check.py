"""The verdicts of `check`."""

import pandas as pd

from artdump.core.result import Result
from artdump.render.document import Block, Document, Noun, Row, Section, Table, figure, hint, subject, words
from artdump.render.wording import count, label, size

_STATUSES = {"failed": "FAILED", "cannot_tell": "cannot tell", "accepted": "accepted", "passed": "passed"}
_HOW_TO_ACCEPT = "`artdump leaks DUMP` shows each leak's path. `artdump check --update` accepts them."


def present(result: Result) -> Document:
    checks = result.checks
    columns = [
        words("Result", lambda check: _STATUSES[check["status"]]),
        *[words("Dump", "dump")] * (checks["dump"].nunique() > 1),
        subject("Check", statement_of),
        figure("Actual", lambda check: amounts_of(check)[0]),
        figure("Limit", lambda check: amounts_of(check)[1]),
    ]
    has_new_leak = ((checks.check == "leak") & (checks.status == "failed")).any()
    blocks: list[Block] = [
        Table("", checks, columns, noun=Noun("check")),
        hint(_HOW_TO_ACCEPT if has_new_leak else ""),
        _updates(result.updates) if "updates" in result else "",
        what_was_checked(result),
    ]
    return Document([Section("checks", "Checks", blocks)], title=_verdict(result))


def what_was_checked(result: Result) -> str:
    file = result.budget.file[0]
    budgets = (
        "No budget file was found, so only leaks were checked."
        if pd.isna(file)
        else f"The budget file is {file}."
    )
    if "rules" not in result:
        return f"{budgets} It turns off the check for leaks."
    examined = result.rules.groupby("rule", sort=False).examined.sum()
    listed = ", ".join(f"{rule} {count(amount)}" for rule, amount in examined.items())
    return f"{budgets} Objects examined, by rule: {listed}."


def _updates(updates: pd.DataFrame) -> Block:
    columns = [words("Update", "change"), words("Of", "subject"), subject("Detail", "detail")]
    return Table("", updates, columns) if len(updates) else "The update changed no limit and no leak."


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
