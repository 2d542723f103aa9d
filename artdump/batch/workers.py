"""Runs jobs on local processes or on a Dask cluster, behind one executor interface."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from typing import Any, NamedTuple

import loky

from artdump_parsers.compute import blocks, progress
from artdump_parsers.errors import UsageError

SECONDS_BETWEEN_CHECKS = 1
_SECONDS_TO_CONNECT = 15
_SECONDS_FOR_WORKERS = 45
_THREADS_TO_ASK_FOR = 8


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
        """The future can be cancelled until it is done. That kills the process which works on it."""
        outcome = Future[Any]()
        super().submit(self._settle, outcome, partial(function, *arguments, **keywords))
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        super().shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._is_closed = True
        for process in list(self._processes.values()):
            process.shutdown(kill_workers=True)
        super().shutdown(wait=wait)

    def _settle(self, outcome: Future[Any], call: Callable[[], Any]) -> None:
        with suppress(InvalidStateError):
            try:
                outcome.set_result(self._run(call, outcome.cancelled))
            except BaseException as error:
                outcome.set_exception(error)

    def _run(self, call: Callable[[], Any], is_cancelled: Callable[[], bool]) -> Any:
        thread = threading.get_ident()
        try:
            with self._starting:
                if self._is_closed:
                    raise CancelledError
                if thread not in self._processes:
                    self._processes[thread] = _new_process()
                running = self._processes[thread].submit(call)
            while not futures.wait([running], SECONDS_BETWEEN_CHECKS).done:
                if is_cancelled():
                    self._processes.pop(thread).shutdown(kill_workers=True)
                    raise CancelledError
            return running.result()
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
    # Else loky prints a traceback when a file shrinks under its worker. The parent says what happened.
    os.environ.setdefault("PYTHONFAULTHANDLER", "")
    blocks.limit_threads(1)
    if os.name == "posix":
        threading.Thread(target=_exit_when_orphaned, args=(parent,), daemon=True).start()


def _exit_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(SECONDS_BETWEEN_CHECKS)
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
        import dask
        import distributed
    except ImportError:
        raise UsageError("--scheduler needs Dask. Install artdump with its `dask` extra.") from None
    try:
        client = distributed.Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}. Check the address.") from error

    patience = float(dask.config.get("artdump.worker-wait", _SECONDS_FOR_WORKERS))

    def can_work() -> bool:
        try:
            client.wait_for_workers(1, timeout=patience)
        except (OSError, RuntimeError, AttributeError):
            return False
        return True

    with client:
        threads = sum(client.nthreads().values())
        # An adaptive cluster starts workers only for tasks that wait, and starts more for more.
        _waiting = client.submit(int, pure=False)
        with progress.stage("Waiting for the cluster's workers"):
            if not can_work():
                raise UsageError(
                    f"the Dask scheduler at {scheduler} has no workers, and started none in {patience:g} s."
                    " Start some with `dask worker`, or give it longer with DASK_ARTDUMP__WORKER_WAIT."
                )
        yield Pool(client.get_executor(pure=False), threads or _THREADS_TO_ASK_FOR, can_work)
