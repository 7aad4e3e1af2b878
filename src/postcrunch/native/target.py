"""What compiling and loading agree on: the processor, and how a kernel is entered."""

import functools
from typing import Any

ENTRY = "postcrunch_kernel"  # takes a pointer to two words for each argument
Kinds = tuple[str, ...]  # for each argument, an array's type code, or "" for an integer


@functools.cache
def processor() -> tuple[str, str, str]:
    """Its triple, name and features."""
    import llvmlite.binding as llvm

    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=3, jit=True)
