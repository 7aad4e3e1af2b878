"""One commit: read what is new, keep the latest copy of each post, and make it all visible."""

import contextlib
import dataclasses
import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from postcrunch.engine import executors, forgotten, own_columns, stored
from postcrunch.engine.execution import Execution
from postcrunch.engine.executors import Outcome
from postcrunch.engine.projection import Projection
from postcrunch.engine.tasks import Task, split_into_tasks
from postcrunch.ingest.changes import Change, settings_of, states_after
from postcrunch.ingest.revision import emptied, rejected_revised, removed
from postcrunch.ingest.sifting import Sifted, Stale, sift
from postcrunch.ingest.staging import Stage
from postcrunch.ingest.tallying import tally, untallied
from postcrunch.ingest.upkeep import PATIENCE_SECONDS, with_crumbs_joined
from postcrunch.model.ledger import Ledger
from postcrunch.sources.entries import Entry
from postcrunch.sources.threads import in_order
from postcrunch.store import Part, Store
from postcrunch.store.cache import ANSWERS


class Work(NamedTuple):
    store: Store
    projection: Projection
    own_columns: tuple[str, ...]
    changes: list[Change]
    tasks: list[Task]
    refresh: bool

    @property
    def withdrawn(self) -> list[int]:
        """A table's half-written last row looks whole, so it gives way when its file has grown."""
        changed = (x.grew_from for x in self.changes if x.grew or not self.refresh)
        return sorted(at for was in changed if was for at in was.last_rows)

    @property
    def read_again(self) -> list[Entry]:
        """What had been read of the known files that are read from their start again."""
        grown = ((x.entry, x.grew_from) for x in self.changes if not x.resume)
        return [entry._replace(size=was.size, named=False) for entry, was in grown if was]


def add(run: Execution, work: Work, earlier: Ledger | None = None) -> tuple[Ledger, list[str]]:
    """The ledger of what was read, and its notes.

    `earlier` is the ledger of a pipe's portions so far.
    """
    outcomes, old = _stage(run, work), work.store.manifest
    resumed = sum(run.comm.allgather(sum(not outcome.seconds for outcome in outcomes)))
    ledger = run.accepted(outcomes, _known_already(run, work, earlier))
    twice = _ledger_of_rereading(run, work, ledger)
    # Only then is it sure that no row came from a pipe, or from a file that has been replaced.
    is_renewed = work.refresh and len(work.read_again) == len(old.sources)
    is_renewed &= 0 < twice.read == old.ledger.get("read")
    with run.profile.phase("deduplicate"):
        staged = [part for outcome in outcomes for part in outcome.kept]
        stale = Stale(work.withdrawn, work.refresh, is_renewed)
        sifted = sift(run.db, work.store, staged, work.own_columns, stale)
        if ledger.posts and earlier is None:
            own_columns.check_found(work.own_columns, sifted.revision.types, run.db)
        carried, added = _revised(run, work, sifted, staged)
    new_posts = max(sum(part.rows for part in added if part.table == "posts") - sifted.replacing, 0)
    filtered = ledger.posts - sifted.duplicates - new_posts
    ledger = dataclasses.replace(
        ledger, posts=new_posts, duplicates=sifted.duplicates, filtered=filtered
    )
    with run.profile.phase("commit"):
        run.db.once(lambda: _commit(work, carried + added, sifted, ledger, twice, is_renewed))
    with run.profile.phase("tally"):
        groups = run.db.once(lambda: untallied(work.store, run.budget))
        run.db.close()
        tally(work.store, groups[run.comm.rank :: run.comm.size], run.budget, run.folder)
        run.comm.allgather(None)  # the first rank must keep the lock until all have written
    notes = [f"resumed: {resumed:,} of {len(work.tasks):,} chunks were already done"][:resumed]
    if work.refresh and old.parts and not is_renewed:
        notes.append("not all that is stored could be read again: posts were replaced, not removed")
    return ledger, notes


