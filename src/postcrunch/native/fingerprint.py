"""A digest of all that a kernel's machine code depends on, found without importing Numba."""

import enum
import functools
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from postcrunch.native.helpers import HELPERS
from postcrunch.native.target import Kinds, processor

# They hold the primitives, their lowering and the compile options.
COMPILING = "compiler.py", "lowering.py", "numba_bridge.py", "primitives.py", "target.py"
# Numba's other settings may change the code. These differ from job to job, and cannot.
_IDLE_SETTINGS = "NUMBA_CACHE", "NUMBA_CUDA", "NUMBA_NUM_THREADS", "NUMBA_THREADING"
# What they hold is settled by their versions.
_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite"}
_SPELLED_OUT = frozenset({int, bool, float, complex, str, bytes, type(None)})


def fingerprint(function: Callable[..., int], kinds: Kinds) -> str:
    description = _Description().of_kernel(function)
    return hashlib.sha256(repr((_toolchain(), kinds)).encode() + description.encode()).hexdigest()


@functools.cache
def _toolchain() -> str:
    import llvmlite.binding as llvm

    versions = [_version_of("numba"), _version_of("llvmlite"), llvm.llvm_version_info]
    versions += np.__version__, sys.implementation.cache_tag
    names = (x for x in os.environ if x.startswith("NUMBA_") and not x.startswith(_IDLE_SETTINGS))
    settings = sorted((name, os.environ[name]) for name in names)
    digest = hashlib.sha256(repr((versions, settings, processor())).encode())
    for name in COMPILING:
        digest.update(Path(__file__).with_name(name).read_bytes())
    return digest.hexdigest()


def _version_of(package: str) -> str:
    """The file that states it, since importlib.metadata takes longer than loading every kernel."""
    spec = importlib.util.find_spec(package)
    if spec and spec.origin and (file := Path(spec.origin).with_name("_version.py")).is_file():
        return file.read_text("utf-8")
    from importlib.metadata import version

    return version(package)


class _Description:
    """Text that differs for any two kernels that could compile differently.

    It has no file names or line numbers, so moving code or editing a comment compiles nothing.
    """

    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}  # of the functions, modules and classes met
        self._spaces: list[Any] = []  # modules and classes, whose attributes the code may read
        self._names: set[str] = set()  # every global or attribute that the code names

    def of_kernel(self, function: Callable[..., int]) -> str:
        parts, done = [self._of(function)], set[tuple[int, str]]()
        # A module can be passed from one function to another, so any name may be its attribute.
        while wanted := sorted(self._attributes() - done):
            done.update(wanted)
            parts += (f"{at}.{x}={self._of(getattr(self._spaces[at], x))}" for at, x in wanted)
        return "\n".join(parts)

    def _attributes(self) -> set[tuple[int, str]]:
        spaces = enumerate(self._spaces)
        return {(at, name) for at, space in spaces for name in self._names.intersection(dir(space))}

    def _of(self, value: Any) -> str:
        if type(value) in _SPELLED_OUT:
            return repr(value)
        if isinstance(value, FunctionType | ModuleType | type):
            if value in self._numbers:
                return f"#{self._numbers[value]}"
            self._numbers[value] = len(self._numbers)
            return self._of_named(value)
        if isinstance(value, CodeType):
            return self._of_code(value)
        return self._of_constant(value)

    def _each(self, values: Any) -> str:
        return f"({','.join(map(self._of, values))})"

    def _of_named(self, value: Any) -> str:
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        if home.partition(".")[0] in _LIBRARIES or home == "postcrunch.native.primitives":
            return f"{home}.{value.__name__}"
        if isinstance(value, FunctionType):
            return self._of_function(value)
        self._spaces.append(value)
        if isinstance(value, enum.EnumMeta):
            return f"enum{self._each(value)}"
        # A named tuple's fields and defaults are in its constructor.
        made = value.__new__ if hasattr(value, "_fields") else None
        return f"space{self._each((getattr(value, '_fields', ()), made and made.__defaults__))}"

    def _of_function(self, function: FunctionType) -> str:
        names, known = _names_in(function.__code__), function.__globals__
        self._names.update(names)
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = function.__defaults__, *(function.__kwdefaults__ or {}).items()
        own = self._each((HELPERS.get(function), function.__code__, defaults, *cells))
        return f"def{own}{''.join(f'{x}={self._of(known[x])};' for x in names if x in known)}"

    def _of_code(self, code: CodeType) -> str:
        shape = code.co_argcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_names, code.co_varnames, code.co_freevars
        return f"{code.co_code.hex()}{shape}{names}{self._each(code.co_consts)}"

    def _of_constant(self, value: Any) -> str:
        if isinstance(value, np.ndarray | np.generic):
            content = hashlib.sha256(value.tobytes()).hexdigest()
            return f"{value.dtype.descr}{value.shape}{content}"
        if isinstance(value, enum.Enum):
            return self._each((type(value), value.name, value.value))
        if isinstance(value, tuple):
            return self._of(type(value)) + self._each(value)
        if isinstance(value, frozenset):
            return f"set{self._each(sorted(value, key=repr))}"
        if isinstance(value, list | dict | set):  # no kernel reads one: it only shares a name
            return "mutable"
        if hasattr(value, "__wrapped__"):  # such as a function under numba.njit
            return self._each((value.__wrapped__, repr(getattr(value, "targetoptions", None))))
        return re.sub(r" at 0x\w+", "", repr(value))


def _names_in(code: CodeType) -> tuple[str, ...]:
    """With those of its inner functions, lambdas and comprehensions."""
    inner = (_names_in(x) for x in code.co_consts if isinstance(x, CodeType))
    return sum(inner, code.co_names)
