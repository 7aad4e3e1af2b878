"""Reading the manual's examples, and running them as a reader would."""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
import httpx
from helpers import without_compiling
from ranks import LAUNCHER
from sites import serving

from postcrunch.cli import postcrunch

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```\n")
MPIEXEC = shlex.join(LAUNCHER)

# The only lines that no test runs, and why.
CANNOT_RUN = {
    r"^pip install |^python3 -m venv |^\. \.venv/": "installs",
    r"^python -m training": "needs the labelled texts",
    r"^python scripts/build_atlas\.py": "needs Natural Earth's shapefiles",
}
# All that is changed in a line before it runs, but for the addresses in `Terminal._as_run`.
SUBSTITUTES = {
    r" +# .*": "",
    # What only starts a command: cron's times, and a target that first installs the peers
    r"^(\S+ ){5}/path/to/": "",
    r'^make bench ARGS="(.*)"': r"python -m benchmarks \1",
    # Folders
    r"(?<=[ >])/(scratch|data)/": "",
    # Sizes
    r"100MB": "1MB",
    r"^postcrunch demo$": r"\g<0> --posts 500",
    r"--gigabytes \S+ --runs \S+": "--gigabytes 0.001 --runs 1",
    r"(benchmarks\.collection \S+) \d+": r"\1 2000",
    r"benchmarks\.interfaces": r"\g<0> 'csv/1/*/tags'",
    r"benchmarks\.web_load": r"\g<0> --kind 'top word'",
    # Two ranks, on loopback
    r"^mpiexec -n \d+": f"{MPIEXEC} -n 2",
    r"--ranks 1,2,8": f"--ranks 1,2 --launcher {shlex.quote(MPIEXEC)}",
    # So that a busy machine fails no page, and a bad status fails the test
    r"^postcrunch serve": r"\g<0> --time-limit-seconds 300",
    r"^curl ": "curl --fail --noproxy '*' ",
}
# These stand in for Slurm. A job runs at once, on real ranks, but on no more than two.
SLURM = {
    "srun": f'while [[ $1 = --* ]]; do shift; done; exec {MPIEXEC} -n "${{RANKS:-2}}" "$@"',
    "sbatch": """script=$(cat)
        grep -qx '#SBATCH --ntasks-per-node=1' <<< "$script" && export RANKS=1
        bash -c "$script" > slurm.out && echo Submitted batch job""",
}


class Example(NamedTuple):
    line: str
    shown: str  # the block of text that follows it, if any


def fenced(text, language):
    return [code for name, code in BLOCK.findall(text) if name == language]


def commands(text):
    """Every line of the shell's blocks. Output is that of a block's last line."""
    blocks = re.findall(r"(?ms)^```(?:sh|cron)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text)
    for block, shown in blocks:
        *first, last = block.replace("\\\n", " ").splitlines()
        yield from (*(Example(x, "") for x in first), Example(last, shown))


def examples(text):
    return [x for x in commands(text) if not re.search("|".join(CANNOT_RUN), x.line)]


def is_shown(shown, printed):
    """A page shows the start of what is printed, and a line `…` stands for any lines."""
    lines = (r"(?:.*\n)*?" if x == "…\n" else re.escape(x) for x in shown.splitlines(True))
    return re.match("".join(lines), without_compiling(printed))


def substituted(line):
    for pattern, substitute in SUBSTITUTES.items():
        line = re.sub(pattern, substitute, line)
    return line


class Terminal(contextlib.ExitStack):
    """A reader's, in the working folder. What a line starts goes on until the terminal closes."""

    site = None

    def __enter__(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        for name, script in SLURM.items():
            (folder / name).write_text(f"#!/bin/bash\n{script}\n")
            (folder / name).chmod(0o755)
        path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.variables = {"PATH": path, "PYTHONPATH": str(ROOT)}
        return self

    def run(self, line):
        """Its output and its messages, or for a server its first page."""
        words = shlex.split(line := self._as_run(line))
        if words[:2] == ["postcrunch", "serve"]:
            self.site = self.enter_context(serving(*words[2:]))
            page = httpx.get(self.site, trust_env=False, timeout=None).raise_for_status().text
            assert 'class="card ' in page and not re.search('class="card [^"]*failed', page), line
            return page, ""
        if words[0] == "postcrunch" and not re.search(r" ([|<>] |2>|--submit)", line):
            return _in_this_process(*words[1:])  # since starting one is slow
        how = {"env": os.environ | self.variables, "stdin": subprocess.DEVNULL, "text": True}
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, **how)
        assert not done.returncode, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout, done.stderr

    def _as_run(self, line):
        if "localhost:8000" in line:
            assert self.site, f"the page has started no server for {line}"
            line = line.replace("localhost:8000", self.site)
        if "tcp://scheduler:8786" in line:
            line = line.replace("tcp://scheduler:8786", self._dask_cluster())
        assert not re.search(r"://(?!127\.0\.0\.1:)", line), f"{line} would leave this machine"
        return line

    def _dask_cluster(self):
        from distributed import LocalCluster

        how = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        return self.enter_context(LocalCluster(n_workers=1, **how)).scheduler_address


def _in_this_process(name, *arguments):
    root = click.Context(postcrunch, info_name="postcrunch")
    command = postcrunch.get_command(root, name)
    out, errors = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
        assert not command.main(arguments, name, standalone_mode=False, parent=root)
    return out.buffer.getvalue().decode(), errors.getvalue()
