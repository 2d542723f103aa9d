"""Takes devices from their paths to their results, through one pool of workers."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from artdump.batch.failures import Failure, nothing_read
from artdump.batch.inputs import Inputs, Job, Source, devices_in, find_inputs
from artdump.batch.scratch import scratch_folder
from artdump.batch.workers import Pool, reduce_in_order
from artdump.core.frames import typed_table
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.device import tables
from artdump.device.reduction import Reduction, Settings
from artdump.device.totals import DeviceTotals, bare_name
from artdump_parsers.compute import progress
from artdump_parsers.model.spaces import Space
from artdump_parsers.notices import Notice, warning

FLEET_MEASURES = ("processes", "objects", "bytes", "classes", "field_bytes", "dirty_field_bytes", "saving")
_FLEET_ADVICE = "for several devices, use `artdump device --fleet`"


def survey_device(pool: Pool, paths: Sequence[str], settings: Settings) -> Result:
    (totals,) = _survey(pool, [paths], settings, shows_progress=True)
    if not totals.processes:
        raise nothing_read(paths, totals.failures)
    used = {row["mapping"] for row in totals.processes}
    notices = [
        *(each.notice for each in totals.failures),
        *totals.input_notices,
        *_several_boots(totals),
        *(
            warning("mapping_unused", f"{each.label} fits no process, so it is not used")
            for each in settings.mappings
            if well_formed(each.label) not in used
        ),
        *totals.copies.notices,
    ]
    return Result(tables.device_tables(totals), notices, main_table="processes")


def survey_fleet(pool: Pool, paths: Sequence[str], settings: Settings) -> Result:
    devices = list(devices_in(paths))
    if not devices:
        raise nothing_read(paths, [])
    rows, failures, notices = [], [], []
    with progress.stage("Analysing devices", len(devices)) as advance:
        surveyed = _survey(pool, [[str(each)] for each in devices], settings, shows_progress=False)
        for path, totals in zip(devices, surveyed, strict=True):
            if totals.processes:
                name = {"device": well_formed(bare_name(path.name)), "path": well_formed(str(path))}
                rows.append(name | tables.summary_row(totals) | {"complete": totals.complete})
            elif not totals.failures:
                totals.fail(Failure(str(path), "there is no heap dump or image in it"))
            failures += totals.failures
            notices += [*totals.input_notices, *totals.copies.notices]
            advance(1)
    if not rows:
        raise nothing_read(paths, failures)
    table = typed_table(rows, saving="Float64")
    percentiles = [{"measure": measure, **tables.spread(table[measure])} for measure in FLEET_MEASURES]
    found = {
        "devices": table,
        "percentiles": typed_table(percentiles, **dict.fromkeys(tables.PERCENTILES, "Float64")),
        "failures": tables.failures_table(failures),
    }
    return Result(found, [*(each.notice for each in failures), *notices], main_table="devices")


@dataclass(eq=False)
class _Device:
    inputs: Inputs
    scratch: Path


def _survey(
    pool: Pool, devices: Sequence[Sequence[str]], settings: Settings, shows_progress: bool
) -> Iterator[DeviceTotals]:
    """Workers go on to the next device while this one's last dumps finish."""
    with scratch_folder(devices[0][0]) as root:

        def jobs() -> Iterator[tuple[_Device, Job | None]]:
            for number, paths in enumerate(devices):
                scratch = Path(root, str(number))
                device = _Device(find_inputs(paths, scratch), scratch)
                yield from ((device, job) for job in device.inputs.jobs)
                # Marks the end of the device, which may have had no jobs.
                yield device, None

        for device, outcomes in groupby(reduce_in_order(pool, jobs(), settings), lambda each: each[0]):
            inputs = device.inputs
            totals = DeviceTotals(has_app_images=any(job.source is Source.APP_IMAGE for job in inputs.jobs))
            totals.input_notices += inputs.notices
            for failure in inputs.failures:
                totals.fail(inputs.relabelled(failure))
            stage = (
                progress.stage("Analysing dumps", len(inputs.jobs)) if shows_progress else nullcontext(int)
            )
            with stage as advance:
                _fold(totals, inputs, ((job, outcome) for _, job, outcome in outcomes), advance)
            shutil.rmtree(device.scratch, ignore_errors=True)
            yield totals


def _fold(
    totals: DeviceTotals,
    inputs: Inputs,
    outcomes: Iterable[tuple[Job | None, Reduction | Failure | None]],
    advance: Callable[[int], object],
) -> None:
    """Cut dumps wait for the whole ones, which know better what is shared."""
    cut: list[tuple[Job, Reduction]] = []
    for job, outcome in outcomes:
        if job is None or job.boot:
            cut.sort(key=lambda each: -int(each[1].objects.sum()))
            while cut:
                totals.add(*cut.pop(0))
        if isinstance(outcome, Failure):
            totals.fail(inputs.relabelled(outcome))
        elif job and outcome:
            for failure in outcome.left_out:
                totals.fail(inputs.relabelled(failure))
            reduction = replace(
                outcome,
                notices=tuple(
                    each._replace(cause=inputs.with_labels(each.cause)) for each in outcome.notices
                ),
            )
            if job.source is Source.DUMP and not reduction.complete:
                cut.append((job, reduction))
            else:
                totals.add(job, reduction)
        advance(job is not None)


def _several_boots(totals: DeviceTotals) -> list[Notice]:
    if len(builds := {process["build"] for process in totals.processes} - {None}) > 1:
        return [warning("several_builds", f"these dumps come from {len(builds)} builds", _FLEET_ADVICE)]
    for space in (Space.IMAGE, Space.ZYGOTE):
        sizes = [
            group.signature.pointer_size for group in totals.groups.all if group.signature.space is space
        ]
        # A device has one boot image for each pointer size. App zygotes fork from the main ones.
        if len(sizes) > len(set(sizes)):
            cause = "these dumps seem to come from several boots, whose shared spaces each count"
            return [warning("several_boots", cause, _FLEET_ADVICE)]
    return []
