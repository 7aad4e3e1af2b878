"""From a plan's sources to the views that its analyses query."""

import dataclasses
from collections.abc import Collection

from postcrunch.engine import forgotten, own_columns, selection, stored, tallies
from postcrunch.engine.collector import TASK_BITS
from postcrunch.engine.duplicates import Copies, ranked_copies
from postcrunch.engine.execution import Execution
from postcrunch.engine.partitions import Partition
from postcrunch.engine.projection import Needs, Projection
from postcrunch.engine.read_plan import ReadPlan, Watch, read_plan
from postcrunch.engine.repeats import without_repeats
from postcrunch.engine.rereading import Rereading
from postcrunch.engine.resident import resident
from postcrunch.engine.sifting import read_sifted
from postcrunch.engine.tables import Tables
from postcrunch.model.kept import TEXT
from postcrunch.model.ledger import Ledger


def load(run: Execution, needs: Needs, watch: Watch = list) -> Tables:
    with run.profile.phase("plan"):
        plan = read_plan(run, needs, watch)
    held = {part.table for source in plan.sources for part in source.store.manifest.parts}
    reading = read_sifted(run, plan.tasks, plan.widen, held, plan.late, may_sift=not plan.sources)
    loaded = _Loaded(run, plan, reading)
    with run.profile.phase("deduplicate"):
        loaded.choose()
    run.db.read_whole = loaded.read_whole if plan.late else None
    return run.db


class _Loaded:
    """Rows that have been read. The views are defined anew whenever more is read of them."""

    def __init__(self, run: Execution, plan: ReadPlan, reading: Rereading) -> None:
        self._db, self._residence, self._plan, self._reading = run.db, run.residence, plan, reading
        self._ledger = run.accepted(reading.outcomes, *(x.ledger for x in plan.sources))

    def choose(self) -> None:
        """Define the views of the rows that count."""
        db, plan, reading = self._db, self._plan, self._reading
        copies, ledger = self._define(reading.projection())
        if copies and copies.rivals and reading.projection() != reading.projection(ranking=True):
            tasks = db.rows(f"select distinct position >> {TASK_BITS} from ({copies.undecided()})")
            if db.anywhere(bool(tasks)):
                reading.again(reading.projection(ranking=True), {x for (x,) in tasks})
                copies, ledger = self._define(reading.projection(ranking=True))
        own = own_columns.among(plan.needs)
        types = db.store.manifest.kept if db.store else own_columns.types_of(db, own, "copies")
        is_whole = ledger.posts and not db.is_sifted
        own_columns.check_found(own if is_whole else (), types, db)
        db.own_types = {name: types[name] for name in own if name in types}
        db.kept = {name: types.get(name, TEXT) for name in plan.kept}
        db.ledger = selection.select(db, copies, ledger, plan.needs, plan.period)

    def read_whole(self, positions: Collection[int] | None) -> str:
        """Read the late columns of these posts, or of all. Returns SQL that finds their rows."""
        if positions is None:
            self._reading.whole({task.number for task in self._plan.tasks})
            self.choose()
            return "true"
        self._reading.whole(numbers := {x >> TASK_BITS for x in positions})
        self.choose()  # the positions within those tasks may have moved
        return f"position >> {TASK_BITS} in ({', '.join(map(str, numbers)) or 'null'})"

    def _define(self, projection: Projection) -> tuple[Copies | None, Ledger]:
        """And the ledger, less the posts that are forgotten or are plain repeats."""
        db, digests, ledger = self._db, self._plan.digests, self._ledger
        partitions = [x for outcome in self._reading.outcomes for x in outcome.kept]
        partitions += (x for source in self._plan.sources for x in self._stored(source, projection))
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

    def _stored(self, source: stored.Source, projection: Projection) -> list[Partition]:
        """A store's rows: from its tallies, a server's memory, or its parts."""
        db, plan = self._db, self._plan
        parts = [x for x in source.store.manifest.parts if stored.within(x, *plan.period)]
        tallied: list[Partition] = []
        if plan.tally:
            tallied, covered = tallies.tallied(db, source.store, plan.tally)
            parts = [x for x in parts if x.path not in covered]
        if db.store:
            db.parts_read = tuple(x.path for x in parts)
        if self._residence and db.store and not plan.tally and "rejected" not in plan.needs:
            db.resident = resident(db, self._residence, db.store, parts, projection)
        if db.resident:
            return [*db.resident.partitions]
        return [*tallied, *stored.partitions(db, source, parts, projection, bool(db.store))]
