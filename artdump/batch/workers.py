"""Runs jobs on local processes or on a Dask cluster, behind one executor interface."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, NamedTuple, TypeVar

import loky

from artdump.batch.failures import Failure, Fault
from artdump.batch.inputs import Job
from artdump.device.reduction import Reduction, Settings, reduce_job
from artdump_parsers.compute import blocks
from artdump_parsers.errors import UsageError

Tag = TypeVar("Tag")

_SECONDS_TO_CONNECT = 15
_SECONDS_BETWEEN_CHECKS = 1
_DIED = (
    "its worker died, perhaps for lack of memory",
    "Run it alone with `artdump analyze`, or use fewer workers",
)


class Pool(NamedTuple):
    executor: Executor
    size: int
    can_work: Callable[[], bool] = lambda: True


class IsolatedProcesses(ThreadPoolExecutor):
    """Each thread has a process of its own, so one that dies takes only its own job with it."""

    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._processes: dict[int, Any] = {}
        self._starting = threading.Lock()
        self._is_closed = False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._run, function, *arguments, **keywords)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        super().shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._is_closed = True
        for process in list(self._processes.values()):
            process.shutdown(kill_workers=True)
        super().shutdown(wait=wait)

    def _run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        thread = threading.get_ident()
        try:
            with self._starting:
                if self._is_closed:
                    raise CancelledError
                if thread not in self._processes:
                    self._processes[thread] = _new_process()
                future = self._processes[thread].submit(function, *arguments, **keywords)
            return future.result()
        except BrokenExecutor:
            self._processes.pop(thread, None)
            raise


def _new_process() -> Any:
    # Unlike the standard library's, loky's workers do not run the calling script again.
    process = loky.ProcessPoolExecutor(1, initializer=_prepare_worker, initargs=(os.getpid(),))
    if sys.platform != "win32":
        # A worker inherits this thread's mask, which shields it while it imports. Starting a tracker
        # takes SIGINT out of the mask, so that comes first.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    return process


def _prepare_worker(parent: int) -> None:
    # Ctrl-C reaches the whole process group, and the parent answers for all.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    blocks.limit_threads(1)
    if os.name == "posix":
        threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(_SECONDS_BETWEEN_CHECKS)
    os._exit(1)


@contextmanager
def open_pool(workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    if scheduler is None:
        size = workers or blocks.usable_cores()
        with IsolatedProcesses(size) as executor:
            yield Pool(executor, size)
        return
    if workers is not None:
        raise UsageError("a Dask cluster has its own workers, so --workers cannot go with --scheduler.")
    try:
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask. Install artdump with its `dask` extra.") from None
    try:
        client = distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}. Check the address.") from error

    def can_work() -> bool:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
        except (OSError, RuntimeError, AttributeError):
            return False
        return True

    with client:
        if not can_work():
            raise UsageError(
                f"the Dask scheduler at {scheduler} has no workers. Start some with `dask worker`."
            )
        yield Pool(client.get_executor(pure=False), sum(client.nthreads().values()), can_work)


def reduce_in_order(
    pool: Pool, jobs: Iterable[tuple[Tag, Job | None]], settings: Settings
) -> Iterator[tuple[Tag, Job | None, Reduction | Failure | None]]:
    """Only a few jobs run ahead of the consumer, so memory does not grow with their number."""
    running: deque[tuple[Tag, Job | None, Future[Any] | None]] = deque()
    is_working = True

    def finish_oldest() -> tuple[Tag, Job | None, Reduction | Failure | None]:
        nonlocal is_working
        tag, job, future = running.popleft()
        if job is None:
            return tag, None, None
        while future and is_working and not wait([future], _SECONDS_BETWEEN_CHECKS).done:
            is_working = pool.can_work()
        if future is None or not future.done():
            return tag, job, Failure(job.label, "the cluster has no workers left", fault=Fault.WORKER_DIED)
        return tag, job, _outcome(job, future)

    for tag, job in jobs:
        running.append(
            (tag, job, pool.executor.submit(reduce_job, job, settings) if job and is_working else None)
        )
        if len(running) > 2 * pool.size:
            yield finish_oldest()
    while running:
        yield finish_oldest()


def _outcome(job: Job, future: Future[Any]) -> Reduction | Failure:
    try:
        outcome: Reduction | Failure = future.result()
    except (Exception, CancelledError) as error:
        if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":
            return Failure(job.label, *_DIED, Fault.WORKER_DIED)
        return Failure(
            job.label, f"its analysis failed: {type(error).__name__}: {error}", fault=Fault.ANALYSIS_FAILED
        )
    return outcome
