"""Gets a kernel ready to run: from the cache if it is there, else through Numba."""

import hashlib
import os
from typing import Any

from artdump_parsers.compute import progress
from artdump_parsers.compute.importing import one_library_at_a_time
from artdump_parsers.compute.kernels.arguments import signature_of
from artdump_parsers.compute.kernels.fingerprint import Function, fingerprint
from artdump_parsers.compute.kernels.machine_code import LinkedKernel, host
from artdump_parsers.compute.kernels.store import read_code, write_code

# Raise it when the compiler's options or the cache's format change.
_REVISION = 1
# Read once, since a helper is compiled once for all its kernels.
_CHECKED = os.environ.get("ARTDUMP_BOUNDS_CHECK") == "1"


def runnable(function: Function, arguments: tuple[Any, ...]) -> Function:
    """For arguments of the same signature as these."""
    settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
    key = _REVISION, fingerprint(function), signature_of(arguments), _CHECKED, host(), settings
    name = f"{function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"
    code = read_code(name)
    if code is None:
        with progress.stage(progress.COMPILING):
            with one_library_at_a_time:
                from artdump_parsers.compute.kernels import compiler

            if compiler.is_switched_off():
                return function
            code = compiler.machine_code(function, arguments, _CHECKED)
        if code is None:
            return compiler.numba_function(function, _CHECKED)
        write_code(name, code)
    return LinkedKernel(function.__name__, code, arguments)
