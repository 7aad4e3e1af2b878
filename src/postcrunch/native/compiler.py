"""Kernels to object code, through Numba. Imported only when the cache has no answer."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable
from numba.np.arrayobj import populate_array

import postcrunch.native.lowering  # noqa: F401 (teaches Numba the primitives)
from postcrunch.native.kernel import ENTRY, HELPERS, target_machine

# No reference counting and no exceptions, so the code needs nothing from Numba's runtime.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_registered: set[Callable[..., Any]] = set()


def _register_helpers() -> None:
    for function in HELPERS.keys() - _registered:
        register_jitable(forceinline=HELPERS[function], **OPTIONS)(function)
        _registered.add(function)


def checked(function: Callable[..., int]) -> Callable[..., int]:
    _register_helpers()
    return numba.njit(nogil=True, **OPTIONS)(function)


def compile_object(function: Callable[..., int], kinds: tuple[str, ...]) -> bytes:
    """An object file whose ENTRY takes a pointer to two words for each argument."""
    _register_helpers()
    body = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)(function)
    unpack = _unpacker(kinds)
    signature = types.int64(types.CPointer(types.int64))
    entry = numba.cfunc(signature, _nrt=False)(lambda words: body(*unpack(words)))
    module = llvm.parse_assembly(entry.inspect_llvm())
    module.get_function(entry.native_name).name = ENTRY
    machine = target_machine()
    _optimise_whole(module, machine)
    for symbol in module.functions:
        if symbol.is_declaration and symbol.name.startswith(("numba_", "NRT_", "Py")):
            raise TypeError(f"{function.__name__} may raise or allocate: it needs {symbol.name}")
    return machine.emit_object(module)


def _optimise_whole(module: Any, machine: Any) -> None:
    """With every helper private, LLVM can prove that none fails and drop the error paths."""
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY and "llvm." not in symbol.name:
            symbol.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)


def _unpacker(kinds: tuple[str, ...]) -> Any:
    """An intrinsic from (address, length) and (integer, 0) pairs to a tuple of arguments."""
    members = [
        types.Array(numba.from_dtype(np.dtype(kind)), 1, "C") if kind else types.int64
        for kind in kinds
    ]
    arguments = types.Tuple(members)

    def generate(context: Any, builder: Any, _: Any, inputs: Any) -> Any:
        def word(index: int) -> Any:
            return builder.load(builder.gep(inputs[0], [ir.IntType(64)(index)]))

        values = []
        for index, member in enumerate(members):
            value = word(2 * index)
            if isinstance(member, types.Array):
                array = context.make_array(member)(context, builder)
                size = ir.IntType(64)(np.dtype(kinds[index]).itemsize)
                data = builder.inttoptr(value, array.data.type)
                populate_array(array, data, [word(2 * index + 1)], [size], size, meminfo=None)
                value = array._getvalue()
            values.append(value)
        return context.make_tuple(builder, arguments, values)

    return intrinsic(lambda _, words: (arguments(words), generate))
