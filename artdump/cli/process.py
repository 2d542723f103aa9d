"""The entry point. It readies the process before anything slow is imported."""

import os
import sys
from typing import NoReturn

from artdump.cli import stopping

_STANDARD_DESCRIPTORS = 3


def main() -> NoReturn:
    sys.exit(stopping.until_stopped(_run))


def _run() -> int:
    # NumPy would start a thread and reserve a buffer for each core, for algebra that is never done.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _fill_closed_descriptors()
    from artdump.cli.input_watch import report_lost_pages
    from artdump.cli.main import run

    report_lost_pages()
    return run()


def _fill_closed_descriptors() -> None:
    """Otherwise a file that we open could become standard error, and receive a library's complaints."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) < _STANDARD_DESCRIPTORS:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
