"""`flatten`: flat records stream out as their sources are read, with no second look at any."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome, checked
from postcrunch.engine.extraction import Extraction
from postcrunch.engine.identify import EMPTY
from postcrunch.engine.listing import list_sources
from postcrunch.engine.projection import Projection
from postcrunch.engine.reading import Reading
from postcrunch.engine.tasks import Span, Task, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.model.ledger import Ledger
from postcrunch.native.arrays import string_buffers, to_arrow, to_numpy
from postcrunch.output.files import destination
from postcrunch.output.flat import NEEDS, RECORDS, flat_records
from postcrunch.sources.entries import Entry
from postcrunch.sources.threads import in_order

Lines = dict[str, bytes]  # by record type, or all under ""


def _lines(extraction: Extraction, apart: bool) -> Lines:
    """In input order, and within one input record in the order of the types."""
    found: dict[str, list[tuple[pa.Array, np.ndarray]]] = {}
    for table, platform, rows in extraction.batches:
        if table == "posts" and platform != "twitter":
            extraction.ledger.posts -= len(rows)
            extraction.ledger.filtered += len(rows)
        if table in RECORDS and platform == "twitter":
            for record, lines in flat_records(table, rows):
                rank = [x for records in RECORDS.values() for x in records].index(record)
                keys = (to_numpy(rows[model.ORDER]) - _base(extraction)) * 8 + rank
                found.setdefault(record if apart else "", []).append((lines, keys))
    joined = {}
    for record, parts in found.items():
        order = np.argsort(np.concatenate([keys for _, keys in parts]), kind="stable")
        offsets, data = string_buffers(
            pa.concat_arrays([x for x, _ in parts]).take(to_arrow(order))
        )
        joined[record] = data[: offsets[-1]].tobytes()
    return joined


def _base(extraction: Extraction) -> int:
    return int(to_numpy(extraction.batches[0].rows[model.ORDER])[0])


def files_in(folder: Path | None) -> list[str]:
    """The files that `flatten` may write in this folder."""
    return [str(folder / f"{x}.tsv") for records in RECORDS.values() for x in records if folder]


def flatten(run: Execution, folder: Path | None) -> Ledger:
    sources = run.db.once(lambda: list_sources(run))
    entries = [x for x in sources if isinstance(x, Entry)]
    if len(entries) < len(sources) or run.options.is_filtered or not run.options.include_private:
        raise InputError("flatten streams raw files whole: it takes no store and no filter")
    if run.options.scheduler:
        raise InputError("flatten runs on threads or MPI, not on Dask")
    projection = Projection.of(NEEDS, run.options.hints, "entities")
    tasks = run.db.once(
        lambda: split_into_tasks(entries, projection, run.chunk_size(entries, run.budget.window))
    )
    with contextlib.ExitStack() as stack:
        files: dict[str, BinaryIO] = {}

        def emit(lines: Lines) -> None:
            for record, data in lines.items():
                if folder and data and record not in files:
                    files[record] = stack.enter_context(destination(folder / f"{record}.tsv"))
                if data:
                    (files[record] if folder else sys.stdout.buffer).write(data)

        outcomes = []
        for outcome, pending in _in_turn(run, tasks, projection, bool(folder)):
            for lines in pending:
                emit(lines)
            outcomes.append(outcome)
        # A filter gives nothing for nothing: a Hadoop mapper's split may be empty.
        for ledger in (outcome.ledger for outcome in outcomes):
            ledger.skipped = [(name, seen) for name, seen in ledger.skipped if seen != EMPTY.seen]
        return run.accepted(outcomes)


def _in_turn(
    run: Execution, tasks: list[Task], projection: Projection, apart: bool
) -> Iterator[tuple[Outcome, Iterator[Lines]]]:
    """On the first rank, each task's lines. A stream's are made only as they are taken."""

    def read(outcome: Outcome) -> Iterator[Lines]:
        reading = Reading(
            outcome.task,
            projection,
            run.budget.window,
            run.progress.advance,
            run.threads_for(outcome.task),
        )
        workers = 1 if isinstance(outcome.task, Span) else run.budget.workers
        for extraction, lines in in_order(lambda x: (x, _lines(x, apart)), reading, workers):
            outcome.ledger.add(extraction.ledger)
            yield lines
        outcome.first, outcome.end = reading.first, reading.end

    def begin(task: Task) -> Outcome:
        outcome = Outcome(task)
        if isinstance(task, Span):
            outcome.kept = list(read(outcome))
        return outcome

    # Ranks take spans in turn and send their lines to the first, which alone reads the streams.
    comm, end = run.comm, None
    run.expect(tasks[comm.rank :: comm.size])
    begun = in_order(begin, tasks[comm.rank :: comm.size], run.budget.workers)
    for _ in range(0, len(tasks), comm.size):
        sent = [next(begun, None), *[None] * (comm.size - 1)]
        for outcome in filter(None, comm.alltoall(sent)):
            outcome = checked(outcome, end, begin)
            ready, outcome.kept, end = outcome.kept, [], outcome.end
            yield outcome, iter(ready) if isinstance(outcome.task, Span) else read(outcome)
