"""Fills the cache with every kernel: `python -m postcrunch.native.precompile`."""

import gc
import importlib
import itertools
import typing
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from postcrunch import system
from postcrunch.native.cache import compiled, turn_to_precompile
from postcrunch.native.loading import KERNELS
from postcrunch.native.target import Kinds

PACKAGE = Path(__file__).parents[1]
# Each run needs these soon. The first run is compiling the walk itself, which is the longest.
FIRST, LAST = "postcrunch.scan", "postcrunch.scan.frame"


def declared_kinds(function: Callable[..., int]) -> Iterator[Kinds]:
    """Each way that a kernel's annotations allow it to be called."""

    def codes(annotation: object) -> list[str]:
        # From NumPy 2.5, `NDArray[T]` stays so. Before, it is `ndarray[shape, dtype[T]]`.
        if typing.get_origin(annotation) in (NDArray, np.ndarray):
            last = typing.get_args(annotation)[-1]
            [item] = typing.get_args(last) or [last]
            return [np.dtype(item).char]
        return [x for each in typing.get_args(annotation) for x in codes(each)] or [""]

    hints = typing.get_type_hints(function)
    return itertools.product(*(codes(hints[name]) for name in hints if name != "return"))


def own_kernels() -> list[Callable[..., int]]:
    for path in PACKAGE.rglob("*.py"):
        if b"\n@kernel" in path.read_bytes():
            parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
            importlib.import_module(".".join(parts))
    return sorted(KERNELS, key=lambda x: (x.__module__ == LAST, not x.__module__.startswith(FIRST)))


def main() -> None:
    gc.set_threshold(100_000)
    for function in own_kernels():
        for kinds in declared_kinds(function):
            compiled(function, kinds)


if __name__ == "__main__":
    system.lower_priority()
    with turn_to_precompile():
        main()
