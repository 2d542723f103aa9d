"""Two ways of marking, compared."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from artdump.analyses.analyze import COLLECTOR_COLUMNS, LOADS, SAVING_COLUMNS
from artdump.analyses.census import summary
from artdump.analyses.parameters import ClearSoft, Collection, Collector
from artdump.collector.choices import BUILD_NAMES, Request
from artdump.session.analysis import Command, Option, analysis
from artdump.session.schemas import Schema, Unit

if TYPE_CHECKING:
    from artdump.collector.scanning.files import ScannerSource
    from artdump.core.result import Result
    from artdump.session.session import Session


_SCANNER = Option(
    "The scanner to try: the collector's own before or after the class flags; cms, cc, cmc or today; or a"
    " Python file that sets `scanner`. The file is run.",
    metavar="NAME|FILE.py",
    is_file=True,
)
_BASELINE = Option(
    "What to compare it with. By default, the scanner that it derives from; before for after; else after.",
    metavar="NAME|FILE.py",
    is_file=True,
)
_BUILD = Option("Which accessors are inlined, and whether assertions load.", BUILD_NAMES)
_CACHES = Option(
    "A core to simulate: small, big, none, or the L1's and L2's sizes and ways as 32K:4,512K:8.",
    metavar="CACHE",
    flag="--cache",
    is_repeated=True,
)
_TIME = Option("Also compile both scanners, and time them.")
_SUGGEST = Option("Rank what the spare bits of the flags word could buy on this heap.")
_ROUNDS = Option("How often to time each. By default, for about 5 seconds.")

_DISPATCH = {"as_written": Unit.LOADS, "merged": Unit.LOADS, "distinct": Unit.LOADS}
_MISSES = [f"{cause}{level}_misses" for cause in ("", "dispatch_", "prefetch_") for level in ("l1", "l2")]
_EVENTS = dict.fromkeys(["accesses", "lines", *_MISSES, "l1_fetches", "l2_fetches"], Unit.COUNT)
_counted = partial(Schema, arguments={"caches": None})
_timed = partial(Schema, arguments={"caches": None, "time": True}, is_exported=False)
_suggested = partial(Schema, arguments={"suggest": True}, is_exported=False)


@analysis(
    _counted(
        "replay",
        {
            "baseline": Unit.TEXT,
            "scanner": Unit.TEXT,
            "build": Unit.TEXT,
            "collection": Unit.TEXT,
            "clear_soft": Unit.BOOLEAN,
            "marked": Unit.COUNT,
            **SAVING_COLUMNS,
            **COLLECTOR_COLUMNS,
        },
    ),
    LOADS,
    _counted(
        "scanners",
        {
            "scanner": Unit.TEXT,
            **_DISPATCH,
            "unchanged": Unit.LOADS,
            "loads": Unit.LOADS,
            "pushed": Unit.COUNT,
            "bookkeeping": Unit.LOADS,
            "collector": Unit.TEXT,
        },
    ),
    _counted("conventions", {"kind": Unit.TEXT, "scanner": Unit.TEXT, "objects": Unit.COUNT, **_DISPATCH}),
    _counted(
        "flag_savings",
        {"flag": Unit.TEXT, "objects": Unit.COUNT, "saved": Unit.LOADS, "saved_alone": Unit.LOADS},
    ),
    _counted(
        "class_savings",
        {
            "id": Unit.ID,
            "name": Unit.TEXT,
            "kind": Unit.TEXT,
            "objects": Unit.COUNT,
            "before": Unit.LOADS,
            "after": Unit.LOADS,
            "saved": Unit.LOADS,
        },
    ),
    Schema(
        "cache",
        {
            "cache": Unit.TEXT,
            "scanner": Unit.TEXT,
            **_EVENTS,
            "l1_bytes": Unit.BYTES,
            "l1_ways": Unit.COUNT,
            "l2_bytes": Unit.BYTES,
            "l2_ways": Unit.COUNT,
            "line_bytes": Unit.BYTES,
        },
        is_exported=False,
    ),
    _timed("timing", {"scanner": Unit.TEXT, "seconds": Unit.SECONDS, "marked": Unit.COUNT}),
    _timed(
        "ratios",
        {
            "comparison": Unit.TEXT,
            "ratio": Unit.RATIO,
            "low": Unit.RATIO,
            "high": Unit.RATIO,
            "differs": Unit.BOOLEAN,
            "rounds": Unit.COUNT,
            "cpu": Unit.TEXT,
        },
    ),
    _suggested("spare_bits", {"bit": Unit.COUNT}),
    _suggested(
        "suggestions",
        {
            "idea": Unit.TEXT,
            "bits": Unit.COUNT,
            "meaning": Unit.TEXT,
            "classes": Unit.COUNT,
            "objects": Unit.COUNT,
            "loads_saved": Unit.LOADS,
            "saving": Unit.RATIO,
            "saving_with_bookkeeping": Unit.RATIO,
            "l1_fetches_saved": Unit.COUNT,
            "l2_fetches_saved": Unit.COUNT,
            "source": Unit.TEXT,
        },
    ),
    _suggested(
        "suggested_classes",
        {
            "idea": Unit.TEXT,
            "id": Unit.ID,
            "name": Unit.TEXT,
            "kind": Unit.TEXT,
            "objects": Unit.COUNT,
            "saved": Unit.LOADS,
        },
    ),
    *summary.tables,
    command=Command(
        "Compare two ways of marking: loads, cache misses and time.",
        [
            "app.hprof --time",
            "app.hprof --build debug --cache 32K:4,1M:16",
            "app.hprof --suggest --save ideas/",
            "app.hprof --scanner examples/scanners/no_push.py",
        ],
    ),
)
def replay(
    session: "Session",
    *,
    scanner: Annotated["ScannerSource", _SCANNER] = "after",
    baseline: Annotated["ScannerSource | None", _BASELINE] = None,
    build: Annotated[str, _BUILD] = "release",
    caches: Annotated[str | Iterable[str] | None, _CACHES] = ("small", "big"),
    time: Annotated[bool, _TIME] = False,
    rounds: Annotated[int | None, _ROUNDS] = None,
    suggest: Annotated[bool, _SUGGEST] = False,
    collector: Collector = None,
    collection: Collection = None,
    clear_soft: ClearSoft = None,
) -> "Result":
    """Mark a heap with two scanners, and compare their loads, their cache misses and their time.

    A scanner is how the collector finds an object's references. Write your own in a few lines of Python,
    with artdump.scanners.
    """
    from artdump.collector.replay import plan_experiment, run_experiment

    experiment = plan_experiment(scanner, baseline, build, caches, time, rounds, suggest)
    replayed = session.collection(Request.of(collector, collection, clear_soft))
    tables, notices = run_experiment(session.flagged, replayed, experiment)
    return session.result({**tables, **summary(session)}, notices, "suggestions" if suggest else "loads")
