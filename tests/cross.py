"""Compiling kernels here for another processor, which is many times quicker than emulating it.

As a script, it fills the cache for a processor, given as the JSON of `pretend`'s arguments.
"""

import json
import sys

import llvmlite.binding as llvm

from postcrunch.native import precompile, target


def pretend(triple, name, features):
    """LLVM finds that processor from now on. The process can compile for it, and run no kernel.

    Numba keeps the helpers that it has lowered, so a second processor must have the same lowering.
    """
    from numba.core.registry import cpu_target

    codegen = cpu_target.target_context.codegen()  # Numba settles on the real one first
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    llvm.get_process_triple, llvm.get_host_cpu_name = lambda: triple, lambda: name
    llvm.get_host_cpu_features = lambda: features
    target.processor.cache_clear()
    codegen._data_layout = str(target.target_machine().target_data)


if __name__ == "__main__":
    pretend(*json.loads(sys.argv[1]))
    precompile.main()
