"""Has Numba link and call a kernel, which works wherever Numba does.

Numba's cache would miss a change in another file and the bounds-check mode, and needs a writable folder. So
what it would save goes into ours. That is no public interface, and if it fails the kernel is compiled.
"""

import pickle
from contextlib import suppress
from types import FunctionType
from typing import Any

import numba
from numba.core import serialize
from numba.core.compiler import CompileResult

from artdump_parsers.compute import progress
from artdump_parsers.compute.kernels import store
from artdump_parsers.compute.kernels.arguments import typed
from artdump_parsers.compute.kernels.compiler import compiled_for, dispatcher_for
from artdump_parsers.compute.kernels.fingerprint import Function


def numba_function(function: Function, arguments: tuple[Any, ...], checked: bool, name: str) -> Function:
    """`name` is the kernel's in the cache."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher, entry = dispatcher_for(_renamed(function, name), checked), f"{name}.numba"
    compiled = _restored(dispatcher, store.read(entry))
    if compiled is None:
        with progress.stage(progress.COMPILING):
            compiled = compiled_for(dispatcher, arguments)
        with suppress(Exception):
            if not compiled.library.has_dynamic_globals:
                store.write(entry, serialize.dumps(compiled._reduce()))
    return lambda *given: compiled.entry_point(*typed(given))


def _renamed(function: Function, name: str) -> Function:
    """Numba links by name, and two closures of one function that different runs compiled may share one."""
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = name
    return copy


def _restored(dispatcher: Any, saved: bytes | None) -> Any:
    with suppress(Exception):
        if saved:
            dispatcher.targetctx.refresh()
            return CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(saved))
    return None
