"""`ingest`: read what is new, drop what the store has, and commit the rest at once."""

import dataclasses
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postcrunch import model, sql
from postcrunch.engine import executors, stored
from postcrunch.engine.duplicates import find_dropped
from postcrunch.engine.executors import Outcome, in_order
from postcrunch.engine.filters import combined, filter_needs
from postcrunch.engine.harvest import Recipe
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.run import Run
from postcrunch.engine.tasks import Task, plan
from postcrunch.errors import InputError
from postcrunch.ingest.changes import Change, change_in, state_after
from postcrunch.ingest.staging import Stage
from postcrunch.model import Ledger
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.sources.entries import entries_of, expand
from postcrunch.store import Part, Store, disk, is_store
from postcrunch.store.parts import read_part, write_part

LARGEST_TASK_BYTES = 256 << 20
EVERYTHING = {name: frozenset(schema.names[1:]) for name, schema in model.SCHEMAS.items()}


class Work(NamedTuple):
    store: Store
    changes: list[Change]
    tasks: list[Task]


def ingest(run: Run, sources: Sequence[str], folder: str) -> None:
    """Afterwards, `run.ledger` accounts for what this ingest read."""
    recipe = Recipe.of(EVERYTHING | {"rejected": frozenset()}, run.options.hints, "entities")
    with run.profile.phase("plan"):
        work = run.team.from_first(None if run.team.rank else _plan(run, sources, folder, recipe))
    assert work
    if not work.changes:
        run.notes.append("nothing is new")
        return
    outcomes = _stage(run, work, recipe)
    # A store that holds posts has a known format, even if all that is new is half a line.
    run.account(outcomes, [Ledger(recognised=len(work.store.manifest.parts))])
    with run.profile.phase("deduplicate"):
        parts = _without_repeats(run, work.store, [x for done in outcomes for x in done.kept])
    with run.profile.phase("commit"):
        added = [part for theirs in run.team.everyone(parts) for part in theirs]
        new_posts = sum(part.rows for part in added if part.table == "posts")
        run.ledger.filtered = run.ledger.posts - run.ledger.duplicates - new_posts
        run.ledger.posts = new_posts
        if run.team.rank == 0:
            _commit(run, work, added)
        run.team.everyone(None)


def _settings(run: Run) -> str:
    """A file that was read with other columns or filters has not been read."""
    options = run.options
    chosen = options.lang, options.author, options.with_tag, options.match, options.no_reposts
    about = options.hints, [str(x) for x in options.period()], [x or None for x in chosen]
    return hashlib.sha256(repr(about).encode(errors="replace")).hexdigest()[:8]


def _plan(run: Run, sources: Sequence[str], folder: str, recipe: Recipe) -> Work:
    paths = [path for source in sources for path in expand(source)]
    target = os.path.realpath(folder)
    paths = [path for path in paths if os.path.realpath(path) != target]
    if stores := list(filter(is_store, paths)):
        raise InputError(f"{stores[0]} is a store: to ask several together, list them as sources")
    entries = [entry for path in paths for entry in entries_of(path, is_store)]
    store = run.cleanup.enter_context(Store.writing(folder, create=True))
    found = (change_in(entry, store.manifest, _settings(run)) for entry in entries)
    changes = list({x.entry.path: x for x in found if x}.values())
    if not changes:
        store.tidy()
        return Work(store, [], [])
    # A rerun on other ranks must cut the same tasks to find their receipts.
    note = store.staging / "chunk-size"
    if run.options.chunk_size or not note.exists():
        unread = [x.entry._replace(size=(x.entry.size or 0) - x.resume) for x in changes]
        disk.replace(note, str(run.chunk_size(unread, LARGEST_TASK_BYTES)).encode())
    resume = {change.entry.path: change.resume for change in changes}
    tasks = plan([change.entry for change in changes], recipe, int(note.read_text()), resume)
    first = store.manifest.tasks
    return Work(store, changes, [task._replace(number=first + task.number) for task in tasks])


