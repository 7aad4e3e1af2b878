"""Whether a launcher started this process as one of many, by the variables that it leaves."""

import os
from typing import NamedTuple

from postcrunch import system

# SLURM_NTASKS is not among the sizes: a batch script has it too, before any `srun`.
_MPIRUN_SIZES, _STEP_SIZES = (
    ("OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"),
    ("PMI_SIZE", "SLURM_STEP_NUM_TASKS"),
)
_RANKS = "PMI_RANK", "PMI_ID", "PMIX_RANK", "PALS_RANKID", "ALPS_APP_PE"


class Launch(NamedTuple):
    fewest: int  # processes
    is_exact: bool = True  # otherwise only MPI knows how many there are


ALONE = Launch(1)


def _number(*names: str) -> int | None:
    """The first of these variables that is set."""
    return next((int(x) for x in map(os.environ.get, names) if x and x.isdigit()), None)


def _is_typed_under_srun() -> bool:
    """Every command in the shell of `srun --pty` inherits the variables of that step.

    Only a task with a terminal leads its session, and only a shell that is typed at gives commands
    process groups of their own. So a script under `--pty`, or an `srun` in that shell, is a launch.
    """
    task = _number("SLURM_TASK_PID")
    return bool(task and "SLURM_PTY_PORT" in os.environ and system.is_job_of_shell(task))


def launch() -> Launch:
    """An `mpiexec` may run inside a Slurm step, so its word comes first."""
    if size := _number(*_MPIRUN_SIZES):
        return Launch(size)
    rank, on_this_node = _number(*_RANKS), _number("MPI_LOCALNRANKS")
    if on_this_node:  # Hydra, of MPICH and Intel MPI, which gives no size under -pmi-port
        size = _number("PMI_SIZE")
    elif _is_typed_under_srun():
        return ALONE
    else:
        size = _number(*_STEP_SIZES)
    if size:
        return Launch(size)
    if rank is None:
        return ALONE
    return Launch(max(rank + 1, on_this_node or 1), is_exact=False)
