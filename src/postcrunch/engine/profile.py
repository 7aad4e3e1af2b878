"""What each worker read and how long each phase took, for `--profile`."""

import contextlib
import json
import socket
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from postcrunch import system
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.executors import Outcome
from postcrunch.engine.tasks import Span


class Profile:
    def __init__(self) -> None:
        self.phases: dict[str, float] = defaultdict(float)
        self.tasks: list[dict[str, Any]] = []

    @contextlib.contextmanager
    def phase(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.phases[name] += time.perf_counter() - began

    def add(self, outcomes: list[Outcome]) -> None:
        self.tasks += map(describe, outcomes)

    def report(self, comm: Communicator, began: float, bytes_sent: int) -> dict[str, Any]:
        mine = {
            "rank": comm.rank,
            "host": socket.gethostname(),
            "phases": dict(self.phases),
            "bytes_sent": bytes_sent,
            "peak_memory_bytes": system.peak_memory(),
            "tasks": [task | {"began": max(task["began"] - began, 0)} for task in self.tasks],
        }
        return {"seconds": time.time() - began, "ranks": comm.allgather(mine)}

    def write(self, path: str, comm: Communicator, began: float, bytes_sent: int) -> None:
        report = self.report(comm, began, bytes_sent)
        if comm.rank == 0:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(json.dumps(report, indent=1).encode() + b"\n")


def describe(outcome: Outcome) -> dict[str, Any]:
    task = outcome.task
    if isinstance(task, Span):
        where = {"source": task.path, "files": 1, "start": task.start, "stop": task.stop}
        where |= {"first_record": outcome.first, "end": outcome.end}
    else:
        where = {"source": task.entries[0].name, "files": len(task.entries), "start": 0}
        where |= {"stop": task.bytes, "first_record": 0, "end": task.bytes}
    return where | {
        "worker": outcome.worker,
        "read_again": outcome.guessed is not None,
        "records": outcome.ledger.read,
        "posts": outcome.ledger.posts,
        "began": outcome.began,
        "seconds": outcome.seconds,
    }
