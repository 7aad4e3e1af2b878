"""Numba kernels that start fast: compiled once, then loaded as machine code without Numba.

Importing Numba and reading its own cache takes as long as scanning gigabytes.

A `@kernel` takes contiguous one-dimensional arrays and integers, fills arrays, and returns an
integer. It allocates nothing, raises nothing, and runs without the GIL. It may call `@inline` and
`@helper` functions and the primitives, and read constants.

    loading -> cache -> fingerprint                           every run
                     -> compiler -> lowering -> numba_bridge  only when the cache has no answer
                     -> precompile                            then, in a second process
"""

from postcrunch.native.arrays import Bools, Bytes, Floats, Int32s, Int64s, Words
from postcrunch.native.helpers import helper, inline
from postcrunch.native.loading import kernel

__all__ = ["Bools", "Bytes", "Floats", "Int32s", "Int64s", "Words", "helper", "inline", "kernel"]
