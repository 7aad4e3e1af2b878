"""Slurm scripts, scaling series, profiles and each rank's share of a node."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli, cli_json, dump, program
from ranks import LAUNCHER

import postcrunch
from postcrunch import system
from postcrunch.cluster import scaling
from postcrunch.cluster.slurm import Job
from postcrunch.engine import cgroups, resources
from postcrunch.errors import InputError
from postcrunch.options.shared import Options

AWKWARD = ["authors", "my dump's $HOME `x`; *.json", "--match", 'two\nlines "quoted"']


def test_the_script_hands_srun_each_word_as_it_was_typed(tmp_path):
    flags = ["--nodes", 2, "--tasks-per-node", 4, "--time", "1-2:00", "--partition", "short"]
    script = cli("slurm", *flags, "--", "postcrunch", *AWKWARD).stdout.decode()
    for line in ("nodes=2", "ntasks-per-node=4", "time=1-2:00", "partition=short"):
        assert f"\n#SBATCH --{line}\n" in script
    env = os.environ | program(tmp_path, "srun", "print(json.dumps(sys.argv))")
    words = json.loads(subprocess.check_output(["bash", "-c", script], env=env))
    assert words[-7:] == [sys.executable, "-m", "postcrunch", *AWKWARD]


def test_modules_are_loaded_before_the_launch():
    lines = Job(module=["gcc/12", "a b"]).script(["summary", "x"]).splitlines()
    assert lines[-3:-1] == ["module load gcc/12", "module load 'a b'"]


@pytest.mark.parametrize("bad", [{"time": "soon"}, {"partition": "a\nb"}, {"mem": "1G x"}])
def test_a_directive_holds_one_word(bad):
    with pytest.raises(InputError):
        Job(**bad).script(["summary", "x"])


@pytest.mark.parametrize("words", [["authrs", "x"], ["report", "x", "--out=o", "--gazeteer", "y"]])
def test_a_slip_in_the_command_is_told_before_the_queue(words):
    assert "No such" in cli("slurm", "--", *words, code=2).errors


def test_submit_passes_on_what_sbatch_says(tmp_path):
    env = program(tmp_path, "sbatch", "print('Submitted', sys.stdin.read().count('srun'))")
    assert cli("slurm", "--submit", "--", "tags", "x", env=env).stdout == b"Submitted 1\n"
    env = program(tmp_path, "sbatch", "sys.exit('invalid partition')")
    assert (
        "invalid partition" in cli("slurm", "--submit", "--", "tags", "x", env=env, code=1).errors
    )


@pytest.mark.parametrize("fraction", [0, 0.1, 0.75, 1])
def test_the_fit_finds_amdahls_serial_fraction(fraction):
    ranks = [1, 2, 8]
    seconds = [40 * (fraction + (1 - fraction) / count) for count in ranks]
    assert scaling.serial_fraction(ranks, seconds) == pytest.approx(fraction, abs=1e-9)


@pytest.mark.parametrize("launcher", ["", "'mpiexec"])
def test_a_launcher_is_a_command(tmp_path, launcher):
    with pytest.raises(InputError, match="--launcher"):
        scaling.run_here(["count", "x"], [1], tmp_path, launcher)


@pytest.mark.slow
def test_a_series_on_real_ranks(tmp_path):
    source, out = dump(tmp_path / "a.json", count=50), tmp_path / "series"
    how = ["--ranks", "1,2", "--launcher", shlex.join(LAUNCHER), "--out", out, "--format", "json"]
    summary = json.loads(cli("scaling", *how, "--", "summary", source).stdout)
    assert [(run["ranks"], run["nodes"]) for run in summary["runs"]] == [(1, 1), (2, 1)]
    amdahl = 2 / summary["runs"][1]["speed_up"] - 1
    assert summary["serial_fraction"] == pytest.approx(min(max(amdahl, 0), 1), abs=1e-9)
    assert "serial fraction" in (out / "chart.html").read_text()


def test_the_usual_slurm_jobs_and_their_profiles_read_back(tmp_path):
    cli("scaling", "--slurm", "--out", tmp_path, "--", "authors", "big.json")
    assert "have the jobs run" in cli("scaling", "--out", tmp_path, code=2).errors
    for nodes, tasks, seconds in ((1, 1, 80), (1, 8, 20), (2, 4, 25)):
        script = (tmp_path / f"{nodes}x{tasks}.slurm").read_text()
        assert f"--nodes={nodes}\n#SBATCH --ntasks-per-node={tasks}\n" in script
        ranks = [{"host": f"node{node}"} for node in range(nodes)] * tasks
        profile = tmp_path / shlex.split(script.splitlines()[-1])[-1]
        profile.write_text(json.dumps({"seconds": seconds, "ranks": ranks}))
    runs = cli_json("scaling", "--out", tmp_path)["runs"]
    assert [(x["run"], x["speed_up"]) for x in runs] == [("1x1", 1), ("1x8", 4), ("2x4", 3.2)]


def test_a_profile_accounts_for_every_byte_and_post(tmp_path):
    source, path = dump(tmp_path / "a.json", "pretty", 100), tmp_path / "new" / "profile.json"
    postcrunch.open(source, chunk_size=30_000, workers=2, profile=str(path)).authors()
    (rank,) = json.loads(path.read_text())["ranks"]
    tasks = rank["tasks"]
    assert [0, *(x["end"] for x in tasks)] == [
        *(x["first_record"] for x in tasks),
        source.stat().st_size,
    ]
    assert sum(task["posts"] for task in tasks) == 100
    assert {"plan", "read", "deduplicate", "analyse"} <= rank["phases"].keys()
    assert all(task["worker"] and "scan" in task["seconds"] for task in tasks)


@pytest.mark.parametrize(
    ("neighbours", "slurm", "workers"),
    [
        ([range(8)], {}, 8),
        ([range(8)] * 4, {}, 2),
        ([range(8)] * 16, {}, 1),
        ([range(8), range(8, 16)], {}, 8),
        ([range(8)], {"SLURM_CPUS_PER_TASK": "3"}, 3),
    ],
)
def test_ranks_share_a_nodes_cores_and_memory(monkeypatch, neighbours, slurm, workers):
    monkeypatch.setattr(system, "cores", lambda: frozenset(range(8)))
    monkeypatch.setattr(cgroups, "MEMBERSHIP", Path(os.devnull))
    monkeypatch.setattr(system, "physical_memory", lambda: 1 << 40)
    monkeypatch.setattr(os, "environ", slurm | {"SLURM_MEM_PER_NODE": "32768"})
    budget = resources.budget(Options(), [frozenset(cores) for cores in neighbours])
    assert budget.workers == workers
    used = budget.held + budget.database + budget.workers * budget.window
    assert 14 << 30 < used * len(neighbours) < 32 << 30


@pytest.mark.parametrize(("megabytes", "workers"), [(440, 4), (600, 8), (1000, 20), (8000, 64)])
def test_a_limit_leaves_room_for_the_process_and_its_workers(monkeypatch, megabytes, workers):
    monkeypatch.setattr(system, "cores", lambda: frozenset(range(64)))
    monkeypatch.setattr(cgroups, "MEMBERSHIP", Path(os.devnull))
    monkeypatch.delenv("SLURM_CPUS_PER_TASK", raising=False)
    budget = resources.budget(Options(memory=f"{megabytes}MB"), [system.cores()])
    assert budget.workers == workers
    assert 0.35 * megabytes < (budget.most_held + budget.database) / 1e6 <= megabytes - 280
