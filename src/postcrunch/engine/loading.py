"""From a plan's sources to the views that its analyses query."""

import itertools
import os
import threading
from pathlib import Path

import pyarrow as pa

from postcrunch.engine import forgotten, selection, stored
from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome, in_order
from postcrunch.engine.overwriting import check_outputs
from postcrunch.engine.plan import Plan
from postcrunch.engine.projection import Needs, Projection, combined
from postcrunch.engine.tables import Tables
from postcrunch.engine.tasks import Span, Task, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.model.identity import FINGERPRINT
from postcrunch.options.filters import Period
from postcrunch.sources.entries import STDIN, Entry, entries_of, expand
from postcrunch.store import Store, is_store


def list_sources(run: Execution, target: str | None = None) -> list[Entry | str]:
    """The files and stores to read, in order, once no output is known to replace any of them.

    `target` is a store that is being written, which a pattern may match.
    """
    paths = []
    for number, source in enumerate(run.plan.sources, 1):
        paths += expand(source) if isinstance(source, str) else [_spooled(run, source, number)]
    if target and is_store(target):
        inside = os.path.realpath(target)
        paths = [path for path in paths if not Path(os.path.realpath(path)).is_relative_to(inside)]
    if run.options.scheduler:  # its workers have working folders of their own
        paths = [path if path == STDIN else str(Path(path).absolute()) for path in paths]
    found: list[Entry | str] = []
    for path in paths:
        found += [path] if is_store(path) else entries_of(path, is_store)
    entries = [x for x in found if isinstance(x, Entry)]
    answers = run.plan.writes if run.plan.has_record else ()
    check_outputs(run.plan.outputs, run.plan.inputs, entries, run.options.hints, target, answers)
    return found


def _spooled(run: Execution, table: pa.Table, number: int) -> str:
    import pyarrow.parquet

    if run.comm.size > 1 or run.options.scheduler:
        raise InputError("a table in memory can be read by one process only: write it to Parquet")
    path = str(run.folder / f"table-{number}.parquet")
    pyarrow.parquet.write_table(table, path, compression="none")
    return path


def load(run: Execution, needs: Needs) -> Tables:
    db, options = run.db, run.options
    needs = combined(needs, selection.needs(options, needs))
    with run.profile.phase("plan"):
        lean = _projection(run.plan, needs, with_originals=False)
        steps = db.once(lambda: _steps(run, lean))
        tasks = [task for step in steps if isinstance(step, list) for task in step]
        stores = [step for step in steps if isinstance(step, stored.Source)]
        db.store = stores[0].store if len(steps) == len(stores) == 1 else None
        notices = any(source.store.manifest.of("deletions") for source in stores)
        # What one store has forgotten must not come back from a source beside it.
        digests = forgotten.joined(*(x.store.manifest.forgotten for x in stores if not db.store))
        if forgets := any(digests.values()):
            needs = combined(needs, forgotten.NEEDS)
        projection = _projection(run.plan, needs, notices or bool(tasks), bool(db.store))
        period = _period_to_read(run.plan, needs, db)
        partitions = []
        for source in stores:
            parts = [x for x in source.store.manifest.parts if stored.within(x, *period)]
            partitions += stored.partitions(db, source, parts, projection)
    outcomes = _read(run, tasks, projection, projection if notices or forgets else lean)
    partitions += [partition for outcome in outcomes for partition in outcome.kept]
    ledger = run.accepted(outcomes, *(store.ledger for store in stores))
    with run.profile.phase("deduplicate"):
        db.define(partitions, projection)
        if forgets:
            gone = forgotten.hide(db, digests)
            ledger.posts, ledger.filtered = ledger.posts - gone, ledger.filtered + gone
        has_notices = db.anywhere(any(partition.name == "deletions" for partition in partitions))
        db.ledger = selection.select(db, ledger, needs, has_notices, period)
    return db


def _projection(
    plan: Plan, needs: Needs, with_originals: bool, is_store: bool = False
) -> Projection:
    """A store holds each post once. What a post reposts matters only if some post is deleted."""
    columns = [] if is_store else [FINGERPRINT]
    columns += ["repost_of_id"] * (with_originals and not plan.options.keep_deleted)
    needs = combined(needs, {"posts": frozenset(columns)})
    return Projection.of(needs, plan.options.hints, plan.options.tag_rule)


def _read(run: Execution, tasks: list[Task], full: Projection, lean: Projection) -> list[Outcome]:
    """Ranges of plain files are read `lean` until a delete notice turns up, and then read again."""
    if full == lean or run.options.scheduler:
        return run.read(tasks, full)
    noticed, were_lean = threading.Event(), set()

    def perform(task: Task) -> Outcome:
        if is_lean := isinstance(task, Span) and not noticed.is_set():
            were_lean.add(task.number)
        outcome = run.perform(task, lean if is_lean else full)
        if any(partition.name == "deletions" for partition in outcome.kept):
            noticed.set()
        return outcome

    def complete(outcome: Outcome) -> None:
        if isinstance(task := outcome.task, Span) and task.number in were_lean:
            outcome.kept = run.perform(task._replace(start=outcome.first, exact=True), full).kept

    outcomes = run.read(tasks, full, perform)
    if run.db.anywhere(noticed.is_set()):
        with run.profile.phase("read"):
            list(in_order(complete, outcomes, run.budget.workers))
    return outcomes


def _period_to_read(plan: Plan, needs: Needs, db: Tables) -> Period:
    """A stored post outside the period may still be a first copy, or a private original."""
    matters = not db.store or "public" in needs["posts"] or any(x.looks_back for x in plan.analyses)
    return Period() if matters else plan.options.period()


def _steps(run: Execution, projection: Projection) -> list[list[Task] | stored.Source]:
    steps: list[list[Task] | stored.Source] = []
    number = 0
    for _, group in itertools.groupby(list_sources(run), type):
        entries = []
        for source in group:
            if isinstance(source, Entry):
                entries.append(source)
                continue
            store = run.cleanup.enter_context(Store.reading(source))
            store.check_at_a_glance()
            steps.append(stored.Source(store, number))
            number += store.manifest.tasks
        if entries:
            tasks = split_into_tasks(
                entries, projection, run.chunk_size(entries, run.budget.window)
            )
            steps.append([task._replace(number=number + task.number) for task in tasks])
            number += len(tasks)
    if not any(steps):
        names = ", ".join(map(str, run.plan.sources))
        raise InputError(f"{names or 'the list of sources'} holds no files")
    return steps
