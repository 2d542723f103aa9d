"""`triage()`."""

from collections.abc import Iterable

from artdump.analyses.clusters import clusters_of, triage_dump
from artdump.batch.many import map_dumps
from artdump.core.arguments import path_list, whole_number
from artdump.core.result import Result
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.limits import Limits


def triage(
    paths: AnyPath | Iterable[AnyPath],
    *,
    mapping: AnyPath | Iterable[AnyPath] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    limits: Limits | None = None,
) -> Result:
    """Many dumps, clustered by leak and biggest owner: `clusters`, `members`, `inputs` and `failures`.

    For the findings of one dump, use `Heap.triage()`.

    Args:
        paths: Folders, archives and files.
        mapping: One for each build. Each dump gets the one that fits it best.
        workers, scheduler, limits: As for `analyze_device()`.
    """
    if not (inputs := path_list(paths)):
        raise UsageError("name at least one folder, archive or file.")
    with map_dumps(
        triage_dump,
        [inputs],
        mappings=path_list(mapping),
        limits=limits,
        workers=whole_number("workers", workers, least=1),
        scheduler=scheduler,
    ) as batches:
        return clusters_of(inputs, next(batches))
