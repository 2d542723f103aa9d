"""Every analysis."""

from typing import Any

from artdump.analyses import (
    analyze,
    census,
    classes,
    cost,
    graph,
    inspection,
    layout,
    leaks,
    objects,
    owners,
    replay,
    waste,
)
from artdump.session.analysis import Analysis

_IN_ORDER: list[Analysis[Any]] = [
    census.summary,
    census.spaces,
    census.flags,
    census.overhead,
    census.mismatches,
    census.largest,
    census.input,
    analyze.loads,
    leaks.leak_count,
    analyze.analyze,
    graph.graph,
    graph.strings,
    objects.reachability,
    objects.objects,
    owners.owners,
    inspection.path,
    inspection.show,
    inspection.instances,
    leaks.leaks,
    waste.duplicates,
    waste.bitmaps,
    waste.thumbnails,
    classes.classes,
    cost.cost,
    replay.replay,
    layout.layout,
]

ANALYSES = {each.name: each for each in _IN_ORDER}
"""In the order of the page's sections. SQL takes a table from the first analysis that has it."""
