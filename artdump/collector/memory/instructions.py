"""Machine instructions that Python cannot spell, for use in kernels. Each takes bytes and an address.

LLVM neither merges nor drops an atomic load, and a relaxed one is an ordinary load on x86 and Arm. So a
kernel that loads through these makes exactly the loads that its source shows.
"""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

_WORD_BYTES = 4
_SOURCE_DIGEST = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()

_Emit = Callable[[Any, Any, Any], Any]
"""From an LLVM builder, a pointer to the word and the value to store, makes the word that is the result."""


class _Instruction:
    def __init__(self, emit: _Emit) -> None:
        self._emit = emit
        # A kernel's fingerprint has this name, so that an edit here makes it compile again.
        self.__name__ = f"{emit.__name__}-{_SOURCE_DIGEST}"

    def __call__(self, memory: Any, address: int, value: int) -> int:
        raise NotImplementedError("an instruction exists only in compiled code")

    @cached_property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the instruction in a kernel, so it is not imported sooner."""
        from numba import types
        from numba.core import cgutils
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            memory, address, value = arguments
            array = context.make_array(signature.args[0])(context, builder, memory)
            if context.enable_boundscheck:
                for byte in (address, builder.add(address, address.type(_WORD_BYTES - 1))):
                    cgutils.do_boundscheck(context, builder, byte, array.nitems)
            word = builder.bitcast(builder.gep(array.data, [address]), cgutils.int32_t.as_pointer())
            result = self._emit(builder, word, builder.trunc(value, cgutils.int32_t))
            return builder.zext(result, address.type)

        def instruction(_context: Any, memory: Any, address: Any, value: Any) -> Any:
            return types.int64(memory, types.int64, types.int64), generate

        self._intrinsic = intrinsic(instruction)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


@_Instruction
def load_relaxed(builder: Any, word: Any, value: Any) -> Any:
    return builder.load_atomic(word, "monotonic", _WORD_BYTES, typ=value.type)


@_Instruction
def load_volatile(builder: Any, word: Any, value: Any) -> Any:
    """Volatile as Java and ART mean it: sequentially consistent."""
    return builder.load_atomic(word, "seq_cst", _WORD_BYTES, typ=value.type)


@_Instruction
def store(builder: Any, word: Any, value: Any) -> Any:
    builder.store(value, word)
    return value


@_Instruction
def prefetch(builder: Any, word: Any, value: Any) -> Any:
    from artdump_parsers.compute.kernels.compiler import emit_prefetch

    emit_prefetch(builder, word)
    return value


@_Instruction
def likely(builder: Any, word: Any, value: Any) -> Any:
    """ART's LIKELY: gives its value, and has the compiler favour the path for true."""
    from llvmlite import ir
    from numba.core import cgutils

    nothing = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.sideeffect"
    )
    # LLVM lowers `llvm.expect` before it can see which branch that is for.
    with builder.if_then(builder.icmp_unsigned("==", value, value.type(0)), likely=False):
        builder.call(nothing, [])
    return value
