"""What a launcher's variables and a node's control groups are taken to mean."""

import os
import subprocess
import sys

import pytest

from postcrunch.engine import cgroups, launchers
from postcrunch.engine.launchers import ALONE, Launch

STEP = {"SLURM_NTASKS": "4", "SLURM_STEP_NUM_TASKS": "4"}
PTY = STEP | {"SLURM_PTY_PORT": "40405", "PMI_SIZE": "4", "PMI_RANK": "0"}
PORT = {"PMI_PORT": "node:45341", "PMI_ID": "0", "MPI_LOCALNRANKS": "1"}


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ALONE),
        ({"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, ALONE),  # a batch script
        (STEP, Launch(4)),
        ({"SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"}, ALONE),
        (STEP | {"OMPI_COMM_WORLD_SIZE": "8"}, Launch(8)),
        (STEP | {"PMI_SIZE": "8", "MPI_LOCALNRANKS": "2"}, Launch(8)),
        (PORT, Launch(1, is_exact=False)),  # the first of any number of nodes
        (STEP | PORT | {"MPI_LOCALNRANKS": "2"}, Launch(2, is_exact=False)),
        ({"PMIX_RANK": "5"}, Launch(6, is_exact=False)),
    ],
)
def test_the_nearest_launcher_says_how_many_there_are(monkeypatch, variables, expected):
    monkeypatch.setattr(os, "environ", variables)
    assert launchers.launch() == expected


@pytest.mark.skipif(sys.platform != "linux", reason="Slurm runs on Linux")
@pytest.mark.parametrize(
    ("has_terminal", "line", "size"),
    [
        (True, "set -m; {}; true", 1),  # typed at the shell
        (True, "set -m; setsid -w {}; true", 1),  # a notebook's kernel, started from there
        (True, "set -m; OMPI_COMM_WORLD_SIZE=3 {}; true", 3),
        (True, "exec {}", 4),  # the task itself
        (True, "{}; true", 4),  # a script that every task runs
        (False, "set -m; {}; true", 4),  # a later step, which inherits SLURM_PTY_PORT
    ],
)
def test_only_what_is_typed_under_srun_pty_runs_alone(has_terminal, line, size):
    script = "from postcrunch.engine.launchers import launch; print(launch().fewest)"
    task = "export SLURM_TASK_PID=$$; " + line.format(f'"$0" -c "{script}"')
    done = subprocess.run(
        ["bash", "-c", task, sys.executable],
        env=os.environ | PTY,
        start_new_session=has_terminal,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.stdout.strip() == b"%d" % size, done.stderr


JOB = "slurm/uid_7/job_9"
VERSION_1 = {
    "memory/memory.limit_in_bytes": 9223372036854771712,
    f"memory/{JOB}/memory.limit_in_bytes": 4 << 30,
    f"memory/{JOB}/step_0/memory.limit_in_bytes": 8 << 30,
    "cpu/cpu.cfs_quota_us": -1,
    "cpu/cpu.cfs_period_us": 100_000,
    "cpu/slurm/cpu.cfs_quota_us": 150_000,
    "cpu/slurm/cpu.cfs_period_us": 100_000,
}
IN_A_CONTAINER = {
    "memory/memory.limit_in_bytes": 4 << 30,
    "cpu/cpu.cfs_quota_us": 75_000,
    "cpu/cpu.cfs_period_us": 50_000,
}
VERSION_2 = {
    f"{JOB}/memory.max": 4 << 30,
    f"{JOB}/cpu.max": "max 100000",
    f"{JOB}/step_0/memory.max": "max",
    f"{JOB}/step_0/cpu.max": "150000 100000",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (f"5:cpuset:/x\n4:memory:/{JOB}/step_0\n3:cpu,cpuacct:/slurm\n0::/\n", VERSION_1),
        ("4:memory:/docker/f00\n3:cpuacct,cpu:/docker/f00\n", IN_A_CONTAINER),
        (f"0::/{JOB}/step_0\n", VERSION_2),
    ],
)
def test_the_limits_of_either_version_of_control_groups(tmp_path, monkeypatch, membership, files):
    for name, content in (files | {"membership": membership.strip()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    assert (min(cgroups.memory_limits()), cgroups.core_limits()) == (4 << 30, [1.5])
