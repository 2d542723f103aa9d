"""The entry point. It readies the process before anything slow is imported."""

import atexit
import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

from artdump.cli import stopping

_STANDARD_DESCRIPTORS = 3
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_SECONDS_OF_A_TURN = 0.0002


def main() -> NoReturn:
    statuses: list[int] = []
    # Registered first, it runs last.
    atexit.register(_leave, statuses)
    statuses.append(stopping.until_stopped(_run))
    sys.exit(*statuses)


def _leave(statuses: list[int]) -> None:
    """Spares Python taking apart all that was imported and computed."""
    with suppress(OSError, ValueError, AttributeError):
        for status in statuses:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status)


def _run() -> int:
    tune_interpreter()
    _fill_closed_descriptors()
    from artdump.cli.main import run
    from artdump.cli.sudden_ends import report_sudden_ends
    from artdump_parsers.io.watching import Watch

    watch = Watch(may_end_process=True)
    report_sudden_ends(watch)
    return run(watch=watch)


def tune_interpreter() -> None:
    # NumPy would start a thread and reserve a buffer for each core, for algebra that is never done.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and little garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # A thread that comes back from a kernel would wait 5 ms for one that runs Python.
    sys.setswitchinterval(_SECONDS_OF_A_TURN)


def _fill_closed_descriptors() -> None:
    """Otherwise a file that we open could become standard error, and receive a library's complaints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < _STANDARD_DESCRIPTORS:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
