"""`flatten`: flat records stream out as their sources are read, with no second look at any."""

import contextlib
from collections.abc import Iterator, Sequence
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
from postcrunch.native.arrays import Int64s, bytes_of, to_arrow, to_numpy, whole
from postcrunch.output.files import destination
from postcrunch.output.flat import NEEDS, RECORDS, flat_records
from postcrunch.sources.entries import Entry
from postcrunch.sources.threads import in_order

TYPES = [record for records in RECORDS.values() for record in records]
Lines = dict[str, pa.Buffer]  # by record type, or all under ""


def _lines(extraction: Extraction, apart: bool) -> Lines:
    """In input order, and within one input record in the order of the types."""
    found: dict[str, list[tuple[pa.Array, Int64s]]] = {}
    for table, platform, rows in extraction.batches:
        if table == "posts" and platform != "twitter":
            extraction.ledger.posts -= len(rows)
            extraction.ledger.filtered += len(rows)
        if table in RECORDS and platform == "twitter":
            for record, lines, positions in flat_records(table, rows):
                keys = (positions - _base(extraction)) * len(TYPES) + TYPES.index(record)
                found.setdefault(record if apart else "", []).append((lines, keys))
    return {record: _in_order_of_keys(*zip(*parts, strict=True)) for record, parts in found.items()}


def _in_order_of_keys(parts: Sequence[pa.Array], keys: Sequence[Int64s]) -> pa.Buffer:
    lines, every = whole(pa.chunked_array(parts)), np.concatenate(keys)
    if (np.diff(every) < 0).any():
        lines = lines.take(to_arrow(np.argsort(every, kind="stable")))
    return pa.py_buffer(bytes_of(lines))


def _base(extraction: Extraction) -> int:
    return int(to_numpy(extraction.batches[0].rows[model.ORDER])[0])


def files_in(folder: Path | None) -> list[str]:
    """The files that `flatten` may write in this folder."""
    return [str(folder / f"{x}.tsv") for x in TYPES if folder]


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
                if record not in files:
                    out = folder and folder / f"{record}.tsv"
                    files[record] = stack.enter_context(destination(out))
                files[record].write(data)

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
