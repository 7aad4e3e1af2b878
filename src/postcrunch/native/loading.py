"""The `@kernel` decorator, which loads a function's machine code at its first call."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from postcrunch.native.cache import machine_code
from postcrunch.native.target import ENTRY, Kinds, target_machine

Arguments = ParamSpec("Arguments")
KERNELS: list[Callable[..., int]] = []  # of the modules imported so far
_LOCK = threading.Lock()


def kernel(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Run `function` as machine code. NUMBA_BOUNDSCHECK=1 runs it with every access checked."""
    loaded: dict[Kinds, Callable[..., int]] = {}
    KERNELS.append(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> int:
        key = tuple(x.dtype.char if isinstance(x, np.ndarray) else "" for x in arguments)
        if key not in loaded:
            with _LOCK:
                if key not in loaded:
                    # C's `long` is `int` on Windows, and elsewhere `long long`: one code for both.
                    kinds = tuple(x and np.dtype(np.dtype(x).str).char for x in key)
                    loaded[key] = _load(function, kinds)
        return loaded[key](*arguments)

    return call  # type: ignore[return-value]


def _load(function: Callable[..., int], kinds: Kinds) -> Callable[..., int]:
    if os.environ.get("NUMBA_BOUNDSCHECK") == "1":
        from postcrunch.native.compiler import checked

        return checked(function)
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code(function, kinds)))
    engine.finalize_object()
    entry = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(engine.get_function_address(ENTRY))
    engine.detach()  # never freed: a thread may still be inside the kernel when Python exits
    frame = ctypes.c_int64 * (2 * len(kinds))

    def call(*arguments: Any) -> int:
        words: list[int] = []
        for value in arguments:
            if not isinstance(value, np.ndarray):
                words += (value, 0)
            elif value.ndim == 1 and value.flags.c_contiguous:
                words += (value.ctypes.data, value.size)
            else:
                raise TypeError(f"{function.__name__} takes flat, contiguous arrays")
        return entry(frame(*words))

    return call
