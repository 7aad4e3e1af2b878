"""The only file that imports Numba, and so the one to revisit when Numba is upgraded.

It uses internals: the `_nrt` option, `cgutils`, `populate_array`, the target context's methods, and
its code libraries.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.itanium_mangler import mangle_identifier
from numba.core.registry import cpu_target
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

from postcrunch.native.helpers import HELPERS
from postcrunch.native.target import Kinds

# No reference counting and no exceptions, so the code needs nothing from Numba's runtime.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
RUNTIME_PREFIXES = "numba_", "NRT_", "Py"  # of the symbols that only a running Numba provides
I64 = ir.IntType(64)
INTEGER, FLAG, NOTHING = types.int64, types.boolean, types.none
THREE_INTEGERS = types.UniTuple(INTEGER, 3)
_registered: set[Callable[..., Any]] = set()


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Any) -> None:
        super().__init__(f"Vector({layout})")
        self.layout = layout


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.layout))


def vector(layout: Any) -> Any:
    """Numba's type for the values of an LLVM vector type."""
    return _Vector(layout)


class Call:
    """One call of a primitive while it is compiled. Integer arguments are widened to 64 bits."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self._context, self.builder, self._types = context, builder, signature.args
        self.values = [
            value
            if isinstance(kind, types.Array | _Vector)
            else context.cast(builder, value, kind, INTEGER)
            for value, kind in zip(values, self._types, strict=True)
        ]

    def item_bits(self) -> int:
        """Of the array that is the first argument."""
        return self._types[0].dtype.bitwidth

    def from_item(self, item: Any) -> Any:
        return self._context.cast(self.builder, item, self._types[0].dtype, INTEGER)

    def to_item(self, integer: Any) -> Any:
        return self._context.cast(self.builder, integer, INTEGER, self._types[0].dtype)

    def address(self, span: int = 1) -> Any:
        """The address of `array[at]`, the first two arguments, where `span` items are accessed."""
        context, at = self._context, self.values[1]
        array = context.make_array(self._types[0])(context, self.builder, self.values[0])
        if span and context.enable_boundscheck:
            for index in (at, self.builder.add(at, I64(span - 1))):
                cgutils.do_boundscheck(context, self.builder, index, array.nitems)
        return self.builder.gep(array.data, [at])

    def bytes_as(self, kind: Any, span: int) -> Any:
        return self.builder.bitcast(self.address(span), kind.as_pointer())

    def intrinsic(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)


def lowers(primitive: Any, result: Any = INTEGER) -> Callable[[Callable[[Call], Any]], None]:
    """Teach Numba a primitive, from a function that emits its LLVM code."""

    def register(generate: Callable[[Call], Any]) -> None:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = generate(Call(context, builder, signature, values))
            if result is THREE_INTEGERS:
                return context.make_tuple(builder, result, value)
            return context.get_dummy_value() if result is NOTHING else value

        type_callable(primitive)(lambda _: lambda first=None, second=None, third=None: result)
        lower_builtin(primitive, types.VarArg(types.Any))(lower)

    return register


def jitted(function: Callable[..., int], **options: bool) -> Callable[..., int]:
    for helper in HELPERS.keys() - _registered:
        register_jitable(**OPTIONS)(helper)
        _registered.add(helper)
    return numba.njit(**options, **OPTIONS)(function)


def llvm_module(function: Callable[..., int], kinds: Kinds) -> tuple[Any, str]:
    """Not yet optimised, and the name of its function that takes the arguments as words."""
    body, unpack = jitted(function, no_cpython_wrapper=True), _unpacker(kinds)
    signature = INTEGER(types.CPointer(INTEGER))
    with _only_lowering():
        entry = numba.cfunc(signature, _nrt=False)(lambda words: body(*unpack(words)))
        module = llvm.parse_assembly(str(entry._library._get_module_for_linking()))
    # Numba's `forceinline` would compile each callee once for inlined callers and once for others.
    inlined = tuple(_symbol_start(x) for x in (function, *filter(HELPERS.get, HELPERS)))
    for symbol in module.functions:
        if symbol.name.startswith(inlined):
            symbol.add_function_attribute("alwaysinline")
    return module, entry.native_name


def _symbol_start(function: Callable[..., Any]) -> str:
    return f"_Z{mangle_identifier(f'{function.__module__}.{function.__qualname__}')[:-1]}B"


class _Lowered(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only ever linked into other code.

    Numba links, optimises and makes machine code of each function, and again for each of its
    callers. That is most of its time, and we optimise the whole kernel afterwards.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        module, needed = self._own_code().clone(), [self]
        for library in needed:  # which grows
            if isinstance(library, _Lowered):
                needed += (x for x in library._linking_libraries if x not in needed)
        for x in needed[1:]:
            code = x._own_code() if isinstance(x, _Lowered) else x._get_module_for_linking()
            module.link_in(code, preserve=True)
        return module

    def _own_code(self) -> Any:
        return super()._get_module_for_linking()


@contextlib.contextmanager
def _only_lowering() -> Iterator[None]:
    """The lock keeps this from whatever else the process compiles with Numba."""
    codegen = cpu_target.target_context.codegen()
    with global_compiler_lock:
        codegen._library_class, codegen.set_env = _Lowered, lambda name, environment: None
        try:
            yield
        finally:
            del codegen._library_class, codegen.set_env


def _unpacker(kinds: Kinds) -> Any:
    """An intrinsic from (address, length) and (integer, 0) pairs to a tuple of arguments."""
    members = [
        types.Array(numba.from_dtype(np.dtype(kind)), 1, "C") if kind else INTEGER for kind in kinds
    ]
    arguments = types.Tuple(members)

    def generate(context: Any, builder: Any, _: Any, inputs: Any) -> Any:
        def word(index: int) -> Any:
            return builder.load(builder.gep(inputs[0], [I64(index)]))

        values = []
        for index, member in enumerate(members):
            value = word(2 * index)
            if isinstance(member, types.Array):
                array = context.make_array(member)(context, builder)
                size = I64(np.dtype(kinds[index]).itemsize)
                data = builder.inttoptr(value, array.data.type)
                populate_array(array, data, [word(2 * index + 1)], [size], size, meminfo=None)
                value = array._getvalue()
            values.append(value)
        return context.make_tuple(builder, arguments, values)

    return intrinsic(lambda _, words: (arguments(words), generate))
