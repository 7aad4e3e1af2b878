"""Batch scripts that run a postcrunch command on every task of a Slurm allocation."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from postcrunch.errors import InputError, PostcrunchError
from postcrunch.sources.urls import has_secrets, name_of


def arguments_of(command: Sequence[str]) -> Sequence[str]:
    """The user may have typed `postcrunch` first."""
    return command[1:] if command and command[0].rpartition("/")[2] == "postcrunch" else command


def command_line(command: Sequence[str]) -> list[str]:
    """For this very installation."""
    return [sys.executable, "-m", "postcrunch", *arguments_of(command)]


@dataclass(frozen=True)
class Job:
    nodes: int = 1
    tasks_per_node: int = 1
    time: str = "10:00"
    cpus_per_task: int = 1
    partition: str | None = None
    account: str | None = None
    mem: str | None = None
    mpi: str | None = None
    module: Sequence[str] = ()

    def script(self, command: Sequence[str]) -> str:
        if not re.fullmatch(r"(\d+-)?\d+(:\d+){0,2}", self.time):
            raise InputError(f'"{self.time}" is no Slurm time, such as 10:00 or 1-12:00:00')
        directives = {
            "job-name": "postcrunch",
            "nodes": self.nodes,
            "ntasks-per-node": self.tasks_per_node,
            "cpus-per-task": self.cpus_per_task,
            "time": self.time,
            "partition": self.partition,
            "account": self.account,
            "mem": self.mem,
        }
        lines = ["#!/bin/bash" + " -l" * bool(self.module)]  # `module` is set up at login
        for name, value in directives.items():
            # A directive is a comment to the shell, and quoting cannot keep a line break in one.
            if value and not re.fullmatch(r"[\w.,:+-]+", str(value)):
                raise InputError(f"--{name} cannot be {value!r}")
            lines += [f"#SBATCH --{name}={value}"] * bool(value)
        lines += ["", "set -e", *(f"module load {shlex.quote(name)}" for name in self.module)]
        launcher = ["srun", "--kill-on-bad-exit", f"--cpus-per-task={self.cpus_per_task}"]
        launcher += [f"--mpi={self.mpi}"] * bool(self.mpi)
        variables = {url: name for name, url in secret_urls(command).items()}
        for url, name in variables.items():
            advice = shlex.quote(f"export {name}, as the whole URL of {name_of(url)}")
            lines.append(f'[ -n "${name}" ] || {{ echo {advice} >&2; exit 2; }}')
        words = [*launcher, *command_line(command)]
        spelled = (f'"${variables[x]}"' if x in variables else shlex.quote(x) for x in words)
        return "\n".join([*lines, " ".join(spelled), ""])


def secret_urls(command: Sequence[str]) -> dict[str, str]:
    """By the variables that a script takes them from, since others may read a script."""
    urls = dict.fromkeys(filter(has_secrets, command))
    return {f"POSTCRUNCH_URL_{number}": url for number, url in enumerate(urls, 1)}


def submit(script: str, command: Sequence[str]) -> str:
    """Returns what sbatch says."""
    env = os.environ | secret_urls(command)
    try:
        done = subprocess.run(["sbatch"], input=script, text=True, capture_output=True, env=env)
    except FileNotFoundError:
        raise InputError("sbatch is not on the PATH: submit from a login node") from None
    if done.returncode:
        raise PostcrunchError(done.stderr.strip())
    return done.stdout.strip()
