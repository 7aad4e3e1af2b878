"""The decorators, and the cache of machine code behind them."""

import contextlib
import ctypes
import functools
import hashlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])

ENTRY = "postcrunch_kernel"
HELPERS: dict[Callable[..., Any], bool] = {}  # function -> whether it must be inlined
_LOCK = threading.Lock()


def inline(function: Function) -> Function:
    """A small function that is copied into each kernel that calls it."""
    HELPERS[function] = True
    return function


def helper(function: Function) -> Function:
    """A function that kernels call, off their hot path or too large to copy."""
    HELPERS[function] = False
    return function


def kernel(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Run `function` as machine code. NUMBA_BOUNDSCHECK=1 runs it with every access checked."""
    loaded: dict[tuple[str, ...], Callable[..., int]] = {}

    @functools.wraps(function)
    def call(*arguments: Any) -> int:
        key = tuple(x.dtype.char if isinstance(x, np.ndarray) else "" for x in arguments)
        if key not in loaded:
            with _LOCK:
                if key not in loaded:
                    loaded[key] = _load(function, key)
        return loaded[key](*arguments)

    return call  # type: ignore[return-value]


def _load(function: Callable[..., int], kinds: tuple[str, ...]) -> Callable[..., int]:
    if os.environ.get("NUMBA_BOUNDSCHECK") == "1":
        from postcrunch.native.compiler import checked

        return checked(function)
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(function, kinds)))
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


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)


@functools.cache
def _processor() -> tuple[str, str]:
    import llvmlite.binding as llvm

    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _machine_code(function: Callable[..., int], kinds: tuple[str, ...]) -> bytes:
    digest = hashlib.sha256(repr((kinds, _processor(), sys.version_info[:2])).encode())
    for name in ("compiler.py", "lowering.py"):
        digest.update(Path(__file__).with_name(name).read_bytes())
    _describe(function, digest, set())
    path = _cache_folder() / f"{function.__name__}-{digest.hexdigest()[:24]}.o"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    _announce()
    from postcrunch.native.compiler import compile_object

    code = compile_object(function, kinds)
    with contextlib.suppress(OSError):  # without a cache, each run compiles again
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
        Path(file.name).chmod(0o644)
        Path(file.name).replace(path)  # atomic, so ranks that share the folder need no lock
    return code


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("POSTCRUNCH_CACHE") or user_cache_path("postcrunch"))


@functools.cache
def _announce() -> None:
    logging.getLogger("postcrunch").warning(
        "compiling kernels for this processor; each is compiled once, and kept in %s",
        _cache_folder(),
        extra={"plain": True},
    )


def _describe(value: Any, digest: Any, seen: set[Any]) -> None:
    """Add to `digest` all that the compiled form of `value` depends on."""
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            _describe(value.__code__, digest, seen)
            for name in value.__code__.co_names:
                _describe(value.__globals__.get(name), digest, seen)
    elif isinstance(value, CodeType):
        digest.update(value.co_code + repr(value.co_names).encode())
        for constant in value.co_consts:
            _describe(constant, digest, seen)
    elif isinstance(value, np.ndarray | np.generic):
        digest.update(value.dtype.name.encode() + value.tobytes())
    elif isinstance(value, int | float | tuple):
        digest.update(repr(value).encode())