def _stage(run: Execution, work: Work) -> list[Outcome]:
    versions = {
        # A pipe is never the same twice.
        x.entry.path: repr(x) if x.now else os.urandom(8).hex()
        for x in work.changes
    }
    stage = Stage(work.store, versions, work.own_columns)
    budget, projection = run.budget, work.projection

    def perform(task: Task) -> Outcome:
        gather = min(budget.window, budget.held // budget.workers)
        keep, advance = stage.keeper(task), run.progress.advance
        return stage.finish(
            executors.perform(
                task, projection, budget.window, keep, advance, gather, run.threads_for(task)
            )
        )

    def land(outcome: Outcome) -> Outcome:
        outcome.kept = list(map(stage.keeper(outcome.task), outcome.kept))
        return stage.finish(outcome)

    with contextlib.closing(stage):
        outcomes = run.read(work.tasks, projection, perform, land, stage.finished)
        stage.wait_for_disk()
    return outcomes


def _known_already(run: Execution, work: Work, earlier: Ledger | None) -> Ledger:
    """What is new may be half a line, but what came before it had a format and its columns."""
    manifest, settings = work.store.manifest, settings_of(run.options)
    tried = any(source.settings == settings for source in manifest.sources.values())
    tried |= bool(earlier and earlier.read)
    columns = Counter(name for _, name in run.options.hints.column if tried)
    recognised = len(manifest.parts) + (earlier.recognised if earlier else 0)
    return Ledger(recognised=min(recognised, 1), columns_found=columns)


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
        # No filter can judge a damaged record.
        return emptied("raw")(rows, np.ones(len(rows), bool))

    def old_rejections(rows: pa.Table) -> pa.Table:
        repeated = [f"{name}/".startswith(again) for name in rows["source"].to_pylist()]
        rows = removed(rows, np.array(repeated, bool))
        return forgotten.rejected_without(rows, sifted.learnt, platforms)

    def take(part: Part) -> list[Part]:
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

    carried = everywhere(carry, stored.own_parts(run.db, old.parts))
    added = everywhere(take, staged)
    in_stored_order = [x for part in old.parts for x in carried[part.path]]
    return in_stored_order, [x for parts in added.values() for x in parts]


def _ledger_of_rereading(run: Execution, work: Work, read: Ledger) -> Ledger:
    """The records that this ingest has read, and that the store's ledger holds already."""
    if all(x.grew_from and not x.grew for x in work.changes):
        return read
    cut = sum(x.grew_from.cut for x in work.changes if x.grew_from and x.resume)
    ledger = Ledger(read=cut, rejected=cut)
    projection = Projection.of({}, run.options.hints, "entities")
    if entries := work.read_again:
        tasks = split_into_tasks(entries, projection, run.chunk_size(entries, run.budget.window))
        ledger.add(run.ledger_of(run.read(tasks, projection)))
    return ledger


def _commit(
    work: Work, parts: list[Part], sifted: Sifted, read: Ledger, twice: Ledger, is_renewed: bool
) -> None:
    store, old = work.store, work.store.manifest
    erases = sifted.learnt and {x.path for x in old.parts} - {x.path for x in parts}
    new = dataclasses.replace(
        old,
        tasks=old.tasks + len(work.tasks),
        parts=with_crumbs_joined(store, parts, sifted.revision.types),
        sources=old.sources | states_after(work.changes, read),
        forgotten=forgotten.joined(old.forgotten, sifted.learnt),
    )
    if is_renewed:
        totals = read.counts()
    else:
        totals = {x: old.ledger.get(x, 0) + n - getattr(twice, x) for x, n in read.counts().items()}
        # A post that is read again is a duplicate, takes a withdrawn row's place, or is filtered.
        gone = old.rows("posts") + read.posts - new.rows("posts")
        forgotten_now = max(gone - len(work.withdrawn), 0) if sifted.learnt else 0
        totals["filtered"] += forgotten_now - max(twice.posts - gone - read.duplicates, 0)
    totals["posts"], totals["filtered"] = new.rows("posts"), max(totals["filtered"], 0)
    distinct = sum(totals[x] for x in ("posts", "filtered", "other", "rejected"))
    totals["read"] = max(totals["read"], distinct)  # a mended reader may find more in a known file
    new.ledger = totals | {"duplicates": totals["read"] - distinct}
    if erases:
        store.commit_erasing(new, PATIENCE_SECONDS)
    else:
        store.drop_cache(ANSWERS)  # they may hold what a new notice deletes
        store.commit(new)
