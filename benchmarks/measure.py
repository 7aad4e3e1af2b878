"""One process from start to end: its wall time and peak resident memory, under a cap."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parent.parent
SAMPLE_SECONDS = 0.2
Command = Sequence[str | Path]


class Limits(NamedTuple):
    memory_bytes: float
    seconds: float


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


class Failure(Exception):
    """A process gave no answer."""


class Watch(threading.Thread):
    """Adds up the memory of a process and its children, and ends them at a limit."""

    def __init__(self, pid: int, limits: Limits) -> None:
        super().__init__(daemon=True)
        self.root, self.limits = psutil.Process(pid), limits
        self.done = threading.Event()
        self.peak_bytes, self.passed = 0, ""

    def family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            return [self.root, *self.root.children(recursive=True)]
        return []

    def end_family(self) -> None:
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def run(self) -> None:
        deadline = time.monotonic() + self.limits.seconds
        while not self.done.wait(SAMPLE_SECONDS) and not self.passed:
            with contextlib.suppress(psutil.NoSuchProcess):
                uses = [process.memory_info() for process in self.family()]
                self.peak_bytes = max(self.peak_bytes, sum(use.rss for use in uses))
                # A mapped file's pages can be dropped, so they put the machine at no risk.
                if sum(use.rss - use.shared for use in uses) > self.limits.memory_bytes:
                    self.passed = f"passed {self.limits.memory_bytes / 1e9:.3g} GB"
            if time.monotonic() > deadline:
                self.passed = f"passed {self.limits.seconds:g} s"
            if self.passed:
                self.end_family()


def environment() -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(ROOT)}


def peer_command(name: str, *job: str | Path) -> Command:
    return [sys.executable, "-m", f"benchmarks.peers.with_{name}", *job]


def run_into(out: Path, command: Command) -> None:
    """Untimed."""
    with out.open("wb") as file:
        subprocess.run(command, stdout=file, env=environment(), check=True)


def compile_kernels() -> None:
    subprocess.run([sys.executable, "-m", "postcrunch.native.precompile"], check=True)


def measure(command: Command, folder: Path, limits: Limits) -> Cost:
    """Run in `folder`, and leave the output there as `stdout` and `stderr`."""
    with (folder / "stdout").open("wb") as out, (folder / "stderr").open("wb") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=errors,
            cwd=folder,
            env=environment(),
        )
    watch = Watch(process.pid, limits)
    watch.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    finally:
        watch.done.set()
        watch.end_family()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        said = (folder / "stderr").read_text(errors="replace").strip().splitlines()
        causes = [line for line in said if "rror" in line] or said or [""]
        raise Failure(watch.passed or f"exit {process.returncode}: {causes[-1][:200]}")
    return Cost(seconds, max(watch.peak_bytes, usage.ru_maxrss * 1024))
