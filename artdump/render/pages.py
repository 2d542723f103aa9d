"""Puts documents together as the page of `artdump report`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from artdump.core.base_names import with_base_names
from artdump.core.result import Result
from artdump.render.document import merged
from artdump.render.html.page import Page, as_page
from artdump.render.presenters import document_of
from artdump_parsers.notices import Notice, Severity, with_severity

_PARTIAL = "Part of the input was lost, so this may lack much, and what lost objects held looks like garbage."
_LEADING = ("triage", "analyze")
"""The others say in their own sections what they found."""
_DISCREET = "Strings and pictures may be private, so a page has them only with --values."
_PRIVATE = "This page may hold strings and pictures from the dump, which can be private."


def heap_page(results: Mapping[str, Result], changes: Result | None, has_values: bool) -> Page:
    """`results` is by analysis. What one of them cannot tell stays in its section."""
    results = {name: with_base_names(each) for name, each in results.items()}
    changes = changes and with_base_names(changes)
    by_name = {name: document_of(name, result) for name, result in results.items()}
    documents = [each if name in _LEADING else replace(each, findings=()) for name, each in by_name.items()]
    own = dict.fromkeys(each for result in results.values() for each in result.notices)
    notices: list[Notice] = [each for each in own if each.severity is not Severity.DOUBT]
    if with_severity(notices, Severity.LOSS):
        documents = [
            replace(each, sections=[replace(one, doubt=one.doubt or _PARTIAL) for one in each.sections])
            for each in documents
        ]
    file = results["analyze"].summary.file.iloc[0]
    if changes is not None:
        documents.insert(0, document_of("diff", changes))
        # A diff has the notices of both dumps, each with its file's name.
        notices = list(dict.fromkeys([*changes.notices, *(each.prefixed(f"{file}: ") for each in notices)]))
    whole = merged(documents, file)
    return as_page(whole, notices, _PRIVATE if has_values else _DISCREET)


def device_page(result: Result, paths: Sequence[str]) -> Page:
    result = with_base_names(result)
    others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    title = (Path(paths[0]).resolve().name or paths[0]) + others
    return as_page(replace(document_of("device", result), title=title), result.notices)
