"""The limits that Linux's control groups put on this process, in version 1 or 2.

Slurm, Docker and Kubernetes all set them. A limit on any group above this process's holds too.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def _values(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in these files, of each group that has a limit. Version 2 has no controller."""
    with contextlib.suppress(OSError, ValueError):
        for line in MEMBERSHIP.read_text("utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            if controller not in controllers.split(","):
                continue
            # A container has its own group at the top, under whatever name the host has for it.
            group = PurePosixPath(path.lstrip("/"))
            for folder in (MOUNT / controller / x for x in (group, *group.parents)):
                with contextlib.suppress(OSError, ValueError):  # "max" is no limit
                    yield [int(x) for name in names for x in (folder / name).read_bytes().split()]


def memory_limits() -> list[int]:
    """In bytes."""
    found = *_values("", "memory.max"), *_values("memory", "memory.limit_in_bytes")
    return [limit for (limit,) in found]


def core_limits() -> list[float]:
    found = *_values("", "cpu.max"), *_values("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return [quota / period for quota, period in found if quota > 0]
