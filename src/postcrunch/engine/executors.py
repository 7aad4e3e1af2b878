"""Running tasks, on threads or on Dask, and settling the seams between byte ranges."""

import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from postcrunch.engine.batches import Batch, merged
from postcrunch.engine.communicator import Communicator
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Span, Task
from postcrunch.errors import InputError
from postcrunch.model.ledger import Ledger


@dataclass
class Outcome:
    task: Task
    kept: list[Any] = field(default_factory=list)  # what `keep` made of each batch
    ledger: Ledger = field(default_factory=Ledger)
    first: int = -1
    end: int = -1
    worker: str = ""
    began: float = 0.0
    seconds: dict[str, float] = field(default_factory=dict)
    guessed: int | None = None  # the start of a first try that proved wrong


def perform(
    task: Task,
    projection: Projection,
    window: int,
    keep: Callable[[Batch], Any] = lambda batch: batch,
    advance: Callable[[int], None] = lambda _: None,
    gather_bytes: int = 0,
    threads: int = 1,
) -> Outcome:
    """Read a task, and hand its rows to `keep` in batches of about `gather_bytes`."""
    worker = f"{socket.gethostname()}/{threading.current_thread().name}"
    outcome = Outcome(task, worker=worker, began=time.time())
    reading = Reading(task, projection, window, advance, threads)
    pending: list[Batch] = []
    size, keeping = 0, 0.0

    def flush() -> float:
        began = time.time()
        outcome.kept += map(keep, merged(pending))
        pending.clear()
        return time.time() - began

    for extraction in reading:
        outcome.ledger.add(extraction.ledger)
        pending += extraction.batches
        size += sum(batch.rows.get_total_buffer_size() for batch in extraction.batches)
        if size >= (gather_bytes or window // 4):
            size, keeping = 0, keeping + flush()
    keeping += flush()
    scanning = time.time() - outcome.began - reading.mapping_seconds - keeping
    outcome.seconds = {"scan": scanning, "map": reading.mapping_seconds, "keep": keeping}
    outcome.first, outcome.end = reading.first, reading.end
    return outcome


def on_dask(
    scheduler: Any,
    tasks: list[Task],
    projection: Projection,
    window: int,
    land: Callable[[Outcome], Any],
) -> list[Outcome]:
    """Workers read, and this process keeps their rows. Dask runs a lost worker's tasks again."""
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install postcrunch[dask]") from error
    try:
        client = Client(scheduler, timeout=15) if isinstance(scheduler, str) else scheduler
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    waiting, outcomes, running = iter(tasks), [], as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for _, task in zip(range(count), waiting, strict=False):
            running.add(client.submit(_Sealed(task, projection, window), pure=False))

    try:
        submit(4 * max(sum(client.nthreads().values()), 1))
        for future in running:
            outcomes.append(land(future.result()))
            submit(1)
    finally:
        if client is not scheduler:
            client.close()
    return outcomes


@dataclass
class _Sealed:
    """A call that Dask does not look inside: it would rebuild the tuples in its arguments."""

    task: Task
    projection: Projection
    window: int

    def __call__(self) -> Outcome:
        return perform(self.task, self.projection, self.window)


def checked(outcome: Outcome, previous_end: int | None, redo: Callable[[Task], Outcome]) -> Outcome:
    """A span stands if it began where the one before it ended. Otherwise it is read again."""
    task = outcome.task
    if not isinstance(task, Span) or previous_end is None or previous_end == outcome.first:
        return outcome
    if task.exact:
        return outcome
    again = redo(task._replace(start=previous_end, exact=True))
    again.task, again.guessed = task, outcome.first
    return again


def settle(outcomes: list[Outcome], redo: Callable[[Task], Outcome], comm: Communicator) -> None:
    """Check every seam, the ones between ranks too, until all of them hold."""
    handed, ends = None, list[tuple[bool, int | None]]()
    while True:
        end = handed
        for index, outcome in enumerate(outcomes):
            outcomes[index] = checked(outcome, end, redo)
            end = outcomes[index].end
            if outcomes[index].first < 0 and isinstance(outcome.task, Span):
                end = None  # lost, until the rank before says where to start
        before, ends = ends, comm.allgather((bool(outcomes), end))
        if ends == before or comm.size == 1:
            return
        handed = next((end for busy, end in reversed(ends[: comm.rank]) if busy), None)
