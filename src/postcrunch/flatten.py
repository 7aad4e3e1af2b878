"""`flatten`: flat records stream out as their sources are read, with no second look at any."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from postcrunch import model, output
from postcrunch.engine.executors import Outcome, checked, in_order
from postcrunch.engine.filters import filter_needs
from postcrunch.engine.harvest import Harvest
from postcrunch.engine.identify import EMPTY
from postcrunch.engine.reading import Reading
from postcrunch.engine.recipe import Recipe
from postcrunch.engine.run import Run
from postcrunch.engine.tasks import Span, Task, plan
from postcrunch.errors import InputError
from postcrunch.native.arrays import string_buffers, to_arrow, to_numpy
from postcrunch.output.flat import NEEDS, RECORDS, flat_records
from postcrunch.sources.entries import entries_of, expand
from postcrunch.store import is_store

Lines = dict[str, bytes]  # by record type, or all under ""


def _lines(harvest: Harvest, apart: bool) -> Lines:
    """In input order, and within one input record in the order of the types."""
    found: dict[str, list[tuple[pa.Array, np.ndarray]]] = {}
    for table, platform, rows in harvest.batches:
        if table == "posts" and platform != "twitter":
            harvest.ledger.posts -= len(rows)
            harvest.ledger.filtered += len(rows)
        if table in RECORDS and platform == "twitter":
            for record, lines in flat_records(table, rows):
                rank = [x for records in RECORDS.values() for x in records].index(record)
                keys = (to_numpy(rows[model.ORDER]) - _base(harvest)) * 8 + rank
                found.setdefault(record if apart else "", []).append((lines, keys))
    joined = {}
    for record, parts in found.items():
        order = np.argsort(np.concatenate([keys for _, keys in parts]), kind="stable")
        offsets, data = string_buffers(
            pa.concat_arrays([x for x, _ in parts]).take(to_arrow(order))
        )
        joined[record] = data[: offsets[-1]].tobytes()
    return joined


def _base(harvest: Harvest) -> int:
    return int(to_numpy(harvest.batches[0].rows[model.ORDER])[0])


def flatten(
    run: Run, sources: Sequence[str], folder: Path | None, check: Callable[[Path], None]
) -> None:
    paths = [path for source in sources for path in expand(source)]
    if any(map(is_store, paths)) or any(filter_needs(run.options).values()):
        raise InputError("flatten streams raw files whole: it takes no store and no filter")
    if run.options.scheduler:
        raise InputError("flatten runs on threads or MPI, not on Dask")
    recipe = Recipe.of(NEEDS, run.options.hints, "entities")
    entries = [entry for path in paths for entry in entries_of(path, is_store)]
    tasks = plan(entries, recipe, run.chunk_size(entries, run.budget.window))
    with contextlib.ExitStack() as stack:
        files: dict[str, BinaryIO] = {}

        def emit(lines: Lines) -> None:
            for record, data in lines.items():
                if folder and data and record not in files:
                    check(path := folder / f"{record}.tsv")
                    files[record] = stack.enter_context(output.destination(path))
                if data:
                    (files[record] if folder else sys.stdout.buffer).write(data)

        outcomes = []
        for outcome, pending in _in_turn(run, run.team.from_first(tasks), recipe, bool(folder)):
            for lines in pending:
                emit(lines)
            outcomes.append(outcome)
        # A filter gives nothing for nothing: a Hadoop mapper's split may be empty.
        for ledger in (outcome.ledger for outcome in outcomes):
            ledger.skipped = [x for x in ledger.skipped if not x.endswith(EMPTY.seen)]
        run.account(outcomes)


def _in_turn(
    run: Run, tasks: list[Task], recipe: Recipe, apart: bool
) -> Iterator[tuple[Outcome, Iterator[Lines]]]:
    """On the first rank, each task's lines. A stream's are made only as they are taken."""

    def read(outcome: Outcome) -> Iterator[Lines]:
        reading = Reading(outcome.task, recipe, run.budget.window, run.advance)
        workers = 1 if isinstance(outcome.task, Span) else run.budget.workers
        for harvest, lines in in_order(lambda x: (x, _lines(x, apart)), reading, workers):
            outcome.ledger.add(harvest.ledger)
            yield lines
        outcome.first, outcome.end = reading.first, reading.end

    def begin(task: Task) -> Outcome:
        outcome = Outcome(task)
        if isinstance(task, Span):
            outcome.kept = list(read(outcome))
        return outcome

    # Ranks take spans in turn and send their lines to the first, which alone reads the streams.
    team, end = run.team, None
    run.expect(tasks[team.rank :: team.size])
    begun = in_order(begin, tasks[team.rank :: team.size], run.budget.workers)
    for _ in range(0, len(tasks), team.size):
        sent = [next(begun, None), *[None] * (team.size - 1)]
        for outcome in filter(None, team.exchange(sent)):
            outcome = checked(outcome, end, begin)
            ready, outcome.kept, end = outcome.kept, [], outcome.end
            yield outcome, iter(ready) if isinstance(outcome.task, Span) else read(outcome)
