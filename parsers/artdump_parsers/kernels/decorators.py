"""Marks functions for compilation, which waits until they are needed."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_compiling = threading.Lock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """A function that kernels may call."""
    function.is_kernel_helper = True  # type: ignore[attr-defined]
    return function


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A compiled loop that Python calls."""
    compiled: Any = None

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal compiled
        if compiled is None:
            from artdump_parsers.kernels.compiler import compile_for

            with _compiling:
                compiled = compiled or compile_for(function, args)
        result: R = compiled(*args, **kwargs)
        return result

    return call
