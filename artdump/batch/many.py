"""Maps a function over many dumps, in order, on this machine or on a Dask cluster."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path, PurePath
from typing import Generic, TypeVar

from artdump.batch.failures import Failure
from artdump.batch.finding import Inputs, find_inputs
from artdump.batch.folders import FileWalk
from artdump.batch.jobs import Job
from artdump.batch.mappings import MappingFile, readable_by_workers
from artdump.batch.reading import Done, Dump, read_and_apply
from artdump.batch.running import Runner
from artdump.batch.scratch import scratch_folder
from artdump.batch.workers import open_pool
from artdump_parsers.compute import progress
from artdump_parsers.dex.library import DexLibrary
from artdump_parsers.io.watching import Watch
from artdump_parsers.limits import Limits, applied
from artdump_parsers.notices import Notice, warning

Value = TypeVar("Value")

_JOBS_AHEAD_FOR_EACH_WORKER = 2


class Batch(Generic[Value]):
    """The dumps of one group of paths. Iterate over it once, before taking the next batch.

    It gives the failures in finding them, then each job's outcome in the order of `jobs`. A boot file
    that is left out is a Failure just ahead of the image that was read without it.
    """

    def __init__(
        self, inputs: Inputs, outcomes: Iterator[Done[Value] | Failure], mappings: Sequence[MappingFile]
    ) -> None:
        self.jobs, self.notices = inputs.jobs, inputs.notices
        self._failures, self._outcomes = inputs.failures, outcomes
        self._unused = [each.name for each in mappings]

    def __iter__(self) -> Iterator[Done[Value] | Failure]:
        yield from self._failures
        for outcome in self._outcomes:
            if isinstance(outcome, Done):
                self._unused = [name for name in self._unused if name != outcome.mapping]
                yield from outcome.left_out
            yield outcome

    def unused_mappings(self) -> list[Notice]:
        """Once all outcomes are taken."""
        return [
            warning("mapping_unused", f"{PurePath(name).name} fits no process, so it is not used")
            for name in self._unused
        ]


@contextmanager
def map_dumps(
    function: Callable[[Dump], Value],
    groups: Sequence[Sequence[str]],
    *,
    mappings: Sequence[str] = (),
    dex: Sequence[str] = (),
    limits: Limits | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    shows_progress: bool = True,
) -> Iterator[Iterator[Batch[Value]]]:
    """Gives a batch for each group of paths, such as a device. Workers and copies go when the block ends.

    Only a few jobs run ahead of the caller, also into the next group, so memory does not grow with their
    number. `function` and its values must be picklable.

        with map_dumps(count_objects, [paths]) as batches:
            for outcome in next(batches): ...
    """
    with applied(limits), readable_by_workers(mappings) as mapping_files:
        # Refuses a bad path once, before any worker starts.
        DexLibrary(dex)
        work = partial(read_and_apply, function, mapping_files, tuple(dex))
        with (
            scratch_folder(groups[0][0]) as scratch,
            open_pool(workers, scheduler) as pool,
            # Its process starts only if there is something to unpack.
            open_pool(1, None) as unpacking_pool,
        ):
            steps = _steps(work, groups, Path(scratch), Runner(pool, mapping_files), Runner(unpacking_pool))
            ahead = _running_ahead(steps, _JOBS_AHEAD_FOR_EACH_WORKER * pool.size)
            with closing(_batches(ahead, mapping_files, shows_progress)) as batches:
                yield batches


@dataclass(eq=False)
class _Group:
    inputs: Inputs
    scratch: Path


@dataclass
class _Step(Generic[Value]):
    group: _Group
    finish: Callable[[], Done[Value] | Failure] | None
    """None marks the end of the group, which may have had no jobs."""


def _steps(
    work: Callable[[Job, Watch], Done[Value]],
    groups: Sequence[Sequence[str]],
    scratch: Path,
    runner: Runner,
    unpacker: Runner,
) -> Iterator[_Step[Value]]:
    """Each job starts as its step is taken."""
    named = {os.path.realpath(path) for paths in groups for path in paths}
    for number, paths in enumerate(groups):
        # A baseline inside the folder is no part of it.
        folder, walk = scratch / str(number), FileWalk(named - set(map(os.path.realpath, paths)))
        group = _Group(find_inputs(paths, folder, unpacker, walk), folder)
        for job in group.inputs.jobs:
            yield _Step(group, partial(runner.finish, job, runner.start(job, partial(work, job))))
        yield _Step(group, None)


def _running_ahead(steps: Iterable[_Step[Value]], most: int) -> Iterator[_Step[Value]]:
    taken: deque[_Step[Value]] = deque()
    for step in steps:
        taken.append(step)
        if len(taken) > most:
            yield taken.popleft()
    while taken:
        yield taken.popleft()


def _batches(
    steps: Iterable[_Step[Value]], mappings: Sequence[MappingFile], shows_progress: bool
) -> Generator[Batch[Value], None, None]:
    for group, own_steps in groupby(steps, lambda step: step.group):
        total = len(group.inputs.jobs)
        with progress.stage("Analysing dumps", total) if shows_progress else nullcontext(int) as advance:
            yield Batch(group.inputs, _finished(own_steps, advance), mappings)
        shutil.rmtree(group.scratch, ignore_errors=True)


def _finished(steps: Iterable[_Step[Value]], advance: progress.Advance) -> Iterator[Done[Value] | Failure]:
    for step in steps:
        if step.finish:
            outcome = step.finish()
            advance(1)
            yield outcome
