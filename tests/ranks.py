"""Starting real MPI ranks, on this machine's loopback only."""

import os
import subprocess
import sys
from pathlib import Path

LAUNCHER = [
    str(Path(sys.executable).with_name("mpiexec")),
    "-launcher",
    "fork",
    "-hosts",
    "127.0.0.1",
]


def command_on(ranks, *command):
    return [*LAUNCHER, "-n", str(ranks), *map(str, command)]


def launch(ranks, *command, env=None):
    """A job that hangs fails by its timeout."""
    return subprocess.run(
        command_on(ranks, *command),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=300,
    )
