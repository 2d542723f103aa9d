"""Runs the analyses that have a section on the page."""

from typing import Any

from artdump.analyses.listing import ANALYSES
from artdump.core.result import Result
from artdump.session.session import Session
from artdump_parsers.compute.blocks import side_by_side

_FEW_OBJECTS = 5_000_000


def page_results(session: Session, **arguments: Any) -> dict[str, Result]:
    """By analysis, in the page's order. Each gets those of the arguments that it takes."""
    wanted = [
        each
        for each in ANALYSES.values()
        if each.on_page is not None
        and (arguments["values"] or not any(table.is_private for table in each.tables))
    ]

    by_name, found = {each.name: each for each in wanted}, dict[str, Result]()

    def run(*names: str) -> None:
        for each in map(by_name.pop, names):
            found[each.name] = each(session, **each.own_arguments(arguments), **each.on_page or {})

    # The owners take most memory and give most of it back, so in a large heap the hungry ones wait.
    hungry = ("classes", "duplicates") if len(session.heap.objects) < _FEW_OBJECTS else ()
    side_by_side(lambda: run("owners"), lambda: run("analyze", "leaks", *hungry))
    last = [name for name in by_name if name == "classes"]
    others = [name for name in by_name if name != "classes"]
    side_by_side(lambda: run(*others), lambda: run(*last))
    return {each.name: found[each.name] for each in wanted}
