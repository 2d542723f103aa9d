"""Writes the result of `check` for a CI server."""

from xml.etree import ElementTree

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.document import records_of
from artdump.render.presenters.check import amounts_of, name_of, statement_of

_ELEMENTS = {"failed": "failure", "cannot_tell": "error", "accepted": "skipped"}
_TOTALS = {"failed": "failures", "cannot_tell": "errors", "accepted": "skipped"}


def as_junit(result: Result) -> str:
    statuses = result.checks.status.value_counts()
    totals = {name: str(statuses.get(status, 0)) for status, name in _TOTALS.items()}
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        suites, "testsuite", {"name": "artdump", "tests": str(len(result.checks)), **totals}
    )
    for check in records_of(result.checks):
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"artdump.{check['check']}", name=printable(name_of(check))
        )
        if check["status"] in _ELEMENTS:
            actual, limit = amounts_of(check)
            message = (
                statement_of(check) + (actual and f": {actual}") + (limit and f", with a limit of {limit}")
            )
            ElementTree.SubElement(case, _ELEMENTS[check["status"]], message=printable(message))
    if result.warnings:
        warnings = (f"Warning: {printable(each)}." for each in result.warnings)
        ElementTree.SubElement(suite, "system-err").text = "\n".join(warnings)
    ElementTree.indent(suites)
    # Character references, so that the console's encoding does not matter.
    return str(ElementTree.tostring(suites, "us-ascii", xml_declaration=True), "ascii") + "\n"
