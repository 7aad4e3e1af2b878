"""What a run will read: which tasks and stores, which of their columns, and which period."""

import dataclasses
import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from postcrunch import model
from postcrunch.dialects import bluesky
from postcrunch.engine import forgotten, own_columns, selection, stored, tallies, visibility
from postcrunch.engine.duplicates import EVIDENCE, TIMES, inheritable
from postcrunch.engine.execution import Execution
from postcrunch.engine.late_columns import late_columns
from postcrunch.engine.listing import list_sources
from postcrunch.engine.plan import Plan, source_name
from postcrunch.engine.projection import Needs, Projection, combined
from postcrunch.engine.raw_records import refuse_raw
from postcrunch.engine.rereading import Widening
from postcrunch.engine.tables import Tables
from postcrunch.engine.tasks import Task, paths_of, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.kept import KEPT
from postcrunch.options.periods import Period
from postcrunch.options.shared import Options
from postcrunch.sources.entries import Entry
from postcrunch.store import Store

# Copies so seldom differ in these that a question about no others reads nothing to rank them by.
UNCHANGING = frozenset({*model.AUTHOR, "id", "created_at", "kind", "sentiment"})
ALL_TIME = Period()
Step = list[Task] | stored.Source
Watch = Callable[[list[Step]], list[Step]]  # is shown what will be read, before any of it is


class ReadPlan(NamedTuple):
    tasks: list[Task]
    sources: list[stored.Source]
    needs: Needs
    widen: Widening
    late: frozenset[str]  # columns of posts that are read only for the few that are shown
    kept: tuple[str, ...]  # the user's own columns that a listing has
    digests: forgotten.Digests  # of what is forgotten
    period: Period
    tally: str  # of a lone store, if that answers for its parts


def read_plan(run: Execution, needs: Needs, watch: Watch) -> ReadPlan:
    """It also tells the database if a store is the only source."""
    db, options = run.db, run.options
    needs = combined(needs, selection.needs(options, needs))
    plain = {**needs, "posts": needs["posts"] - {KEPT}}
    steps = db.once(lambda: _steps(run, _projection(run.plan, plain, False, frozenset(), False)))
    steps = watch(steps)
    tasks = [task for step in steps if isinstance(step, list) for task in step]
    sources = [step for step in steps if isinstance(step, stored.Source)]
    stores = [source.store for source in sources]
    db.store = stores[0] if len(steps) == len(stores) == 1 else None
    needs, kept = _with_own_columns(needs, options, stores)
    # What one store has forgotten must not come back from a source beside it.
    digests = forgotten.joined(*(x.manifest.forgotten for x in stores if not db.store))
    if any(digests.values()):
        needs = combined(needs, forgotten.NEEDS)
    period = _period_to_read(run.plan, needs, db, not stores and all(map(_is_parquet, tasks)))
    if tally := tallies.tally_for(run.plan, needs, db.store):
        needs = combined(needs, {"posts": frozenset({model.WEIGHT})})
    if stores:
        refuse_raw(needs["posts"], "a store does not keep them")
    widen = functools.partial(_projection, run.plan, needs, bool(db.store), period=period)
    late = frozenset() if stores else late_columns(run.plan, needs, tasks)
    return ReadPlan(
        tasks, sources, needs, functools.cache(widen), late, kept, digests, period, tally
    )


def _with_own_columns(
    needs: Needs, options: Options, stores: list[Store]
) -> tuple[Needs, tuple[str, ...]]:
    """And those that a listing has."""
    # Nothing can tell what is private in a column of the user's, so it is shared only by name.
    keepers = stores if options.include_private else []
    kept = own_columns.names_for(options.keep, keepers, {}) if KEPT in needs["posts"] else ()
    known = [*options.keep, *(x for store in stores for x in store.manifest.kept)]
    return own_columns.spelled_as(combined(needs, own_columns.needs_of(kept)), known), kept


def _projection(
    plan: Plan,
    needs: Needs,
    is_store: bool,
    met: frozenset[str],
    ranking: bool,
    period: Period = ALL_TIME,
) -> Projection:
    """What to read of an input that has rows of the tables `met`. A store holds each post once."""
    options, asked = plan.options, needs["posts"]
    scrubs = "notices" in met and not asked.isdisjoint(visibility.PLACE)
    more = [visibility.NEEDS_BESIDE[x] for x in met if not options.keep_deleted or scrubs]
    if not is_store:
        evidence = EVIDENCE if ranking or inheritable(asked) else TIMES
        more.append({"posts": frozenset({FINGERPRINT})})
        more += [{"posts": evidence}] * (ranking or not asked <= UNCHANGING)
    found = Projection.of(combined(needs, *more), options.hints, options.tag_rule)
    return dataclasses.replace(found, period=period)


def _is_parquet(task: Task) -> bool:
    """By name, so that the answer is the same however the files are cut into tasks."""
    return all(path.lower().endswith(".parquet") for path in paths_of(task))


def _period_to_read(plan: Plan, needs: Needs, db: Tables, is_parquet: bool) -> Period:
    """A stored post outside the period may be the copy that counts, or what another refers to."""
    if "public" in needs["posts"] or any(x.looks_back for x in plan.analyses):
        return Period()
    if not db.store:
        return plan.options.period() if is_parquet else Period()
    parts = db.store.manifest.parts
    made_again = any(x.table == "deletions" and x.platform == bluesky.PLATFORM for x in parts)
    refers = made_again or any(x.table in ("versions", "notices") for x in parts)
    return Period() if refers else plan.options.period()


def _steps(run: Execution, projection: Projection) -> list[Step]:
    steps: list[Step] = []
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
        names = ", ".join(map(source_name, run.plan.sources))
        raise InputError(f"{names or 'the list of sources'} holds no files")
    return steps
