"""The report of `artdump check`: Markdown for a pull request, JUnit XML for a CI server, or text."""

from typing import Any
from xml.etree import ElementTree

import pandas as pd
from tabulate import tabulate

from artdump.core.result import Result
from artdump.render.formats import markdown_text
from artdump.render.objects import records_of
from artdump.render.owners import hanging
from artdump.render.views import View
from artdump.render.wording import count, grid, label, rest_note, size

_STATUSES = {"failed": "FAILED", "cannot_tell": "cannot tell", "accepted": "accepted", "passed": "passed"}
_JUNIT_ELEMENTS = {"failed": "failure", "cannot_tell": "error", "accepted": "skipped"}


def _verdict(result: Result) -> str:
    failed = (result.checks.status == "failed").sum()
    if failed:
        return f"Heap check failed: {count(failed)} of {count(len(result.checks))}"
    return "Heap check passed" if result.complete else "Heap check cannot tell"


def _name(check: dict[str, Any]) -> str:
    parts = [check["check"], check["subject"], None if check["check"] == "leak" else check["measure"]]
    return " ".join(label(each) for each in parts if pd.notna(each))


def _cells(check: dict[str, Any]) -> list[str]:
    shown = size if "bytes" in label(check["measure"]) else count
    amounts = [check["actual"], check["limit"]]
    texts = ["" if pd.isna(each) else shown(int(each)) for each in amounts]
    if texts[0] and texts[0] == texts[1] and amounts[0] != amounts[1]:
        texts = [f"{count(int(each))} B" for each in amounts]
    return [
        _STATUSES[check["status"]],
        *texts,
        _name(check) + ("" if pd.isna(check["detail"]) else f": {label(check['detail'])}"),
    ]


def _text(result: Result, limit: int) -> list[str]:
    rows = [_cells(each) for each in records_of(result.checks.iloc[:limit])]
    table = hanging(
        grid(["Result", "Actual", "Limit"], [row[:3] for row in rows], "<>>"),
        ["Check", *(row[3] for row in rows)],
    )
    return [_verdict(result) + ".", table, rest_note(len(rows), len(result.checks), "check")]


def _markdown(result: Result, limit: int) -> str:
    rows = [_cells(each) for each in records_of(result.checks.iloc[:limit])]
    cells = [
        [f"**{status}**" if status == "FAILED" else status, markdown_text(name), *amounts]
        for status, *amounts, name in rows
    ]
    parts = [f"### {_verdict(result)}"]
    if cells:
        parts.append(
            tabulate(
                cells,
                ["Result", "Check", "Actual", "Limit"],
                "pipe",
                disable_numparse=True,
                colalign=["left", "left", "right", "right"],
            )
        )
    parts.append(rest_note(len(rows), len(result.checks), "check"))
    if ((result.checks.check == "leak") & (result.checks.status == "failed")).any():
        parts.append(
            "`artdump leaks DUMP` shows each leak's path."
            " To accept one, add its fingerprint to `accepted` under `[leaks]`."
        )
    parts += [f"> **Warning:** {markdown_text(each)}." for each in result.warnings]
    return "\n\n".join(filter(None, parts)) + "\n"


def _junit(result: Result, _limit: int) -> str:
    statuses = result.checks.status.value_counts()
    counts = {
        name: str(statuses.get(status, 0))
        for name, status in (("failures", "failed"), ("errors", "cannot_tell"), ("skipped", "accepted"))
    }
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", {"name": "artdump", "tests": str(len(result.checks)), **counts}
    )
    for check in records_of(result.checks):
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"artdump.{check['check']}", name=_name(check)
        )
        if check["status"] in _JUNIT_ELEMENTS:
            _, actual, limit, name = _cells(check)
            message = (
                name + (f": {actual}" if actual else "") + (f", with a limit of {limit}" if limit else "")
            )
            ElementTree.SubElement(case, _JUNIT_ELEMENTS[check["status"]], message=message)
    if result.warnings:
        warnings = (f"Warning: {label(each)}." for each in result.warnings)
        ElementTree.SubElement(suite, "system-err").text = "\n".join(warnings)
    ElementTree.indent(suites)
    # Character references, so that the console's encoding does not matter.
    return str(ElementTree.tostring(suites, "us-ascii", xml_declaration=True), "ascii") + "\n"


CHECK = View(
    _text,
    csv_table="checks",
    why_partial="the input lacks something that a check needs",
    own_formats={"markdown": _markdown, "junit": _junit},
)
