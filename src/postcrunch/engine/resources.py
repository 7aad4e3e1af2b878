"""The cores and memory that this process may use, and how a run divides them."""

import math
import os
from typing import NamedTuple

from postcrunch import system
from postcrunch.engine import cgroups
from postcrunch.options.shared import MIN_MEMORY, Options, size_in_bytes

MAX_WINDOW_BYTES = 64 << 20
DEFAULT_HELD_BYTES = 288 << 20
PROCESS_BYTES = 280_000_000  # Python, its libraries, and what their allocators keep
LEAST_WORKER_BYTES = 48_000_000  # some of a worker's buffers do not shrink with its window


class Budget(NamedTuple):
    workers: int
    window: int  # bytes that one worker scans at a time
    held: int  # bytes of rows kept in memory; the rest go to disk
    most_held: int  # the same, for rows that would cost much to write out next to reading them
    database: int  # bytes for DuckDB, which spills by itself
    tight: bool = False  # worth some time to keep to: set by the user, or under 1 GB a worker
    withheld: int = 0  # what DuckDB gives up of its share, to leave room for the process

    @property
    def batch(self) -> int:
        """Bytes of rows that one worker computes with or writes out at a time."""
        return self.window // 4

    @property
    def is_small(self) -> bool:
        """Whether the process itself takes much of the limit."""
        return self.database < 2 * PROCESS_BYTES

    @property
    def for_arrays(self) -> int:
        """What the stated limits of graphs and the like go by. Their estimates are generous."""
        return self.database + self.withheld


def _slurm(name: str) -> int:
    return int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdigit() else 0


def _node_memory() -> int:
    limits = [system.physical_memory()]
    limits += cgroups.memory_limits()
    limits += [_slurm("MEM_PER_NODE") << 20, _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE") << 20]
    return min(filter(None, limits))


def memory_for(options: Options, ranks: int) -> int:
    """The bytes of one of so many ranks on this node."""
    return size_in_bytes(options.memory) if options.memory else _node_memory() * 3 // 4 // ranks


def _divisible(memory: int) -> int:
    """Rows and DuckDB fill three quarters of this. In a small limit, the process needs the rest."""
    return min(memory, max((memory - PROCESS_BYTES) * 4 // 3, MIN_MEMORY))


def budget(options: Options, neighbours: list[frozenset[int]], share: int = 0) -> Budget:
    """`neighbours` holds the cores of every rank on this node, this one among them.

    A run that does not have the process to itself has a `share` of its bytes.
    """
    mine = system.cores()
    limits = [len(mine) // sum(1 for theirs in neighbours if theirs & mine) or 1]
    limits += [math.ceil(x / len(neighbours)) for x in cgroups.core_limits()]
    limit = share or memory_for(options, len(neighbours))
    memory = share or _divisible(limit)
    limits += [memory // LEAST_WORKER_BYTES or 1, _slurm("CPUS_PER_TASK")]
    workers = options.workers or min(filter(None, limits))
    held = memory // 8 if options.memory else min(memory // 8, DEFAULT_HELD_BYTES)
    window = max(min(memory // 16 // workers, MAX_WINDOW_BYTES), 1 << 20)
    tight = bool(options.memory) or window < MAX_WINDOW_BYTES
    return Budget(
        workers, window, held, memory // 8, memory * 5 // 8, tight, (limit - memory) * 5 // 8
    )
