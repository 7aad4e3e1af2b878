"""The cores and memory that this process may use, and how a run divides them."""

import math
import os
from typing import NamedTuple

from postcrunch.engine import cgroups
from postcrunch.options.shared import Options, size_in_bytes

MAX_WINDOW_BYTES = 64 << 20
DEFAULT_HELD_BYTES = 288 << 20


class Budget(NamedTuple):
    workers: int
    window: int  # bytes that one worker scans at a time
    held: int  # bytes of rows kept in memory; the rest go to disk
    most_held: int  # the same, for rows that would cost much to write out next to reading them
    database: int  # bytes for DuckDB, which spills by itself
    tight: bool = False  # worth some time to keep to: set by the user, or under 1 GB a worker

    @property
    def batch(self) -> int:
        """Bytes of rows that one worker computes with or writes out at a time."""
        return self.window // 4


def cores() -> frozenset[int]:
    if hasattr(os, "sched_getaffinity"):
        return frozenset(os.sched_getaffinity(0))
    return frozenset(range(os.cpu_count() or 1))


def _slurm(name: str) -> int:
    return int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0


def _node_memory() -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits += cgroups.memory_limits()
    limits += [_slurm("MEM_PER_NODE") << 20, _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE") << 20]
    return min(filter(None, limits))


def memory_for(options: Options, ranks: int) -> int:
    """The bytes of one of so many ranks on this node."""
    return size_in_bytes(options.memory) if options.memory else _node_memory() * 3 // 4 // ranks


def budget(options: Options, neighbours: list[frozenset[int]], share: int = 0) -> Budget:
    """`neighbours` holds the cores of every rank on this node, this one among them.

    A run that does not have the process to itself has a `share` of its bytes.
    """
    mine = cores()
    limits = [len(mine) // sum(1 for theirs in neighbours if theirs & mine) or 1]
    limits += [math.ceil(x / len(neighbours)) for x in cgroups.core_limits()]
    workers = options.workers or min(filter(None, [*limits, _slurm("CPUS_PER_TASK")]))
    memory = share or memory_for(options, len(neighbours))
    held = memory // 8 if options.memory else min(memory // 8, DEFAULT_HELD_BYTES)
    window = max(min(memory // 16 // workers, MAX_WINDOW_BYTES), 1 << 20)
    tight = bool(options.memory) or window < MAX_WINDOW_BYTES
    return Budget(workers, window, held, memory // 8, memory * 5 // 8, tight)
