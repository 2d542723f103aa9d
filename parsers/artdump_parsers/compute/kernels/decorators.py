"""Marks functions for compilation, which waits until they are needed."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from artdump_parsers.compute.blocks import give_up_if_abandoned
from artdump_parsers.compute.kernels.arguments import signature_of

P = ParamSpec("P")
R = TypeVar("R")

_compiling = threading.Lock()


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """A function that kernels may call."""
    function.is_kernel_helper = True  # type: ignore[attr-defined]
    return function


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A compiled loop that Python calls."""
    return cast("Callable[P, R]", Kernel(function))


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._by_signature: dict[object, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        give_up_if_abandoned()
        signature = signature_of(arguments)
        if signature not in self._by_signature:
            from artdump_parsers.compute.kernels.loading import runnable

            with _compiling:
                if signature not in self._by_signature:
                    self._by_signature[signature] = runnable(self._function, arguments)
        return self._by_signature[signature](*arguments)
