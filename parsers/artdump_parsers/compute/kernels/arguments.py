"""A kernel's arguments as machine code takes them: Numba's calling convention, in which all is flat."""

import ctypes
from collections import namedtuple
from typing import Any

import numpy as np

_POINTER, _SIZE = ctypes.c_void_p, ctypes.c_ssize_t


def signature_of(argument: Any) -> Any:
    """Equal for arguments that the same machine code can take. Its text is the same in every process."""
    if isinstance(argument, np.ndarray):
        flags = argument.flags
        return argument.dtype.str, argument.ndim, flags.c_contiguous, flags.f_contiguous, flags.writeable
    if isinstance(argument, tuple):
        return getattr(argument, "_fields", ()), tuple(map(signature_of, argument))
    return None if argument is None else _number_type(argument).str


def flattened(arguments: tuple[Any, ...]) -> list[Any]:
    values: list[Any] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            # The first two would name the array's owner, which the caller keeps alive.
            values += None, None, each.size, each.itemsize, each.ctypes.data, *each.shape, *each.strides
        elif isinstance(each, tuple):
            values += flattened(each)
        else:
            values.append(each.item() if isinstance(each, np.generic) else each)
    return values


def flattened_types(argument: Any) -> list[Any]:
    if isinstance(argument, np.ndarray):
        return [_POINTER, _POINTER, _SIZE, _SIZE, _POINTER, *[_SIZE] * (2 * argument.ndim)]
    if isinstance(argument, tuple):
        return [each for member in argument for each in flattened_types(member)]
    return [_POINTER if argument is None else np.ctypeslib.as_ctypes_type(_number_type(argument))]


def typed(argument: Any) -> Any:
    """With each number as the NumPy scalar that `flattened` passes, for Numba to take its type from."""
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(typed, argument))
    is_number = argument is not None and not isinstance(argument, np.ndarray)
    return _number_type(argument).type(argument) if is_number else argument


def _number_type(number: Any) -> np.dtype[Any]:
    if isinstance(number, np.generic):
        return number.dtype
    if isinstance(number, bool | float):
        return np.dtype(type(number))
    if isinstance(number, int):
        return np.dtype(np.int64 if number < 2**63 else np.uint64)
    raise TypeError(f"a kernel takes no {type(number).__name__}")


def example_of(signature: Any) -> Any:
    """An argument that has this signature, which may have been through JSON."""
    if signature is None or isinstance(signature, str):
        return signature and np.dtype(signature).type(0)
    if isinstance(signature[0], str):
        dtype, dimensions, is_by_row, is_by_column, is_writeable = signature
        array = np.empty(
            (1 if is_by_row and is_by_column else 4,) * dimensions, dtype, "C" if is_by_row else "F"
        )
        array = array if is_by_row or is_by_column else array[::2]
        array.flags.writeable = is_writeable
        return array
    fields, members = signature[0], tuple(map(example_of, signature[1]))
    return namedtuple("Example", fields)(*members) if fields else members
