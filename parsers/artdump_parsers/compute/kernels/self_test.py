"""A kernel that needs all that real ones do of the linker and the calling convention."""

from typing import Any, NamedTuple

import numpy as np

from artdump_parsers.compute.kernels.fingerprint import Function

_SQUARES = np.arange(16) ** 2


class _Columns(NamedTuple):
    source: Any
    target: Any


def shuffle(source: Any, target: Any, length: int) -> None:
    """Compiled, it calls the C library's memcpy, memmove and memset, as LLVM makes some loops do."""
    target[:length] = source[:length]
    target[1 : length + 1] = target[:length]
    target[: length // 2] = 0


def probe(
    index: int, ratio: float, columns: _Columns, flag: bool, small: Any, medium: Any, absent: None, large: int
) -> tuple[Any, ...]:
    """The narrow numbers come after the registers are full, where platforms pack the stack differently."""
    shuffle(columns.source, columns.target, index)
    return flag, _SQUARES[index], small, ratio * 0.3, medium, large


def probe_arguments(index: int = 11) -> tuple[Any, ...]:
    columns = _Columns(np.arange(1, 33, dtype=np.uint8), np.full(32, 255, np.uint8))
    return index, 2.5, columns, True, np.int8(-3), np.int32(-70_000), None, 2**64 - 2


def behaves_as_in_python(compiled: Function) -> bool:
    """`compiled` is the probe, with bounds checks."""
    given, expected = probe_arguments(), probe_arguments()
    if compiled(*given) != probe(*expected) or not np.array_equal(given[2], expected[2]):
        return False
    try:
        compiled(*probe_arguments(index=len(_SQUARES)))
    except IndexError:
        return True
    return False
