"""One command on more and more ranks: its speed-up, and the serial fraction that explains it."""

import dataclasses
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from postcrunch.cluster.slurm import Job, command_line
from postcrunch.errors import InputError, PostcrunchError

USUAL_JOBS = ((1, 1), (1, 8), (2, 4))  # nodes, and tasks on each
Row = dict[str, Any]


def _profiled(command: Sequence[str], folder: Path, nodes: int, tasks: int) -> list[str]:
    """One thread to a rank, so that ranks are all that changes."""
    profile = folder.absolute() / f"{nodes}x{tasks}.json"
    return [*command, "--workers", "1", "--profile", str(profile)]


def _launcher(given: str) -> list[str]:
    """Its program is looked for beside Python first, where `pip install mpich` puts it."""
    try:
        program, *flags = shlex.split(given)
    except ValueError:
        raise InputError(f'--launcher takes a command, such as mpiexec, not "{given}"') from None
    folders = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH')}"
    if not (found := shutil.which(program, path=folders)):
        raise InputError(f"{program} is not on the PATH: load an MPI module, or pip install mpich")
    return [found, *flags]


def run_here(
    command: Sequence[str], ranks: Sequence[int], folder: Path, launcher: str
) -> list[Path]:
    launch = _launcher(launcher)
    # The first run is not timed: it fills the page cache and compiles the kernels.
    for count in (ranks[0], *ranks):
        line = [*launch, "-n", str(count), *command_line(_profiled(command, folder, 1, count))]
        done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise PostcrunchError(f"the run on {count} ranks failed:\n{done.stderr.strip()}")
    return [folder / f"1x{count}.json" for count in ranks]


def write_jobs(command: Sequence[str], folder: Path, job: Job) -> list[Path]:
    paths = []
    for nodes, tasks in USUAL_JOBS:
        sized = dataclasses.replace(job, nodes=nodes, tasks_per_node=tasks)
        paths.append(folder / f"{nodes}x{tasks}.slurm")
        paths[-1].write_bytes(sized.script(_profiled(command, folder, nodes, tasks)).encode())
    return paths


def serial_fraction(ranks: Sequence[int], seconds: Sequence[float]) -> float | None:
    """Amdahl's law, time = serial + parallel / ranks, fitted by least squares."""
    if len(set(ranks)) < 2:
        return None
    from statistics import linear_regression

    parallel, serial = linear_regression([1 / count for count in ranks], seconds)
    return min(max(serial / (serial + parallel), 0.0), 1.0) if parallel > 0 else 1.0


def summarise(profiles: Sequence[Path]) -> Row:
    """Speed-up is against the run with the fewest ranks."""
    runs = []
    for path in profiles:
        try:
            profile = json.loads(path.read_bytes())
            hosts = {rank["host"] for rank in profile["ranks"]}
            runs.append(
                {
                    "run": path.stem,
                    "nodes": len(hosts),
                    "ranks": len(profile["ranks"]),
                    "seconds": profile["seconds"],
                }
            )
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is not a profile") from error
    if not runs:
        raise InputError("no profile has been written yet: have the jobs run?")
    runs.sort(key=lambda run: (run["ranks"], run["nodes"]))
    for run in runs:
        run["speed_up"] = runs[0]["seconds"] / run["seconds"]
        run["efficiency"] = run["speed_up"] * runs[0]["ranks"] / run["ranks"]
    fraction = serial_fraction([x["ranks"] for x in runs], [x["seconds"] for x in runs])
    return {"serial_fraction": fraction, "runs": runs}


def chart(summary: Row, path: Path) -> None:
    """A page that needs no network."""
    from postcrunch.pages.frame.cards import Name, Score, Share, Table
    from postcrunch.pages.frame.page import Page
    from postcrunch.pages.frame.render import standalone

    rows = [
        (
            Name(f"{run['nodes']} × {run['ranks'] // run['nodes']}"),
            Score(run["seconds"]),
            Score(run["speed_up"]),
            Share(run["efficiency"], 0),
        )
        for run in summary["runs"]
    ]
    columns = "Nodes × ranks on each", "Seconds", "Speed-up", "Efficiency"
    fraction = summary["serial_fraction"]
    lead = "" if fraction is None else f"The serial fraction is {fraction:.1%}."
    page = standalone(Page("Scaling", lead), [Table("Run time", columns=columns, rows=rows)])
    path.write_bytes(page.encode())
