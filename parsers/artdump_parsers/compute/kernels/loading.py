"""Gets a kernel ready to run: linked by LLVM alone where that is known to work, else through Numba.

A kernel has up to three entries in the cache: its machine code, the verdict on that, and Numba's own code.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from artdump_parsers.compute import progress
from artdump_parsers.compute.importing import one_library_at_a_time
from artdump_parsers.compute.kernels import self_test, store
from artdump_parsers.compute.kernels.arguments import signature_of
from artdump_parsers.compute.kernels.fingerprint import Function, fingerprint, numba_version
from artdump_parsers.compute.kernels.machine_code import LinkedKernel, MachineCode, host

# Raise it when the compiler's options, the way of calling or the cache's format change.
_REVISION = 2
# Read once, since a helper is compiled once for all its kernels.
_CHECKED = os.environ.get("ARTDUMP_BOUNDS_CHECK") == "1"


def runnable(function: Function, arguments: tuple[Any, ...]) -> Function:
    """For arguments of the same signature as these."""
    entries = _Entries(function, arguments, _CHECKED)
    if _passes_self_test() and entries.passes_trial() and (code := entries.machine_code()):
        try:
            return LinkedKernel(function.__name__, code, arguments)
        except (LookupError, RuntimeError):
            entries.remember(False)
    return entries.numba_function()


def compile_ahead(function: Function, arguments: tuple[Any, ...]) -> None:
    """For another process, to which the trials are left."""
    entries = _Entries(function, arguments, _CHECKED)
    if _probe().verdict() is False:
        entries.numba_function()
    else:
        entries.machine_code()


@cache
def _passes_self_test() -> bool:
    return _probe().passes_trial()


def _probe() -> "_Entries":
    return _Entries(self_test.probe, self_test.probe_arguments(), checked=True)


class _Entries:
    def __init__(self, function: Function, arguments: tuple[Any, ...], checked: bool) -> None:
        self._function, self._arguments, self._checked = function, arguments, checked
        settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
        tools = _REVISION, host(), sys.implementation.cache_tag, numba_version(), settings
        key = tools, fingerprint(function), signature_of(arguments), checked
        self._name = store.entry_name(function.__name__, key)
        self._code: MachineCode | None = None

    def verdict(self) -> bool | None:
        verdict: bool | None = store.read(f"{self._name}.verdict")
        return verdict

    def remember(self, verdict: bool) -> None:
        store.write(f"{self._name}.verdict", verdict)

    def passes_trial(self) -> bool:
        verdict = self.verdict()
        if verdict is None:
            from artdump_parsers.compute.kernels import trial

            with suppress(OSError):
                trial.started_child()
            code = self.machine_code()
            verdict = trial.passes(code, self._function is self_test.probe) if code else False
            if verdict is not None:
                self.remember(verdict)
        return bool(verdict)

    def machine_code(self) -> MachineCode | None:
        self._code = self._code or store.read(self._name)
        if self._code is None:
            with progress.stage(progress.COMPILING):
                with one_library_at_a_time:
                    from artdump_parsers.compute.kernels import compiler

                self._code = compiler.machine_code(self._function, self._arguments, self._checked)
            if self._code:
                store.write(self._name, self._code)
        return self._code

    def numba_function(self) -> Function:
        with one_library_at_a_time:
            from artdump_parsers.compute.kernels import fallback

        return fallback.numba_function(self._function, self._arguments, self._checked, self._name)
