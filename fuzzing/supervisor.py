"""Runs numbered cases in a child process, so that a crash or a hang ends one case and not the run."""

import faulthandler
import multiprocessing
import resource
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import psutil

from artdump_parsers.errors import ArtdumpError

WHOLE, PARTIAL, REFUSED = GOOD_ENDS = "whole", "partial", "refused"
CRASH, HANG, MEMORY, EXCEPTION = "crash", "hang", "memory", "exception"

# A wait uses no CPU time, so the clock bounds a case too, generously enough for a busy machine.
_CLOCK_SECONDS_PER_CPU_SECOND = 100


class Allowance(NamedTuple):
    cpu_seconds: float = 30
    """For one case, which may have to compile a kernel."""
    memory_bytes: int = 1 << 30
    """Of address space, above what the process had before the first case."""


class Outcome(NamedTuple):
    number: int
    end: str
    detail: str = ""
    cpu_seconds: float = 0


def supervise(run: Callable[[int], bool], numbers: range, allowance: Allowance) -> Iterator[Outcome]:
    """`run` tells whether a case's result is whole. Yields an outcome for each number, in order."""
    context = multiprocessing.get_context("fork")
    while numbers:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=_work, args=(run, numbers, allowance, receiver, sender))
        with warnings.catch_warnings():
            # Of forking among threads, whose locks the child never takes.
            warnings.simplefilter("ignore", DeprecationWarning)
            child.start()
        sender.close()
        try:
            while numbers:
                yield receiver.recv()
                numbers = numbers[1:]
        except EOFError:
            child.join()
            yield _death(numbers[0], child.exitcode or 0)
            numbers = numbers[1:]
        finally:
            child.kill()
            child.join()
            receiver.close()


def _death(number: int, status: int) -> Outcome:
    assert sys.platform != "win32"
    if -status in (signal.SIGPROF, signal.SIGALRM):
        return Outcome(number, HANG, "it ran out of time")
    return Outcome(number, CRASH, signal.Signals(-status).name if status < 0 else f"exit status {status}")


def _work(
    run: Callable[[int], bool], numbers: range, allowance: Allowance, unused: Connection, sender: Connection
) -> None:
    assert sys.platform != "win32"
    # So that the child ends with its parent.
    unused.close()
    warnings.simplefilter("error")
    faulthandler.disable()
    # The default action ends the process even inside a kernel, where no Python handler would run.
    for ending in (signal.SIGPROF, signal.SIGALRM, signal.SIGINT, signal.SIGPIPE):
        signal.signal(ending, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most = psutil.Process().memory_info().vms + allowance.memory_bytes
    resource.setrlimit(resource.RLIMIT_AS, (most, resource.getrlimit(resource.RLIMIT_AS)[1]))
    for number in numbers:
        signal.setitimer(signal.ITIMER_PROF, allowance.cpu_seconds)
        signal.setitimer(signal.ITIMER_REAL, allowance.cpu_seconds * _CLOCK_SECONDS_PER_CPU_SECOND)
        began = time.process_time()
        end, detail = _attempt(run, number)
        signal.setitimer(signal.ITIMER_REAL, 0)
        sender.send(Outcome(number, end, detail, time.process_time() - began))


def _attempt(run: Callable[[int], bool], number: int) -> tuple[str, str]:
    try:
        return WHOLE if run(number) else PARTIAL, ""
    except Exception as error:
        # artdump words a lack of memory as its own error, but no input this small may cause one.
        if any(isinstance(each, MemoryError) for each in _with_causes(error)):
            return MEMORY, _described(error)
        return (REFUSED, str(error)) if isinstance(error, ArtdumpError) else (EXCEPTION, _described(error))


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _described(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    place = [frame for frame in frames if "site-packages" not in frame.filename][-1]
    text = str(error).partition("\n")[0][:200]
    return f"{type(error).__name__} at {'/'.join(Path(place.filename).parts[-2:])}:{place.lineno}: {text}"
