"""The public interface for comparing dumps."""

from collections.abc import Iterable

from artdump.api import Heap
from artdump.core.printable import well_formed
from artdump.core.result import Result
from artdump.loading import load
from artdump.retention.diff import diff_tables, digest
from artdump.retention_api import level_named
from artdump_parsers.errors import AnyPath, UsageError
from artdump_parsers.limits import Limits


def diff(dumps: Iterable[Heap | AnyPath], *, retain: str = "soft", limits: Limits | None = None) -> Result:
    """What grew from the first dump to the last: tables `owners`, `classes` and `dumps`.

    Args:
        dumps: Two or more heaps or paths, the oldest first. They are read one at a time.
        retain: As for `Heap.objects()`. What is not held is left out.
        limits: As for `load()`.
    """
    weakest, digests, warnings, complete = level_named(retain), [], [], True
    for each in [dumps] if isinstance(dumps, str) else dumps:
        heap = each if isinstance(each, Heap) else load(each, limits=limits)
        file = well_formed(heap._model.origin.path)
        digests.append(digest(heap._android.retention(weakest), heap._android.owners(weakest), file))
        warnings += [f"{file}: {warning}" for warning in heap.warnings]
        complete &= heap.complete
        # So that this one is freed before the next is read.
        del each, heap
    if len(digests) < 2:
        raise UsageError("a diff needs at least two dumps.")
    return Result(diff_tables(digests), complete=complete, warnings=warnings)
