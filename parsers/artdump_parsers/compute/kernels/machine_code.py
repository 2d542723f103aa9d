"""Runs a compiled kernel through LLVM's linker alone. Starting Numba takes ten times as long."""

import ctypes
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding as llvm

from artdump_parsers.compute.kernels.arguments import flattened, flattened_types

_RETURNED, _RETURNED_NONE = 0, -2


@dataclass(frozen=True)
class MachineCode:
    symbol: str
    results: list[str]
    """The NumPy type of each number that it returns."""
    returns_tuple: bool
    object_file: bytes


def processor() -> str:
    return str(llvm.get_host_cpu_name())


@cache
def host() -> str:
    """Code is made for this very processor, and a home folder may be shared between machines."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return f"{llvm.get_process_triple()} {processor()} {features} {llvm.llvm_version_info}"


class LinkedKernel:
    def __init__(self, name: str, code: MachineCode, arguments: tuple[Any, ...]) -> None:
        self._name, self._returns_tuple = name, code.returns_tuple
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        # The code lives as long as its engine.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
        self._engine.finalize_object()
        address = self._engine.get_function_address(code.symbol)
        if not address:
            raise LookupError(code.symbol)
        taken = ctypes.c_void_p, ctypes.c_void_p, *flattened_types(arguments)
        self._function = ctypes.CFUNCTYPE(ctypes.c_int32, *taken)(address)
        # A kernel without a result still writes a pointer.
        results = [("", each) for each in code.results or ["intp"]]
        self._result_type, self._has_result = np.dtype(results, align=True), bool(code.results)

    def abort_if_unresolved(self) -> None:
        """LLVM keeps quiet about a symbol that it did not find until it is given more code."""
        self._engine.add_module(llvm.parse_assembly(""))
        self._engine.finalize_object()

    def __call__(self, *arguments: Any) -> Any:
        result, exception = np.zeros((), self._result_type), ctypes.c_void_p()
        status = self._function(result.ctypes.data, ctypes.byref(exception), *flattened(arguments))
        if status not in (_RETURNED, _RETURNED_NONE):
            # Kernels raise nothing themselves, so this is a bounds check.
            raise IndexError(f"index out of bounds in the kernel {self._name}")
        if not self._has_result:
            return None
        return result.item() if self._returns_tuple else result.item()[0]
