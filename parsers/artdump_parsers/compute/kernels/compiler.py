"""Compiles a kernel with Numba."""

import ctypes
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from artdump_parsers.compute.kernels.arguments import flattened_types, typed
from artdump_parsers.compute.kernels.fingerprint import Function, helpers_of
from artdump_parsers.compute.kernels.intrinsics import prefetch
from artdump_parsers.compute.kernels.machine_code import MachineCode
from artdump_parsers.compute.kernels.self_test import shuffle

_READ, _KEEP_IN_EVERY_LEVEL, _DATA = 0, 3, 1

_registered_helpers: set[Function] = set()


def machine_code(function: Function, arguments: tuple[Any, ...], checked: bool) -> MachineCode | None:
    """Code that runs without Numba, or None if this Numba does not make any that is known to."""
    if numba.config.DISABLE_JIT:
        return None
    compiled = compiled_for(dispatcher_for(function, checked, no_cpython_wrapper=True), arguments)
    try:
        return _extracted(compiled, arguments)
    except Exception:
        return None


def compiled_for(dispatcher: Any, arguments: tuple[Any, ...]) -> Any:
    signature = tuple(map(numba.typeof, typed(arguments)))
    dispatcher.compile(signature)
    return dispatcher.overloads[signature]


def dispatcher_for(function: Function, checked: bool, **more: bool) -> Any:
    # Without Numba's runtime there is no reference counting in the loops, and nothing to link with.
    options = {"boundscheck": checked, "error_model": "numpy", "_nrt": False}
    for called in set(helpers_of(function)) - _registered_helpers:
        register_jitable(**options, forceinline=True)(called)
        _registered_helpers.add(called)
    return numba.jit(nopython=True, nogil=True, no_cfunc_wrapper=True, **options, **more)(function)


def _extracted(compiled: Any, arguments: tuple[Any, ...]) -> MachineCode | None:
    library, symbol = compiled.library, compiled.fndesc.llvm_func_name
    needs_numba = any(
        each.is_declaration and not each.name.startswith("llvm.") for each in library._final_module.functions
    )
    # After the places for the result and for an exception.
    taken = [str(each.type) for each in library.get_function(symbol).arguments][2:]
    if needs_numba or taken != list(map(_llvm_type, flattened_types(arguments))):
        return None
    returned = compiled.signature.return_type
    is_tuple = isinstance(returned, numba.types.BaseTuple)
    results = list(returned) if is_tuple else [] if returned == numba.types.none else [returned]
    _name, _kind, (object_file, _bitcode) = library.serialize_using_object_code()
    names = [numba.np.numpy_support.as_dtype(numba.types.unliteral(each)).name for each in results]
    return MachineCode(symbol, names, is_tuple, object_file)


def _llvm_type(c_type: Any) -> str:
    others = {ctypes.c_void_p: "ptr", ctypes.c_double: "double", ctypes.c_float: "float"}
    return others.get(c_type, f"i{8 * ctypes.sizeof(c_type)}")


def emit_prefetch(builder: Any, pointer: Any) -> None:
    signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    hints = map(cgutils.int32_t, (_READ, _KEEP_IN_EVERY_LEVEL, _DATA))
    builder.call(function, [builder.bitcast(pointer, cgutils.voidptr_t), *hints])


def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    emit_prefetch(builder, builder.gep(array.data, [index]))
    return context.get_dummy_value()


def _lower_shuffle(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    source, target = (context.make_array(signature.args[0])(context, builder, each) for each in arguments[:2])
    length, one = arguments[2], arguments[2].type(1)
    cgutils.raw_memcpy(builder, target.data, source.data, length, 1)
    cgutils.raw_memmove(builder, builder.gep(target.data, [one]), target.data, length, 1)
    cgutils.memset(builder, target.data, builder.lshr(length, one), 0)
    return context.get_dummy_value()


type_callable(prefetch)(lambda _context: lambda array, index: numba.types.none)
lower_builtin(prefetch, numba.types.Array, numba.types.Integer)(_lower_prefetch)
type_callable(shuffle)(lambda _context: lambda source, target, length: numba.types.none)
lower_builtin(shuffle, numba.types.Array, numba.types.Array, numba.types.int64)(_lower_shuffle)
