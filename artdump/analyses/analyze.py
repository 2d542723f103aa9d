"""What class flags save and cost."""

from typing import TYPE_CHECKING

from artdump.analyses import census
from artdump.analyses.leaks import leak_count
from artdump.analyses.parameters import ClearSoft, Collection, Collector, KindsIn
from artdump.collector.choices import Request
from artdump.session.analysis import Command, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.core.result import Result
    from artdump.session.session import Session


LOADS = Schema(
    "loads",
    {
        "kind": Unit.TEXT,
        "objects": Unit.COUNT,
        "before": Unit.LOADS,
        "after": Unit.LOADS,
        "slots": Unit.LOADS,
        "mark_bits": Unit.LOADS,
        "tails": Unit.LOADS,
        "native_roots": Unit.LOADS,
    },
)
SAVING_COLUMNS = dict.fromkeys(["saving", "saving_low", "saving_high", "saving_with_bookkeeping"], Unit.RATIO)
COLLECTOR_COLUMNS = {"collector": Unit.TEXT, "collector_source": Unit.TEXT}
_COLLECTION = Schema(
    "collection",
    {
        "collection": Unit.TEXT,
        "clear_soft": Unit.BOOLEAN,
        "marked": Unit.COUNT,
        "immune": Unit.COUNT,
        "garbage": Unit.COUNT,
        "garbage_bytes": Unit.BYTES,
        "soft_cleared": Unit.COUNT,
        "weak_cleared": Unit.COUNT,
        "finalized": Unit.COUNT,
        "phantom_cleared": Unit.COUNT,
        "loads_before": Unit.LOADS,
        "loads_after": Unit.LOADS,
        **SAVING_COLUMNS,
        **COLLECTOR_COLUMNS,
    },
)


@analysis(LOADS, _COLLECTION)
def loads(
    session: "Session",
    *,
    collector: Collector = None,
    collection: Collection = None,
    clear_soft: ClearSoft = None,
) -> "Result":
    """Replays marking, and counts its loads by kind of object, before and after the class flags."""
    from artdump.collector.applied import apply_scanners
    from artdump.collector.loads import count_loads
    from artdump.collector.tables import collection_table, loads_table

    flagged, replayed = session.flagged, session.collection(Request.of(collector, collection, clear_soft))
    by_kind, totals = count_loads(flagged, replayed, apply_scanners(flagged, replayed))
    return session.result(
        {
            "loads": loads_table(flagged.kinds, by_kind),
            "collection": collection_table(flagged, replayed, totals),
        }
    )


_WITHOUT_MARKING = (
    census.summary,
    census.spaces,
    census.flags,
    census.overhead,
    census.mismatches,
    census.largest,
    leak_count,
    census.input,
)
_TABLES = [table for part in (*_WITHOUT_MARKING[:3], loads, *_WITHOUT_MARKING[3:]) for table in part.tables]


@analysis(
    *_TABLES,
    command=Command(
        "What a heap holds, and what class flags save and cost.",
        ["app.hprof", "app.hprof.gz --collector cc --format json"],
    ),
    on_page={},
)
def analyze(
    session: "Session",
    *,
    collector: Collector = None,
    collection: Collection = None,
    clear_soft: ClearSoft = None,
    space: KindsIn = None,
) -> "Result":
    """Say what kinds of object a heap holds, how many loads ART's class flags save its collector, and
    what the flags field costs in memory.

    DUMP is an HPROF file from Android or a JVM, a Perfetto trace, an ART image, or a folder of boot images.
    It may be compressed, in an archive (dumps.zip/app.hprof), or - for standard input.
    """
    from artdump_parsers.compute.blocks import side_by_side

    marked, others = side_by_side(
        lambda: loads(session, collector=collector, collection=collection, clear_soft=clear_soft),
        lambda: [part(session, **part.own_arguments({"space": space})) for part in _WITHOUT_MARKING],
    )
    found = {name: part[name] for part in (marked, *others) for name in part}
    return session.result({table.name: found[table.name] for table in _TABLES})