def _stage(run: Run, work: Work, recipe: Recipe) -> list[Outcome]:
    versions = {
        # A pipe is never the same twice.
        x.entry.path: repr((x, _settings(run))) if x.fingerprint else os.urandom(8).hex()
        for x in work.changes
    }
    stage, budget = Stage(work.store, versions), run.budget

    def perform(task: Task) -> Outcome:
        gather = min(budget.window, budget.held // budget.workers)
        keep = stage.keeper(task)
        return stage.finish(
            executors.perform(task, recipe, budget.window, keep, run.advance, gather)
        )

    def land(outcome: Outcome) -> Outcome:
        outcome.kept = list(map(stage.keeper(outcome.task), outcome.kept))
        return stage.finish(outcome)

    outcomes = run.execute(work.tasks, recipe, perform, land, stage.finished)
    if resumed := sum(run.team.everyone(sum(not outcome.seconds for outcome in outcomes))):
        run.notes.append(f"resumed: {resumed:,} of {len(work.tasks):,} chunks were already done")
    return outcomes


def _without_repeats(run: Run, store: Store, parts: list[Part]) -> list[Part]:
    """Parts that hold a repeated or filtered post are written again without it."""
    recipe = Recipe.of(combined(filter_needs(run.options)), run.options.hints, "entities")
    earlier = stored.parcels(run, stored.Source(store, 0), store.manifest.parts, recipe)
    run.define(earlier + [stored.parcel_at(str(store.staged(x)), x) for x in parts], recipe)
    is_new = f"position >= {store.manifest.tasks << TASK_BITS}"
    near = "true"
    if store.manifest.of("posts"):  # stored parts outside the new ids' range are never opened
        ends = run.team.everyone(run.rows(f"select min(id), max(id) from copies where {is_new}")[0])
        ids = [x for pair in ends for x in pair if x is not None] or [""]
        near = f"id between {sql.literal(min(ids))} and {sql.literal(max(ids))}"
    dropped = find_dropped(run, f"(from copies where {near})", None, True)
    run.ledger.duplicates = dropped.duplicates
    queries = [dropped.positions]
    if chosen := run.condition():
        queries.append(f"select position from copies where {is_new} and ({chosen}) is not true")
    if not any(queries):
        return parts
    losers = to_numpy(run.table(" union ".join(filter(None, queries)) + " order by 1")[0])

    def rewrite(part: Part) -> Part | None:
        if part.table != "posts" or not len(losers):
            return part
        positions = to_numpy(read_part(store.staged(part), [model.ORDER])[0])
        kept = losers.take(np.searchsorted(losers, positions), mode="clip") != positions
        if kept.all() or not kept.any():
            return part if kept.any() else None
        rows = read_part(store.staged(part)).filter(to_arrow(kept))
        name = f"{Path(part.path).stem}-new.parquet"
        return write_part(store.staging, name, part.table, part.platform, rows)

    return list(filter(None, in_order(rewrite, parts, run.budget.workers)))


def _commit(run: Run, work: Work, added: list[Part]) -> None:
    old, ledger = work.store.manifest, run.ledger
    files = [change for change in work.changes if change.fingerprint]
    reread = {change.entry.path for change in files}
    # The half-written records of last time have now been read again.
    kept = [x for x in old.parts if x.table != "rejected" or x.platform not in reread]
    totals = {name: old.ledger.get(name, 0) + count for name, count in ledger.counts().items()}
    for name in ("read", "rejected"):
        totals[name] -= len(old.parts) - len(kept)
    states = {x.entry.path: state_after(x, ledger.tails, _settings(run)) for x in files}
    work.store.commit(
        dataclasses.replace(
            old,
            tasks=old.tasks + len(work.tasks),
            ledger=totals,
            parts=kept + added,
            sources=old.sources | states,
        )
    )
