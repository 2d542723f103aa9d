"""Writes the result of `check` for a CI server."""

from xml.etree import ElementTree

from artdump.core.printable import printable
from artdump.core.result import Result
from artdump.render.document import records_of
from artdump.render.presenters.check import amounts_of, name_of, statement_of, what_was_checked

_ELEMENTS = {"failed": "failure", "cannot_tell": "error", "accepted": "skipped"}
_TOTALS = {"failed": "failures", "cannot_tell": "errors", "accepted": "skipped"}


def as_junit(result: Result, seconds: float) -> str:
    """The cases share the time equally, since they share their work."""
    checks, statuses = records_of(result.checks), result.checks.status.value_counts()
    suite = _suite(
        len(checks), seconds, **{name: statuses.get(status, 0) for status, name in _TOTALS.items()}
    )
    has_several = result.checks["dump"].nunique() > 1
    for check in checks:
        name = printable(f"{check['dump']}: " * has_several + name_of(check))
        case = _case(suite, check["check"], name, seconds / len(checks))
        if check["status"] in _ELEMENTS:
            actual, limit = amounts_of(check)
            message = (
                statement_of(check) + (actual and f": {actual}") + (limit and f", with a limit of {limit}")
            )
            ElementTree.SubElement(case, _ELEMENTS[check["status"]], message=printable(message))
    ElementTree.SubElement(suite[-1], "system-out").text = printable(what_was_checked(result))
    if result.warnings:
        warnings = (f"Warning: {printable(each)}." for each in result.warnings)
        ElementTree.SubElement(suite, "system-err").text = "\n".join(warnings)
    return _as_text(suite)


def error_as_junit(message: str, seconds: float) -> str:
    suite = _suite(1, seconds, failures=0, errors=1, skipped=0)
    ElementTree.SubElement(_case(suite, "input", "input", seconds), "error", message=printable(message))
    return _as_text(suite)


def _suite(tests: int, seconds: float, **totals: int) -> ElementTree.Element:
    counts = {name: str(each) for name, each in totals.items()}
    return ElementTree.Element(
        "testsuite", {"name": "artdump", "tests": str(tests), **counts, "time": f"{seconds:.3f}"}
    )


def _case(suite: ElementTree.Element, kind: str, name: str, seconds: float) -> ElementTree.Element:
    return ElementTree.SubElement(
        suite, "testcase", classname=f"artdump.{kind}", name=name, time=f"{seconds:.3f}"
    )


def _as_text(suite: ElementTree.Element) -> str:
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    # Character references, so that the console's encoding does not matter.
    return str(ElementTree.tostring(suites, "us-ascii", xml_declaration=True), "ascii") + "\n"
