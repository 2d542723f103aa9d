"""Compiles a kernel with Numba, through a per-user cache."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event
from numba.extending import register_jitable

from artdump_parsers import progress
from artdump_parsers.kernels.fingerprint import Function, fingerprint, helpers_of

_registered_helpers: set[Function] = set()


def bounds_are_checked() -> bool:
    # Numba lets its own variable override any function's option.
    forced = numba.config.BOUNDSCHECK
    return os.environ.get("ARTDUMP_BOUNDS_CHECK") == "1" if forced is None else bool(forced)


def compile_for(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The function's dispatcher, ready for arguments like these."""
    checked = bounds_are_checked()
    # Without Numba's runtime there is no reference counting in the loops, and less to compile.
    options = {"boundscheck": checked, "error_model": "numpy", "_nrt": False}
    for called in set(helpers_of(function)) - _registered_helpers:
        register_jitable(**options, forceinline=True)(called)
        _registered_helpers.add(called)
    if numba.config.DISABLE_JIT:
        return function

    def build(folder: Path | None) -> Any:
        dispatcher = numba.jit(nopython=True, nogil=True, no_cfunc_wrapper=True, **options)(function)
        if folder is not None:
            _cache_in(folder, dispatcher)
        with event.install_listener("numba:compile", _CompileReporter()):
            dispatcher.compile(tuple(dispatcher.typeof_pyval(argument) for argument in arguments))
        return dispatcher

    mode = "checked" if checked else "unchecked"
    folder = _cache_root() / f"{function.__name__}-{fingerprint(function)}-{mode}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return build(folder)
    except Exception:
        # An unwritable, full or damaged cache costs time, never the result. A fault in the kernel
        # itself is raised again by the second attempt.
        shutil.rmtree(folder, ignore_errors=True)
        return build(None)


def _cache_root() -> Path:
    return Path(os.environ.get("ARTDUMP_CACHE_DIR") or platformdirs.user_cache_dir("artdump")) / "kernels"


def _cache_in(folder: Path, dispatcher: Any) -> None:
    # The folder is read once, here. Restoring it leaves the host program's own Numba code alone.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher.enable_caching()
    finally:
        numba.config.CACHE_DIR = previous


class _CompileReporter(event.Listener):  # type: ignore[misc]
    """Reports a real compilation, and stays silent when the cache answers."""

    def __init__(self) -> None:
        self._stage = ExitStack()
        self._depth = 0

    def on_start(self, _event: object) -> None:
        if self._depth == 0:
            self._stage.enter_context(progress.stage("Compiling (first run only)"))
        self._depth += 1

    def on_end(self, _event: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._stage.close()
