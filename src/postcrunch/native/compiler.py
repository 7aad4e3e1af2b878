"""Kernels to object code. Imported only when the cache has no answer."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm

import postcrunch.native.lowering  # noqa: F401 (teaches Numba the primitives)
from postcrunch.native.numba_bridge import RUNTIME_PREFIXES, jitted, llvm_module
from postcrunch.native.target import ENTRY, Kinds, target_machine


def checked(function: Callable[..., int]) -> Callable[..., int]:
    """Run by Numba itself, which can raise for an index out of bounds."""
    return jitted(function, nogil=True)


def compile_object(function: Callable[..., int], kinds: Kinds) -> bytes:
    return target_machine().emit_object(optimised(function, kinds))


def optimised(function: Callable[..., int], kinds: Kinds) -> Any:
    module, entry = llvm_module(function, kinds)
    module.get_function(entry).name = ENTRY
    machine = target_machine()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    _optimise_whole(module, machine)
    for symbol in module.functions:
        if symbol.is_declaration and symbol.name.startswith(RUNTIME_PREFIXES):
            raise TypeError(f"{function.__name__} may raise or allocate: it needs {symbol.name}")
    return module


def _optimise_whole(module: Any, machine: Any) -> None:
    """With every helper private, LLVM can prove that none fails and drop the error paths."""
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and "llvm." not in symbol.name:
            symbol.linkage = "external" if symbol.name == ENTRY else "internal"
    for _ in range(2):  # the first round inlines, and the second draws the conclusions
        options = llvm.create_pipeline_tuning_options(speed_level=3)
        passes = llvm.create_pass_builder(machine, options)
        passes.getModulePassManager().run(module, passes)
