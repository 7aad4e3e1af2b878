"""What compiling and loading agree on: the processor, and how a kernel is entered."""

import functools
from typing import Any, NamedTuple

ENTRY = "postcrunch_kernel"  # takes a pointer to two words for each argument
Kinds = tuple[str, ...]  # for each argument, an array's type code, or "" for an integer


class Processor(NamedTuple):
    """Its name alone would not do: a hypervisor may withhold features that the name promises."""

    triple: str
    name: str
    present: tuple[str, ...]  # features, as LLVM names them
    absent: tuple[str, ...]

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def features(self) -> str:
        """The absent ones come last, or `+avx512vl` would bring back a withheld `avx512f`."""
        return ",".join([*(f"+{x}" for x in self.present), *(f"-{x}" for x in self.absent)])


@functools.cache
def processor() -> Processor:
    """The one that runs this process. No setting names another, not even NUMBA_CPU_NAME."""
    import llvmlite.binding as llvm

    features = sorted(llvm.get_host_cpu_features().items())
    present, absent = (tuple(x for x, has in features if has == wanted) for wanted in (True, False))
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), present, absent)


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    own = processor()
    target = llvm.Target.from_triple(own.triple)
    return target.create_target_machine(own.name, own.features, opt=3, jit=True)
