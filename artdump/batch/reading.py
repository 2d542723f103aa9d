"""Reads a job's heap and gives it to the caller's function. Runs in a worker."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from artdump.batch.failures import Failure
from artdump.batch.files import InputFile
from artdump.batch.jobs import Job
from artdump.batch.mappings import MappingFile
from artdump.heap.renaming import with_fitting_mapping
from artdump_parsers.errors import InputError
from artdump_parsers.formats import is_dump, read_image_files, read_snapshot
from artdump_parsers.io import opening
from artdump_parsers.io.watching import Watch
from artdump_parsers.limits import LimitError
from artdump_parsers.mapping import Mapping
from artdump_parsers.model.snapshot import Snapshot
from artdump_parsers.notices import Notice, is_complete

Value = TypeVar("Value")


class Dump(NamedTuple):
    """What the function is given."""

    job: Job
    snapshot: Snapshot
    mapping: Mapping | None
    """The one that fits, if any does. The snapshot has its names already."""


@dataclass(frozen=True)
class Done(Generic[Value]):
    job: Job
    value: Value
    mapping: str | None
    """The name of the one that was used."""
    notices: tuple[Notice, ...]
    """That a file is still growing, which the snapshot cannot know."""
    left_out: tuple[Failure, ...] = ()
    """Boot files that proved unreadable, and were taken as absent."""


def read_and_apply(
    function: Callable[[Dump], Value],
    mappings: tuple[MappingFile, ...],
    dex: tuple[str, ...],
    job: Job,
    watch: Watch,
) -> Done[Value]:
    """A boot file that cannot be read is left out, if the image can do without it."""
    try:
        dump = _with_mapping(job, _read(job, dex), mappings)
        watch.expects_growth = not is_complete(dump.snapshot.notices)
        value = function(dump)
        return Done(job, value, dump.mapping.path if dump.mapping else None, tuple(watch.verify()))
    except LimitError:
        raise
    except InputError as error:
        others = tuple(file for file in job.boot if file.name != error.path)
        if not 0 < len(others) < len(job.boot):
            raise
        try:
            done = read_and_apply(function, mappings, dex, job._replace(boot=others), watch)
        except InputError:
            raise error from None
        return replace(done, left_out=(Failure.of(error.path, error), *done.left_out))


def _read(job: Job, dex: tuple[str, ...]) -> Snapshot:
    if job.file and not job.boot:
        snapshot = read_snapshot(job.file.path)
    else:
        app_image = _opened(job.file) if job.file else None
        snapshot = read_image_files(job.label, [_opened(file) for file in job.boot], app_image, dex)
    return replace(snapshot, origin=replace(snapshot.origin, path=job.label))


def _opened(file: InputFile) -> opening.Source:
    """Under its name, so that no message shows a path in scratch space."""
    with file.named_in_errors():
        return replace(opening.open_source(file.path, is_dump), path=file.name)


def _with_mapping(job: Job, snapshot: Snapshot, files: tuple[MappingFile, ...]) -> Dump:
    mappings = {file.name: file.read() for file in files}
    renamed, name = with_fitting_mapping(snapshot, list(mappings.values()))
    return Dump(job, renamed, None if name is None else mappings[name])
