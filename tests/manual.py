"""Reading the manual's examples, and running them as a reader would."""

import contextlib
import io
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import click
from helpers import COMMAND
from ranks import launch

from postcrunch.cli import postcrunch

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These wait for a browser, need a cluster or a bucket, or are slow. Their own tests run them.
ONLY_PARSED = re.compile(r"^srun |postcrunch (serve|scaling|demo)|--submit|://")


class Example(NamedTuple):
    line: str
    shown: str  # the block of text that follows it, if any


def fenced(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def examples(text):
    """The lines that run postcrunch. Output is that of a block's last line."""
    found = []
    for block, shown in re.findall(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text):
        *first, last = block.replace("\\\n", " ").splitlines()
        found += [*(Example(x, "") for x in first), Example(last, shown)]
    return [x for x in found if "postcrunch" in shlex.split(x.line, comments=True)]


def arguments_of(line):
    words = shlex.split(line.replace("100MB", "1MB"), comments=True)
    return words[words.index("postcrunch") + 1 :]


def run(line):
    """Its output and its messages. Most lines run in this process, since starting one is slow."""
    words, (name, *arguments) = shlex.split(line, comments=True), arguments_of(line)
    root = click.Context(postcrunch, info_name="postcrunch")
    command = postcrunch.get_command(root, name)
    if ONLY_PARSED.search(line):
        command.make_context(name, arguments, root)
        return None
    if words[0] == "mpiexec":
        done = launch(2, *COMMAND, name, *arguments)
    elif {"|", "<", ">"} & {*words}:
        path = f"{Path(COMMAND[0]).parent}{os.pathsep}{os.environ['PATH']}"
        how = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
        done = subprocess.run(line, shell=True, **how)
    else:
        out, errors = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            assert not command.main(arguments, name, standalone_mode=False, parent=root)
        return out.buffer.getvalue().decode(), errors.getvalue()
    assert not done.returncode, done.stderr
    return done.stdout, done.stderr


def is_shown(shown, printed):
    """A page shows the start of what is printed, and a line `…` stands for any lines."""
    lines = (r"(?:.*\n)*?" if x == "…\n" else re.escape(x) for x in shown.splitlines(True))
    return re.match("".join(lines), re.sub("compiling kernels.*\n", "", printed))
