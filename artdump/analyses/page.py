"""Runs the analyses that have a section on the page."""

from collections.abc import Mapping, Sequence
from typing import Any

from artdump.analyses.listing import ANALYSES
from artdump.core.result import Result
from artdump.session.analysis import Analysis
from artdump.session.session import Session
from artdump_parsers.compute.blocks import side_by_side

# Each analysis has long stretches that only one core can work on. More at once would only take memory.
_LANES = 3


def page_results(session: Session, **arguments: Any) -> dict[str, Result]:
    """By analysis, in the page's order. Each gets those of the arguments that it takes."""
    wanted = [
        each
        for each in ANALYSES.values()
        if each.on_page is not None
        and (arguments["values"] or not any(table.is_private for table in each.tables))
    ]

    found = _side_by_side([wanted[first::_LANES] for first in range(_LANES)], session, arguments)
    return {each.name: found[each.name] for each in wanted}


def _side_by_side(
    lanes: Sequence[Sequence[Analysis[Any]]], session: Session, arguments: Mapping[str, Any]
) -> dict[str, Result]:
    def first_lane() -> dict[str, Result]:
        return {
            each.name: each(session, **each.own_arguments(arguments), **each.on_page or {})
            for each in lanes[0]
        }

    if len(lanes) == 1:
        return first_lane()
    own, others = side_by_side(first_lane, lambda: _side_by_side(lanes[1:], session, arguments))
    return own | others
