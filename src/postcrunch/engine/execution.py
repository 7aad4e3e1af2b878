"""Carrying out a plan: its workers, temporary folder and database, and the reading of its tasks."""

import contextlib
import functools
import math
import socket
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from postcrunch import system
from postcrunch.engine import executors, resources
from postcrunch.engine.batches import Batch
from postcrunch.engine.communicator import communicator
from postcrunch.engine.database import temporary_folder
from postcrunch.engine.executors import Outcome
from postcrunch.engine.partitions import Partition
from postcrunch.engine.plan import Plan
from postcrunch.engine.profile import Profile
from postcrunch.engine.progress import Progress, watched
from postcrunch.engine.projection import Projection
from postcrunch.engine.tables import Tables
from postcrunch.engine.tasks import Task, chunk_size_for, has_pipe, share
from postcrunch.errors import InputError, PostcrunchError
from postcrunch.model import sql
from postcrunch.model.ledger import Ledger
from postcrunch.options.shared import size_in_bytes
from postcrunch.sources.entries import Entry
from postcrunch.sources.threads import in_order


class Execution:
    def __init__(self, plan: Plan, folder: Path) -> None:
        self.plan, self.options, self.folder, self.comm = plan, plan.options, folder, communicator()
        places = self.comm.allgather((socket.gethostname(), system.cores()))
        self.comm.temporary = self.comm.allgather(folder)
        neighbours = [cores for host, cores in places if host == socket.gethostname()]
        self.residence = plan.serving.residence if plan.serving else None
        lent = self.residence and self.residence.budget
        self.budget = lent or resources.budget(self.options, neighbours)
        self.profile, self.progress = Profile(), Progress(self.options.progress)
        self.db = Tables(self.comm, self.budget, folder, self.options, self.profile)
        self.cleanup = contextlib.ExitStack()
        self._cost = 0  # of the tasks that are expected

    def start_afresh(self) -> None:
        """A run that goes on for weeks must not keep each round's tables."""
        self.db.close()
        self.db = Tables(self.comm, self.budget, self.folder, self.options, self.profile)
        if not self.options.profile:
            self.profile.tasks.clear()

    def interrupt(self) -> None:
        self.progress.stop()
        self.db.interrupt()

    def chunk_size(self, entries: list[Entry], largest: int) -> int:
        if self.options.chunk_size:
            return size_in_bytes(self.options.chunk_size)
        return chunk_size_for(entries, self.budget.workers * self.comm.size, largest)

    def expect(self, tasks: list[Task]) -> list[Task]:
        """Take these as this rank's tasks."""
        piped = has_pipe(tasks)
        if piped and (self.comm.size > 1 or self.options.scheduler):
            raise InputError("a pipe can be read by one process only: give ranks and workers files")
        size = self.progress.bytes_done + sum(task.bytes for task in tasks)
        self.progress.bytes_in_all = None if piped else size
        self._cost = sum(task.cost for task in tasks)
        return tasks

    def threads_for(self, task: Task) -> int:
        """To decompress with: as large a share of the workers as the task is of the work."""
        return math.ceil(self.budget.workers * task.cost / max(self._cost, task.cost, 1)) or 1

    def perform(self, task: Task, projection: Projection) -> Outcome:
        """Read one task here, and keep its rows for the queries."""
        return executors.perform(
            task,
            projection,
            self.budget.window,
            self._keep,
            self.progress.advance,
            threads=self.threads_for(task),
        )

    def _keep(self, batch: Batch) -> Partition:
        return self.db.keep(batch, self.progress.bytes_done)

    def read(
        self,
        tasks: list[Task],
        projection: Projection,
        perform: Callable[[Task], Outcome] | None = None,
        land: Callable[[Outcome], Outcome] | None = None,
        earlier: Callable[[Task], Outcome | None] = lambda _: None,
    ) -> list[Outcome]:
        """This rank's share of the tasks, but for those that have an `earlier` outcome.

        `land` takes over the batches that Dask sends back.
        """
        advance, window = self.progress.advance, self.budget.window
        perform = perform or functools.partial(self.perform, projection=projection)

        def keep_sent(outcome: Outcome) -> Outcome:
            advance(outcome.task.bytes)
            if land:
                return land(outcome)
            outcome.kept = list(map(self._keep, outcome.kept))
            return outcome

        mine = tasks[share([task.cost for task in tasks], self.comm.rank, self.comm.size)]
        done = list(filter(None, map(earlier, self.expect(mine))))
        numbers = {outcome.task.number for outcome in done}
        mine = [task for task in mine if task.number not in numbers]
        advance(sum(outcome.task.bytes for outcome in done))
        with self.profile.phase("read"):
            if scheduler := self.options.scheduler:
                outcomes = executors.on_dask(scheduler, mine, projection, window, keep_sent)
            else:
                workers, opened = self.budget.workers, self.db.open if mine else lambda: None
                outcomes = list(in_order(perform, mine, workers, ahead=len(mine), meanwhile=opened))
        pa.default_memory_pool().release_unused()  # the tapes, before the queries take their share
        outcomes = sorted([*outcomes, *done], key=lambda x: x.task.number)
        with self.profile.phase("settle"):
            executors.settle(outcomes, perform, self.comm)
        return outcomes

    def ledger_of(self, outcomes: list[Outcome]) -> Ledger:
        """The ledger of all ranks' outcomes."""
        ledger = Ledger.total(self.comm.allgather(Ledger.total(x.ledger for x in outcomes)))
        ledger.other = ledger.read - ledger.posts - ledger.filtered - ledger.rejected
        return ledger

    def accepted(self, outcomes: list[Outcome], *stored: Ledger) -> Ledger:
        """The run's ledger, unless it has nothing usable, or is strict and not clean."""
        self.profile.add(outcomes)
        fresh = self.ledger_of(outcomes)
        ledger = Ledger.total([*stored, fresh])
        missing = [x for _, x in self.options.hints.column if not ledger.columns_found[x]]
        if missing and fresh.read > fresh.rejected:
            raise InputError(f'--column: no record has a value under "{missing[0]}"')
        if not ledger.recognised and (ledger.skipped or ledger.rejected or ledger.losses):
            reasons = ledger.faults() or [f"{name} {seen}" for name, seen in ledger.skipped]
            raise InputError(f"nothing could be read: {reasons[0]}")
        if not ledger.recognised and ledger.read:  # too long to tell by its head
            raise InputError("nothing could be read: the input is JSON in no known format")
        if self.options.strict and (faults := ledger.faults()):
            raise PostcrunchError("\n".join(["the input is damaged, and --strict is set", *faults]))
        return ledger


@contextlib.contextmanager
def _workplace(plan: Plan) -> Iterator[tuple[Path, Any]]:
    if plan.serving:
        with plan.serving.residence.workplace(plan.options.temp_dir) as lent:
            yield lent
    else:
        with temporary_folder(plan.options.temp_dir) as folder:
            yield Path(folder), None


@contextlib.contextmanager
def executing(plan: Plan) -> Iterator[Execution]:
    """An execution whose temporary files, threads and locks end with the block."""
    began, options = time.time(), plan.options
    with _workplace(plan) as (folder, database):
        run = Execution(plan, folder)
        run.db.lent = database
        run.db.is_preparing = bool(plan.serving and plan.serving.is_preparing)
        is_wanted = plan.serving.is_wanted if plan.serving else None
        limit = watched(options.time_limit_seconds, is_wanted, run.interrupt)
        with run.cleanup, sql.explained(), limit:
            try:
                yield run
            finally:
                run.progress.stop()
                run.db.close()
        if options.profile:
            run.profile.write(options.profile, run.comm, began, run.db.bytes_sent)
