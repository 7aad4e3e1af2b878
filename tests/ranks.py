"""Starting real MPI ranks, on this machine's loopback only.

They are MPICH's, from its wheel. With POSTCRUNCH_TEST_MPI=openmpi they are Debian's Open MPI's.
"""

import os
import subprocess
import sys
from pathlib import Path

from helpers import without_compiling

IS_OPEN_MPI = os.environ.get("POSTCRUNCH_TEST_MPI") == "openmpi"
MPICH = [str(Path(sys.executable).with_name("mpiexec")), "-launcher", "fork", "-hosts", "127.0.0.1"]
OPEN_MPI = [
    *("mpiexec.openmpi", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    *("--mca", "odls_base_sigkill_timeout", "0"),  # or ranks run on for a second when told to end
    *("-x", "MPI4PY_LIBMPI=libmpi.so.40"),  # or mpi4py would load the wheel's library
]
LAUNCHER = OPEN_MPI if IS_OPEN_MPI else MPICH


def command_on(ranks, *command, launcher=LAUNCHER):
    return [*launcher, "-n", str(ranks), *map(str, command)]


def launch(ranks, *command, env=None, launcher=LAUNCHER):
    """A job that hangs fails by its timeout."""
    done = subprocess.run(
        command_on(ranks, *command, launcher=launcher),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=300,
    )
    done.errors = without_compiling(done.stderr)
    return done
