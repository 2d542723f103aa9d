"""Imports a module on another core while kernels run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Lock, Thread

one_library_at_a_time = Lock()
"""Two threads that import large libraries at once can deadlock on what both use."""


@contextmanager
def importing_meanwhile(module: str) -> Iterator[None]:
    if module in sys.modules:
        yield
        return
    # What they would otherwise import halfway.
    import_module("numpy.ma")
    import_module("artdump_parsers.compute.kernels.loading")
    thread = Thread(target=_import, args=(module,))
    thread.start()
    try:
        yield
    finally:
        thread.join()


def _import(module: str) -> None:
    # The caller imports it too, and then meets the error itself.
    with one_library_at_a_time, suppress(Exception):
        import_module(module)
