"""Every analysis."""

from pkgutil import resolve_name
from typing import Any

from artdump.session.analysis import Analysis

# Each is a module of this package, and a declaration in it.
_IN_ORDER = [
    "census:summary",
    "census:spaces",
    "census:flags",
    "census:overhead",
    "census:mismatches",
    "census:largest",
    "census:input",
    "analyze:loads",
    "leaks:leak_count",
    "triage:triage",
    "graph:graph",
    "graph:strings",
    "objects:reachability",
    "objects:objects",
    "owners:owners",
    "inspection:path",
    "inspection:show",
    "inspection:instances",
    "search:search",
    "threads:threads",
    "leaks:leaks",
    "waste:duplicates",
    "waste:bitmaps",
    "waste:thumbnails",
    "classes:classes",
    "analyze:analyze",
    "cost:cost",
    "replay:replay",
    "layout:layout",
]

ANALYSES: dict[str, Analysis[Any]] = {
    each.name: each for each in (resolve_name(f"{__package__}.{name}") for name in _IN_ORDER)
}
"""In the order of the page's sections. SQL takes a table from the first analysis that has it."""
