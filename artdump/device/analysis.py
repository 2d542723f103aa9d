"""The public interface for many dumps at once."""

from collections.abc import Iterable

from artdump.batch.mappings import readable_by_workers
from artdump.batch.workers import open_pool
from artdump.collector.choices import extent_named
from artdump.core.arguments import checked_pointer_size, path_list, whole_number
from artdump.core.result import Result
from artdump.device.comparison import with_changes
from artdump.device.reduction import Settings
from artdump.device.survey import survey_device, survey_fleet
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.limits import Limits, applied
from artdump_parsers.vm.releases import release_named


def analyze_device(
    paths: AnyPath | Iterable[AnyPath],
    *,
    baseline: AnyPath | Iterable[AnyPath] | None = None,
    fleet: bool = False,
    collection: str | None = None,
    clear_soft: bool = False,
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
        collection, clear_soft: As for `Heap.loads()`. Images are always replayed whole.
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
    survey = survey_fleet if fleet else survey_device
    with applied(limits), readable_by_workers(path_list(mapping)) as mappings:
        settings = Settings(
            android=None if android is None else release_named(android).name,
            pointer_size=checked_pointer_size(pointer_size),
            extent=None if collection is None else extent_named(collection),
            clear_soft=bool(clear_soft),
            dex=tuple(path_list(dex)),
            mappings=mappings,
            limits=limits,
        )
        # Refuses a bad path once, before any worker starts.
        DexLibrary(settings.dex)
        with open_pool(whole_number("workers", workers, least=1), scheduler) as pool:
            result = survey(pool, inputs, settings)
            return (
                with_changes(result, survey(pool, baseline_inputs, settings)) if baseline_inputs else result
            )
