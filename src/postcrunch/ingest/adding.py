"""`ingest`: read what is new, drop what the store has, and commit the rest at once."""

import dataclasses
import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch import model
from postcrunch.engine import executors, forgotten, stored
from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome, in_order
from postcrunch.engine.loading import list_sources
from postcrunch.engine.projection import Projection
from postcrunch.engine.tasks import Task, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.ingest.changes import Change, change_in, settings_of, states_after
from postcrunch.ingest.revision import emptied, rejected_revised, removed
from postcrunch.ingest.sifting import Sifted, sift
from postcrunch.ingest.staging import Stage
from postcrunch.ingest.upkeep import PATIENCE_SECONDS
from postcrunch.model.ledger import Ledger
from postcrunch.sources.entries import Entry
from postcrunch.store import Part, Store, disk
from postcrunch.store.cache import ANSWERS

LARGEST_TASK_BYTES = 256 << 20
EVERYTHING = {name: frozenset(schema.names[1:]) for name, schema in model.SCHEMAS.items()}


class Work(NamedTuple):
    store: Store
    changes: list[Change]
    tasks: list[Task]

    @property
    def withdrawn(self) -> list[int]:
        """A table's half-written last row looks whole, so it gives way when its file has grown."""
        return sorted(at for x in self.changes if x.grew_from for at in x.grew_from.last_rows)

    @property
    def read_again(self) -> list[Entry]:
        """What had been read of the files that have grown, and are read from their start again."""
        grown = ((x.entry, x.grew_from) for x in self.changes if not x.resume)
        return [entry._replace(size=was.size, named=False) for entry, was in grown if was]


def ingest(run: Execution, folder: str) -> tuple[Ledger, list[str]]:
    """The ledger of what this ingest read, and its notes."""
    projection = Projection.of(
        EVERYTHING | {"rejected": frozenset()}, run.options.hints, "entities"
    )
    with run.profile.phase("plan"):
        work = run.db.once(lambda: _plan(run, folder, projection))
    if not work.changes:
        return Ledger(), ["nothing is new"]
    outcomes = _stage(run, work, projection)
    resumed = sum(run.comm.allgather(sum(not outcome.seconds for outcome in outcomes)))
    ledger = run.accepted(outcomes, _known_already(run, work))
    with run.profile.phase("deduplicate"):
        staged = [part for outcome in outcomes for part in outcome.kept]
        sifted = sift(run.db, work.store, staged, work.withdrawn)
        carried, added = _revised(run, work, sifted, staged)
    new_posts = sum(part.rows for part in added if part.table == "posts")
    filtered = ledger.posts - sifted.duplicates - new_posts
    ledger = dataclasses.replace(
        ledger, posts=new_posts, duplicates=sifted.duplicates, filtered=filtered
    )
    counted_twice = _ledger_of_rereading(run, work)
    with run.profile.phase("commit"):
        run.db.once(lambda: _commit(work, carried + added, sifted, ledger, counted_twice))
    return ledger, [f"resumed: {resumed:,} of {len(work.tasks):,} chunks were already done"][
        :resumed
    ]


def _plan(run: Execution, folder: str, projection: Projection) -> Work:
    entries = []
    for source in list_sources(run, folder):
        if not isinstance(source, Entry):
            raise InputError(f"{source} is a store: to ask several together, list them as sources")
        entries.append(source)
    store = run.cleanup.enter_context(Store.writing(folder, create=True))
    store.check_at_a_glance()
    settings = settings_of(run.options)
    found = (change_in(entry, store.manifest, settings, projection) for entry in entries)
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
    tasks = split_into_tasks(
        [change.entry for change in changes], projection, int(note.read_text()), resume
    )
    first = store.manifest.tasks
    return Work(store, changes, [task._replace(number=first + task.number) for task in tasks])


