"""Marks functions for compilation, which waits until they are needed."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from artdump_parsers.blocks import give_up_if_abandoned
from artdump_parsers.kernels.arguments import signature_of

P = ParamSpec("P")
R = TypeVar("R")

_compiling = threading.Lock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """A function that kernels may call."""
    function.is_kernel_helper = True  # type: ignore[attr-defined]
    return function


def prefetch(array: Any, index: Any) -> None:
    """In a kernel, has the processor begin to load an element. The index need not be in range."""


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A compiled loop that Python calls."""
    by_signature: dict[object, Callable[..., R]] = {}

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        give_up_if_abandoned()
        signature = signature_of(args)
        if signature not in by_signature:
            from artdump_parsers.kernels.loading import runnable

            with _compiling:
                if signature not in by_signature:
                    by_signature[signature] = runnable(function, args)
        return by_signature[signature](*args, **kwargs)

    return call
