"""The public interface for a device or a fleet."""

from collections.abc import Iterable
from functools import partial

from artdump.batch.many import map_dumps
from artdump.collector.choices import Request
from artdump.collector.scanning.files import ScannerSource, find_scanner
from artdump.core.arguments import path_list, whole_number
from artdump.core.result import Result
from artdump.device.comparison import with_changes
from artdump.device.fleets import devices_in
from artdump.device.reduction import reduce_dump
from artdump.device.settings import Settings
from artdump.device.survey import survey_device, survey_fleet
from artdump.flags.pointer_sizes import checked_pointer_size
from artdump.flags.what_if_tables import check_changes
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.limits import Limits
from artdump_parsers.model.placement import PAGE_SIZES
from artdump_parsers.vm.releases import ASSUMED_RELEASE, release_named


def analyze_device(
    paths: AnyPath | Iterable[AnyPath],
    *,
    baseline: AnyPath | Iterable[AnyPath] | None = None,
    fleet: bool = False,
    collector: str | None = None,
    collection: str | None = None,
    clear_soft: bool | None = None,
    scanner: ScannerSource = "after",
    class_bytes: int = 0,
    header_bytes: int = 0,
    page_size: int | None = None,
    android: str | int | float | None = None,
    pointer_size: int | None = None,
    dex: AnyPath | Iterable[AnyPath] = (),
    mapping: AnyPath | Iterable[AnyPath] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    limits: Limits | None = None,
) -> Result:
    """All the tables of `artdump device`: the totals of many processes, with what they share counted once.

    Args:
        paths: Folders, archives and files, in any mix of formats.
        baseline: Another device, or fleet, to compare with.
        fleet: Take each subfolder or archive in `paths` as a device of its own.
        collector, collection, clear_soft: As for `Heap.loads()`. Images are always replayed whole.
        scanner: As for `Heap.replay()`. The loads and savings are then its own, against its usual baseline.
        class_bytes, header_bytes: As for `Heap.cost()`. They add the tables `change` and `change_by_class`.
        page_size: 4096 or 16384, where neither `capture` nor the dumps show it.
        android, pointer_size, dex, limits: As for `load()`.
        mapping: R8 or ProGuard mappings. Each process gets the one that fits it, if any does.
        workers: How many processes to use; by default one for each core.
        scheduler: The address of a Dask scheduler whose workers see the same files.

    Raises:
        InputError: Nothing could be read. If anything could, the rest is listed in `failures`.
        UsageError: An argument's value cannot be used.
    """
    inputs, baseline_inputs = path_list(paths), path_list(baseline)
    if not inputs:
        raise UsageError("name at least one folder, archive or file.")
    settings = Settings(
        android=None if android is None else release_named(android).name,
        pointer_size=checked_pointer_size(pointer_size),
        request=Request.of(collector, collection, clear_soft),
        scanner=find_scanner(scanner),
        class_bytes=class_bytes,
        header_bytes=header_bytes,
    )
    check_changes(ASSUMED_RELEASE, class_bytes, header_bytes)
    if fleet and (class_bytes or header_bytes):
        raise UsageError("--class-bytes and --header-bytes are for one device, not for a fleet.")
    if page_size not in (None, *PAGE_SIZES):
        raise UsageError(f"a page has {' or '.join(map(str, PAGE_SIZES))} bytes, not {page_size!r}.")
    sides = [inputs, baseline_inputs] if baseline_inputs else [inputs]
    fleets = [devices_in(side, others=[*inputs, *baseline_inputs]) for side in sides] if fleet else []
    with map_dumps(
        partial(reduce_dump, settings=settings),
        [[device] for devices in fleets for device in devices] if fleet else sides,
        mappings=path_list(mapping),
        dex=path_list(dex),
        limits=limits,
        workers=whole_number("workers", workers, least=1),
        scheduler=scheduler,
        shows_progress=not fleet,
    ) as batches:
        if fleet:
            results = [
                survey_fleet(side, devices, batches, page_size)
                for side, devices in zip(sides, fleets, strict=True)
            ]
        else:
            results = [survey_device(side, next(batches), page_size) for side in sides]
    result = with_changes(*results) if baseline_inputs else results[0]
    result.arguments.update(class_bytes=class_bytes, header_bytes=header_bytes)
    return result