def _stage(run: Execution, work: Work, projection: Projection) -> list[Outcome]:
    versions = {
        # A pipe is never the same twice.
        x.entry.path: repr(x) if x.now else os.urandom(8).hex()
        for x in work.changes
    }
    stage, budget = Stage(work.store, versions), run.budget
    run.cleanup.callback(stage.close)

    def perform(task: Task) -> Outcome:
        gather = min(budget.window, budget.held // budget.workers)
        keep, advance = stage.keeper(task), run.progress.advance
        return stage.finish(
            executors.perform(task, projection, budget.window, keep, advance, gather)
        )

    def land(outcome: Outcome) -> Outcome:
        outcome.kept = list(map(stage.keeper(outcome.task), outcome.kept))
        return stage.finish(outcome)

    return run.read(work.tasks, projection, perform, land, stage.finished)


def _known_already(run: Execution, work: Work) -> Ledger:
    """What is new may be half a line, but what came before it had a format and its columns."""
    manifest, settings = work.store.manifest, settings_of(run.options)
    tried = any(source.settings == settings for source in manifest.sources.values())
    columns = Counter(name for _, name in run.options.hints.column if tried)
    return Ledger(recognised=len(manifest.parts), columns_found=columns)


def _revised(
    run: Execution, work: Work, sifted: Sifted, staged: list[Part]
) -> tuple[list[Part], list[Part]]:
    """All ranks' stored parts and new parts, as they will be committed."""
    store, old = work.store, work.store.manifest
    digests = forgotten.joined(old.forgotten, sifted.learnt)
    platforms = {x for theirs in run.comm.allgather({x.platform for x in staged}) for x in theirs}
    platforms = {*old.platforms, *platforms}
    changes = {change.entry.path: change for change in work.changes}
    again = tuple(f"{entry.path}/" for entry in work.read_again)

    def new_rejections(rows: pa.Table) -> pa.Table:
        rows = forgotten.rejected_without(rows, digests, platforms)
        if not run.options.is_filtered:
            return rows
        return emptied("raw")(
            rows, np.ones(len(rows), bool)
        )  # no filter can judge a damaged record

    def old_rejections(rows: pa.Table) -> pa.Table:
        repeated = [f"{name}/".startswith(again) for name in rows["source"].to_pylist()]
        rows = removed(rows, np.array(repeated, bool))
        return forgotten.rejected_without(rows, sifted.learnt, platforms)

    def add(part: Part) -> list[Part]:
        if part.table == "rejected":
            return rejected_revised(store, part, store.staged(part), new_rejections)
        return sifted.revision.applied(part, store.staged)

    def carry(part: Part) -> list[Part]:
        if change := changes.get(part.tail_of):  # a half-written record, unless its file is another
            return [] if change.grew_from else [dataclasses.replace(part, tail_of="")]
        if part.table == "rejected" and (again or sifted.learnt):
            return rejected_revised(store, part, store.checked(part), old_rejections)
        return sifted.revision.applied(part, store.checked)

    def everywhere(revise: Callable[[Part], list[Part]], mine: list[Part]) -> dict[str, list[Part]]:
        done = zip((x.path for x in mine), in_order(revise, mine, run.budget.workers), strict=True)
        return {path: x for theirs in run.comm.allgather(list(done)) for path, x in theirs}

    carried, added = everywhere(carry, stored.own_parts(run.db, old.parts)), everywhere(add, staged)
    in_stored_order = [x for part in old.parts for x in carried[part.path]]
    return in_stored_order, [x for parts in added.values() for x in parts]


def _ledger_of_rereading(run: Execution, work: Work) -> Ledger:
    """The records that this ingest has read, and that the store's ledger holds already."""
    cut = sum(x.grew_from.cut for x in work.changes if x.grew_from and x.resume)
    ledger = Ledger(read=cut, rejected=cut)
    projection = Projection.of({}, run.options.hints, "entities")
    if entries := work.read_again:
        tasks = split_into_tasks(entries, projection, run.chunk_size(entries, run.budget.window))
        ledger.add(run.ledger_of(run.read(tasks, projection)))
    return ledger


def _commit(work: Work, parts: list[Part], sifted: Sifted, read: Ledger, twice: Ledger) -> None:
    store, old = work.store, work.store.manifest
    new = dataclasses.replace(
        old,
        tasks=old.tasks + len(work.tasks),
        parts=parts,
        sources=old.sources | states_after(work.changes, read),
        forgotten=forgotten.joined(old.forgotten, sifted.learnt),
    )
    totals = {x: old.ledger.get(x, 0) + n - getattr(twice, x) for x, n in read.counts().items()}
    totals["posts"] = new.rows("posts")
    # A post that is read again comes as a duplicate, in a withdrawn row's place, or is filtered.
    gone = old.rows("posts") + read.posts - totals["posts"]
    forgotten_now = max(gone - len(work.withdrawn), 0) if sifted.learnt else 0
    totals["filtered"] += forgotten_now - max(twice.posts - gone - read.duplicates, 0)
    totals["duplicates"] = totals["read"] - sum(
        totals[x] for x in ("posts", "filtered", "other", "rejected")
    )
    new.ledger = totals
    if sifted.learnt and {x.path for x in old.parts} - {x.path for x in parts}:
        store.commit_erasing(new, PATIENCE_SECONDS)
    else:
        store.drop_cache(ANSWERS)  # they may hold what a new notice deletes
        store.commit(new)
        store.tidy()
