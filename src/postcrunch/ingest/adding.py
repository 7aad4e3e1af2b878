"""`ingest`: read what is new, drop what the store has, and commit the rest at once."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postcrunch import model, sql
from postcrunch.engine import executors, stored
from postcrunch.engine.duplicates import find_dropped
from postcrunch.engine.executors import Outcome, in_order
from postcrunch.engine.filters import combined, filter_needs
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.recipe import Recipe
from postcrunch.engine.run import Run
from postcrunch.engine.tasks import Task, plan
from postcrunch.errors import InputError
from postcrunch.ingest.changes import Change, change_in, settings_of, states_after
from postcrunch.ingest.staging import Stage
from postcrunch.model import Ledger
from postcrunch.native.arrays import to_arrow, to_numpy
from postcrunch.sources.entries import entries_of, expand
from postcrunch.store import Part, Store, disk, is_store
from postcrunch.store.parts import read_part

LARGEST_TASK_BYTES = 256 << 20
SMALL_ADDITION = 20  # times fewer posts than are stored: then one pass finds its few rivals
EVERYTHING = {name: frozenset(schema.names[1:]) for name, schema in model.SCHEMAS.items()}


class Work(NamedTuple):
    store: Store
    changes: list[Change]
    tasks: list[Task]

    @property
    def withdrawn(self) -> list[int]:
        """A table's half-written last row looks whole, so it gives way when its file has grown."""
        return sorted(at for x in self.changes if x.grew_from for at in x.grew_from.last_rows)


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
        parts = _without_repeats(run, work, [x for done in outcomes for x in done.kept])
    with run.profile.phase("commit"):
        added = [part for theirs in run.team.everyone(parts) for part in theirs]
        new_posts = sum(part.rows for part in added if part.table == "posts")
        run.ledger.filtered = run.ledger.posts - run.ledger.duplicates - new_posts
        run.ledger.posts = new_posts
        if run.team.rank == 0:
            _commit(run, work, added)
        run.team.everyone(None)


def _plan(run: Run, sources: Sequence[str], folder: str, recipe: Recipe) -> Work:
    paths = [path for source in sources for path in expand(source)]
    target = os.path.realpath(folder)  # a pattern may match the store and its own files
    if is_store(folder):
        paths = [path for path in paths if not Path(os.path.realpath(path)).is_relative_to(target)]
    if stores := list(filter(is_store, paths)):
        raise InputError(f"{stores[0]} is a store: to ask several together, list them as sources")
    entries = [entry for path in paths for entry in entries_of(path, is_store)]
    store = run.cleanup.enter_context(Store.writing(folder, create=True))
    store.check_at_a_glance()
    settings = settings_of(run.options)
    found = (change_in(entry, store.manifest, settings, recipe) for entry in entries)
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
        x.entry.path: repr(x) if x.now else os.urandom(8).hex()
        for x in work.changes
    }
    stage, budget = Stage(work.store, versions), run.budget
    run.cleanup.callback(stage.close)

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


def _without_repeats(run: Run, work: Work, parts: list[Part]) -> list[Part]:
    """Parts that hold a repeated or filtered post are written again without it."""
    store = work.store
    recipe = Recipe.of(combined(filter_needs(run.options)), run.options.hints, "entities")
    earlier = stored.parcels(run, stored.Source(store, 0), store.manifest.parts, recipe)
    run.define(earlier + [stored.parcel_at(str(store.staged(x)), x) for x in parts], recipe)
    is_new = f"position >= {store.manifest.tasks << TASK_BITS}"
    rivals = ["true"]
    if store.manifest.of("posts"):  # stored parts outside the new ids' range are never opened
        ends = run.team.everyone(run.rows(f"select min(id), max(id) from copies where {is_new}")[0])
        ids = [x for pair in ends for x in pair if x is not None] or [""]
        rivals.append(f"id between {sql.literal(min(ids))} and {sql.literal(max(ids))}")
    if work.withdrawn:
        rivals.append(f"position not in ({', '.join(map(str, work.withdrawn))})")
    copies = f"(select platform, id, position from copies where {' and '.join(rivals)})"
    new_posts = sum(run.team.everyone(sum(x.rows for x in parts if x.table == "posts")))
    if new_posts * SMALL_ADDITION < sum(part.rows for part in store.manifest.of("posts")):
        new_ids = run.share(f"select id from copies where {is_new}")
        copies = run.saved(f"from {copies} where id in (from {new_ids})")
    dropped = find_dropped(run, copies, None, True)
    run.ledger.duplicates = dropped.duplicates
    queries = [dropped.positions]
    if chosen := run.condition():
        queries.append(f"select position from copies where {is_new} and ({chosen}) is not true")
    if not any(queries):
        return parts
    losers = to_numpy(run.table(" union ".join(filter(None, queries)) + " order by 1")[0])

    def rewrite(part: Part) -> list[Part]:
        if part.table != "posts":
            return [part]
        return _without(store, part, lambda _: store.staged(part), losers)

    return [part for left in in_order(rewrite, parts, run.budget.workers) for part in left]


def _without(
    store: Store, part: Part, locate: Callable[[Part], Path], positions: np.ndarray
) -> list[Part]:
    """What is left of a part without the rows at these sorted positions."""
    low, high = part.positions or (0, -1)
    positions = positions[slice(*np.searchsorted(positions, [low, high + 1]))]
    if not len(positions):
        return [part]
    kept = ~np.isin(to_numpy(read_part(locate(part), [model.ORDER])[0]), positions)
    if kept.all() or not kept.any():
        return [part] if kept.any() else []
    return [store.successor(part, read_part(locate(part)).filter(to_arrow(kept)))]


def _carried_over(work: Work) -> list[Part]:
    """The stored parts, less the half-written records that have now been read whole."""
    store, withdrawn, parts = work.store, np.array(work.withdrawn, np.int64), []
    changes = {change.entry.path: change for change in work.changes}
    for part in store.manifest.parts:
        if not (change := changes.get(part.tail_of)):
            parts += _without(store, part, store.checked, withdrawn)
        elif not change.grew_from:  # the file was replaced, so that record stays rejected
            parts.append(dataclasses.replace(part, tail_of=""))
    return parts


def _commit(run: Run, work: Work, added: list[Part]) -> None:
    store, old, ledger = work.store, work.store.manifest, run.ledger
    parts = _carried_over(work) + added
    totals = {name: old.ledger.get(name, 0) + count for name, count in ledger.counts().items()}
    finished = sum(change.grew_from.cut for change in work.changes if change.grew_from)
    withdrawn = totals["posts"] - sum(part.rows for part in parts if part.table == "posts")
    totals["read"] -= finished + withdrawn
    totals["rejected"] -= finished
    totals["posts"] -= withdrawn
    store.commit(
        dataclasses.replace(
            old,
            tasks=old.tasks + len(work.tasks),
            ledger=totals,
            parts=parts,
            sources=old.sources | states_after(work.changes, ledger),
        )
    )
    store.tidy()
