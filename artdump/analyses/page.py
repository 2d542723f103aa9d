"""Runs the analyses that have a section on the page."""

from typing import Any

from artdump.analyses.listing import ANALYSES
from artdump.core.result import Result
from artdump.retention.levels import Level
from artdump.session.session import Session
from artdump_parsers.compute.blocks import side_by_side


def page_results(session: Session, **arguments: Any) -> dict[str, Result]:
    """By analysis, in the page's order. Each gets those of the arguments that it takes."""
    wanted = [
        each
        for each in ANALYSES.values()
        if each.on_page is not None
        and (arguments["values"] or not any(table.is_private for table in each.tables))
    ]

    left, found = iter(wanted), dict[str, Result]()

    def lane() -> None:
        for each in left:
            found[each.name] = each(session, **each.own_arguments(arguments), **each.on_page or {})

    # Naming the owners takes most memory, gives most of it back, and can keep two cores busy.
    session.android.owners(Level.SOFT)
    side_by_side(lane, lane)
    return {each.name: found[each.name] for each in wanted}
