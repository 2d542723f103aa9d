"""Folds batches of reduced dumps into the result for a device or a fleet."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from operator import itemgetter
from pathlib import Path

from artdump.batch.failures import Failure, nothing_read
from artdump.batch.jobs import Source
from artdump.batch.many import Batch
from artdump.batch.reading import Done
from artdump.batch.recognition import bare_name
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.device import tables
from artdump.device.census import Census
from artdump.device.reduction import Reduction
from artdump.device.spool import Spool
from artdump.device.totals import DeviceTotals
from artdump_parsers.compute import progress
from artdump_parsers.model.snapshot import InputKind
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, warning

_FLEET_ADVICE = "for several devices, use `artdump device --fleet`"


def survey_device(paths: Sequence[str], batch: Batch[Reduction], page_bytes: int | None) -> Result:
    totals = _fold(batch, page_bytes)
    if not totals.processes:
        raise nothing_read(paths, totals.failures)
    notices = [
        *(each.notice for each in totals.failures),
        *totals.input_notices,
        *_several_devices(totals),
        *batch.unused_mappings(),
    ]
    return Result(tables.device_tables(totals), notices, main_table="processes")


def survey_fleet(
    paths: Sequence[str], devices: Sequence[str], batches: Iterator[Batch[Reduction]], page_bytes: int | None
) -> Result:
    """Takes one batch for each of the devices, which were found in `paths`."""
    rows, failures, notices = [], [], []
    with progress.stage("Analysing devices", len(devices)) as advance:
        for path in devices:
            totals = _fold(next(batches), page_bytes)
            if totals.processes:
                name = {"device": well_formed(bare_name(Path(path).name)), "path": well_formed(path)}
                rows.append(name | tables.summary_row(totals) | {"complete": totals.complete})
                notices += [
                    each._replace(advice="").prefixed(f"{path}: ") for each in _several_devices(totals)
                ]
            elif not totals.failures:
                totals.fail(Failure(path, "there is no heap dump or image in it"))
            failures += totals.failures
            notices += totals.input_notices
            advance(1)
    if not rows:
        raise nothing_read(paths, failures)
    notices = [*(each.notice for each in failures), *notices]
    return Result(tables.fleet_tables(rows, failures), notices, main_table="devices")


def _fold(batch: Batch[Reduction], page_bytes: int | None) -> DeviceTotals:
    """Graphs and cut dumps wait for the whole dumps, which know better what is shared. Images come last."""
    totals = DeviceTotals(has_app_images=any(job.source is Source.APP_IMAGE for job in batch.jobs))
    totals.input_notices += batch.notices
    with closing(Spool()) as spool:
        census, waiting = (
            Census(totals, spool),
            list[tuple[tuple[bool, int], Callable[[], Done[Reduction]]]](),
        )

        def add_waiting() -> None:
            for _, done in sorted(waiting, key=itemgetter(0)):
                census.add(done())
            waiting.clear()

        for outcome in batch:
            if isinstance(outcome, Failure):
                totals.fail(outcome)
            elif outcome.job.source is not Source.DUMP:
                add_waiting()
                census.add(outcome)
            elif outcome.value.complete and outcome.value.kind is InputKind.HPROF:
                census.add(outcome)
            else:
                waiting.append(
                    ((not outcome.value.complete, -int(outcome.value.objects.sum())), spool.put(outcome))
                )
        add_waiting()
        with progress.stage("Comparing processes"):
            census.finish(page_bytes)
    return totals


def _several_devices(totals: DeviceTotals) -> list[Notice]:
    if len(builds := {process["build"] for process in totals.processes} - {None}) > 1:
        return [warning("several_builds", f"these dumps come from {len(builds)} builds", _FLEET_ADVICE)]
    if len(totals.sdks - {None}) > 1 or not frozenset.intersection(*totals.releases):
        return [warning("several_builds", "these dumps come from several releases", _FLEET_ADVICE)]
    for space in (Space.IMAGE, Space.ZYGOTE):
        sizes = [
            group.signature.pointer_size for group in totals.groups.all if group.signature.space is space
        ]
        # A device has one boot image for each pointer size. App zygotes fork from the main ones.
        if len(sizes) > len(set(sizes)):
            cause = "these dumps seem to come from several boots, whose shared spaces each count"
            return [warning("several_boots", cause, _FLEET_ADVICE)]
    return []
