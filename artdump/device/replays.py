"""Replays one process's collection. A small heap does not show its collector, but its siblings may."""

from collections.abc import Sequence
from typing import NamedTuple

from artdump.batch.jobs import Job
from artdump.collector.applied import apply_scanners
from artdump.collector.choices import Collector, Request
from artdump.collector.collection import collect
from artdump.collector.loads import Loads, count_loads
from artdump.collector.tables import collector_columns
from artdump.device.settings import Settings
from artdump.flags.flagged import FlaggedHeap
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice

_ASSUMED = "assumed"


class Replay(NamedTuple):
    columns: dict[str, str]
    """Those of `processes` that say what was replayed."""
    loads: Loads
    notices: list[Notice]

    @property
    def known_collector(self) -> str | None:
        return None if self.columns["collector_source"] == _ASSUMED else self.columns["collector"]


def replay_process(job: Job, flagged: FlaggedHeap, settings: Settings) -> list[Replay]:
    """Under its own collector; and where that is assumed for a zygote's child, under both modern ones."""
    request = settings.request._replace(extent=None) if flagged.heap.origin.is_image else settings.request

    def replay(request: Request, **source: str) -> Replay:
        collection = collect(flagged, request)
        baseline, scanner = apply_scanners(flagged, collection, settings.scanner)
        columns = {"collection": collection.extent.value, **collector_columns(collection), **source}
        columns |= {"baseline_scanner": baseline.scanner.name, "scanner": scanner.scanner.name}
        return Replay(columns, count_loads(flagged, collection, [baseline, scanner]), scanner.notices)

    if job.saved and job.saved.collector and not (request.collector or settings.android):
        return [replay(request._replace(collector=Collector(job.saved.collector)), collector_source="device")]
    own = replay(request)
    if own.known_collector or not flagged.heap.census.objects[:, Space.ZYGOTE].any():
        return [own]
    other = Collector.CC if own.columns["collector"] == Collector.CMC.value else Collector.CMC
    return [own, replay(request._replace(collector=other), collector_source=_ASSUMED)]


def fitting(replays: Sequence[Replay], known: set[str]) -> Replay:
    """`known` are the collectors that the processes of the same zygote show."""
    for each in replays:
        if not each.known_collector and {each.columns["collector"]} == known:
            return each._replace(columns=each.columns | {"collector_source": "device"})
    return replays[0]
