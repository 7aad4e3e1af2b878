"""The processes that share a run: this one alone, or the ranks that an MPI launcher started."""

import functools
import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from postcrunch.engine import launchers
from postcrunch.errors import InputError

Item = TypeVar("Item")

LONGEST_NAP_SECONDS = 0.002


class Communicator:
    """One process. Every method is collective: all members call it, in the same order."""

    rank, size = 0, 1
    temporary: Sequence[Path] = ()  # each member's folder, which an aborted one cannot remove

    def allgather(self, item: Item) -> list[Item]:
        """Each member's item, by rank."""
        return [item]

    def alltoall(self, items: list[Item]) -> list[Item]:
        """Send item i to rank i, and receive one from each."""
        return items

    def broadcast(self, item: Item) -> Item:
        return item

    def gather(self, item: Item) -> list[Item]:
        """Each member's item on the first, and nothing on the others."""
        return [item]

    def abort(self, code: int) -> NoReturn:
        os._exit(code)


class Ranks(Communicator):
    def __init__(self, world: Any) -> None:
        from mpi4py.util import pkl5  # messages past 2 GiB

        self._world = pkl5.Intracomm(world)
        self.rank, self.size = world.Get_rank(), world.Get_size()
        # An exception that ends one rank would leave the others waiting for ever.
        report = sys.excepthook
        sys.excepthook = lambda *error: (report(*error), self.abort(1))

    def _assembled(self) -> Any:
        """MPI waits by spinning, which takes a core from a rank at work and is deaf to signals."""
        arrival, began = self._world.Ibarrier(), time.monotonic()
        while not arrival.Test():
            time.sleep(min((time.monotonic() - began) / 10, LONGEST_NAP_SECONDS))
        return self._world

    def allgather(self, item: Item) -> list[Item]:
        return self._assembled().allgather(item)

    def alltoall(self, items: list[Item]) -> list[Item]:
        return self._assembled().alltoall(items)

    def broadcast(self, item: Item) -> Item:
        return self._assembled().bcast(item)

    def gather(self, item: Item) -> list[Item]:
        return self._world.gather(item) or []

    def abort(self, code: int) -> NoReturn:
        time.sleep(0.1)  # the launcher drops what it has not passed on yet
        for folder in self.temporary:
            shutil.rmtree(folder, ignore_errors=True)
        self._world.Abort(code or 141)
        os._exit(code)


def current_communicator() -> Communicator:
    """The communicator if one could be formed, for ending a failed job."""
    try:
        return communicator()
    except InputError:
        return Communicator()


@functools.cache
def communicator() -> Communicator:
    launch = launchers.launch()
    if launch == launchers.ALONE or os.environ.get("POSTCRUNCH_MPI") == "0":
        return Communicator()
    launched = f"{launch.fewest}{'' if launch.is_exact else ' or more'}"
    try:
        import mpi4py

        mpi4py.rc.thread_level = "funneled"
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"started as {launched} ranks, but MPI cannot be loaded "
            f"({str(error).splitlines()[0]}). "
            "Install postcrunch[mpi] and load the site's MPI module"
        ) from error
    if MPI.COMM_WORLD.Get_size() < launch.fewest:
        library = " ".join(MPI.Get_library_version().splitlines()[0].strip("\0").split())
        library = library.partition(",")[0]  # Open MPI goes on about its build
        raise InputError(
            f"the launcher started {launched} processes, but each is in an MPI world of "
            f"{MPI.COMM_WORLD.Get_size()} and would repeat the whole job. mpi4py uses {library}: "
            "use that library's mpiexec, or give srun the matching --mpi (pmi2 or pmix). "
            "To run each process on its own, set POSTCRUNCH_MPI=0"
        )
    return Ranks(MPI.COMM_WORLD)
