"""Runs work on a job's files in a worker. Whatever goes wrong there becomes a Failure."""

from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from functools import partial
from typing import TypeVar

from artdump.batch.failures import Failure, Fault
from artdump.batch.files import InputFile
from artdump.batch.jobs import Job
from artdump.batch.workers import SECONDS_BETWEEN_CHECKS, Pool
from artdump_parsers.compute.memory_shortage import is_lack_of_memory
from artdump_parsers.errors import InputError
from artdump_parsers.io.watching import Watch, changed
from artdump_parsers.limits import Limits, applied, in_force

Value = TypeVar("Value")


class Runner:
    def __init__(self, pool: Pool, common_files: Sequence[InputFile] = ()) -> None:
        """`common_files` are read for every job. The limits in force now hold in the workers."""
        self._pool, self._common_files, self._limits = pool, common_files, in_force()
        self._has_workers = True

    def start(self, job: Job, work: Callable[[Watch], Value]) -> Future[Value | Failure]:
        """`work` must be picklable. It is given the watch on the files that it maps."""
        if not self._has_workers:
            return Future()
        return self._pool.executor.submit(partial(_watched, job, work, self._limits))

    def finish(self, job: Job, future: Future[Value | Failure]) -> Value | Failure:
        """A file that was rewritten is blamed first, since it can kill a worker or keep it from ending."""
        while self._has_workers and not wait([future], SECONDS_BETWEEN_CHECKS).done:
            if self._rewritten_file(job):
                break
            self._has_workers = self._pool.can_work()
        if file := self._rewritten_file(job):
            future.cancel()
            return job.failure(changed(file.name), Fault.CHANGED)
        if not future.done():
            return Failure(job.label, "the cluster has no workers left", fault=Fault.WORKER_DIED)
        try:
            return future.result()
        except (Exception, CancelledError) as error:
            return _crash(job, error)

    def _rewritten_file(self, job: Job) -> InputFile | None:
        return next((file for file in (*job.files, *self._common_files) if file.was_rewritten()), None)


def _watched(job: Job, work: Callable[[Watch], Value], limits: Limits) -> Value | Failure:
    watch = Watch(may_end_process=True)
    try:
        with applied(limits), watch.collecting(), watch.guarding():
            return _attempt(job, partial(work, watch))
    except InputError as error:
        return job.failure(error, Fault.CHANGED)


def _attempt(job: Job, work: Callable[[], Value]) -> Value | Failure:
    try:
        return work()
    except InputError as error:
        return job.failure(error)
    except Exception as error:
        if not is_lack_of_memory(error):
            raise
        cause = "there is not enough memory for it"
        return Failure(job.label, cause, "Use fewer workers", Fault.OUT_OF_MEMORY)


def _crash(job: Job, error: BaseException) -> Failure:
    if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
        advice = "Run it alone with `artdump analyze`, or use fewer workers"
        return Failure(job.label, "its worker died, perhaps for lack of memory", advice, Fault.WORKER_DIED)
    cause = f"its analysis failed: {type(error).__name__}: {error}"
    return Failure(job.label, cause, fault=Fault.ANALYSIS_FAILED)
