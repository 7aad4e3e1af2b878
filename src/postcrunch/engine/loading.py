"""From a plan's sources to the views that its analyses query."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection

from postcrunch import model
from postcrunch.dialects import bluesky
from postcrunch.engine import forgotten, own_columns, selection, stored, tallies, visibility
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.duplicates import EVIDENCE, TIMES, Copies, inheritable, ranked_copies
from postcrunch.engine.execution import Execution
from postcrunch.engine.late_columns import late_columns
from postcrunch.engine.listing import list_sources
from postcrunch.engine.plan import Plan, source_name
from postcrunch.engine.projection import Needs, Projection, combined
from postcrunch.engine.raw_records import refuse_raw
from postcrunch.engine.repeats import without_repeats
from postcrunch.engine.resident import resident
from postcrunch.engine.sifting import read_sifted
from postcrunch.engine.tables import Tables
from postcrunch.engine.tasks import Task, paths_of, split_into_tasks
from postcrunch.errors import InputError
from postcrunch.model.identity import FINGERPRINT
from postcrunch.model.kept import KEPT, TEXT
from postcrunch.model.ledger import Ledger
from postcrunch.options.periods import Period
from postcrunch.sources.entries import Entry
from postcrunch.store import Store

# Copies so seldom differ in these that a question about no others reads nothing to rank them by.
UNCHANGING = frozenset({*model.AUTHOR, "id", "created_at", "kind", "sentiment"})
ALL_TIME = Period()
Step = list[Task] | stored.Source
Watch = Callable[[list[Step]], list[Step]]  # is shown what will be read, before any of it is


def load(run: Execution, needs: Needs, watch: Watch = list) -> Tables:
    db, options = run.db, run.options
    needs = combined(needs, selection.needs(options, needs))
    with run.profile.phase("plan"):
        plain = {**needs, "posts": needs["posts"] - {KEPT}}
        steps = db.once(
            lambda: _steps(run, _projection(run.plan, plain, False, frozenset(), False))
        )
        steps = watch(steps)
        tasks = [task for step in steps if isinstance(step, list) for task in step]
        sources = [step for step in steps if isinstance(step, stored.Source)]
        stores = [source.store for source in sources]
        db.store = stores[0] if len(steps) == len(stores) == 1 else None
        # Nothing can tell what is private in a column of the user's, so it is shared only by name.
        keepers = stores if options.include_private else []
        listed = own_columns.names_for(options.keep, keepers, {}) if KEPT in needs["posts"] else ()
        known = [*options.keep, *(x for store in stores for x in store.manifest.kept)]
        needs = own_columns.spelled_as(combined(needs, own_columns.needs_of(listed)), known)
        own = own_columns.among(needs)
        # What one store has forgotten must not come back from a source beside it.
        digests = forgotten.joined(*(x.manifest.forgotten for x in stores if not db.store))
        if any(digests.values()):
            needs = combined(needs, forgotten.NEEDS)
        period = _period_to_read(run.plan, needs, db, not stores and all(map(_is_parquet, tasks)))
        if tally := tallies.tally_for(run.plan, needs, db.store):
            needs = combined(needs, {"posts": frozenset({model.WEIGHT})})
        told = run.plan, needs, bool(db.store)
        widen = functools.cache(functools.partial(_projection, *told, period=period))
        held = {part.table for store in stores for part in store.manifest.parts}
        if stores:
            refuse_raw(needs["posts"], "a store does not keep them")
        late = frozenset() if stores else late_columns(run.plan, needs, tasks)
    reading = read_sifted(run, tasks, widen, held, late, may_sift=not stores)
    ledger = run.accepted(reading.outcomes, *(source.ledger for source in sources))

    def define(projection: Projection) -> tuple[Copies | None, Ledger]:
        """And the ledger, less the posts that are forgotten or are plain repeats."""
        partitions = [partition for outcome in reading.outcomes for partition in outcome.kept]
        for source in sources:
            parts = [x for x in source.store.manifest.parts if stored.within(x, *period)]
            if tally:
                partitions, covered = tallies.tallied(db, source.store, tally)
                parts = [x for x in parts if x.path not in covered]
            if db.store:
                db.parts_read = tuple(x.path for x in parts)
            if run.residence and db.store and not tally and "rejected" not in needs:
                db.resident = resident(db, run.residence, db.store, parts, projection)
            if db.resident:
                partitions += db.resident.partitions
            else:
                partitions += stored.partitions(db, source, parts, projection, bool(db.store))
        forgets = any(digests.values())
        # Each copy of a forgotten post counts as filtered, and other ranks hold other copies.
        may_thin = not (db.store or forgets) and db.comm.size == 1
        distinct = without_repeats(partitions, db.budget) if may_thin else None
        db.define(distinct.partitions if distinct else partitions, projection)
        db.may_repeat &= not distinct
        gone = forgotten.hide(db, digests) if forgets else 0
        repeats = distinct.repeats if distinct else 0
        left = dataclasses.replace(
            ledger,
            posts=ledger.posts - gone - repeats,
            filtered=ledger.filtered + gone,
            duplicates=ledger.duplicates + repeats,
        )
        return None if db.store else ranked_copies(db, "copies", projection.of_posts), left

    def choose() -> None:
        copies, left = define(reading.projection())
        if copies and copies.rivals and reading.projection() != reading.projection(ranking=True):
            undecided = db.rows(
                f"select distinct position >> {TASK_BITS} from ({copies.undecided()})"
            )
            if db.anywhere(bool(undecided)):
                reading.again(reading.projection(ranking=True), {x for (x,) in undecided})
                copies, left = define(reading.projection(ranking=True))
        types = db.store.manifest.kept if db.store else own_columns.types_of(db, own, "copies")
        is_whole = left.posts and not db.is_sifted
        own_columns.check_found(own if is_whole else (), types, db)
        db.own_types = {name: types[name] for name in own if name in types}
        db.kept = {name: types.get(name, TEXT) for name in listed}
        db.ledger = selection.select(db, copies, left, needs, period)

    def read_whole(positions: Collection[int] | None) -> str:
        if positions is None:
            reading.whole({task.number for task in tasks})
            choose()
            return "true"
        reading.whole(numbers := {x >> TASK_BITS for x in positions})
        choose()  # the positions within those tasks may have moved
        return f"position >> {TASK_BITS} in ({', '.join(map(str, numbers)) or 'null'})"

    with run.profile.phase("deduplicate"):
        choose()
    db.read_whole = read_whole if late else None
    return db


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
