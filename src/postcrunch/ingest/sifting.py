"""Which of an ingest's new rows the store takes, and what they change in the rows that it holds."""

from typing import NamedTuple

import numpy as np

from postcrunch import model
from postcrunch.engine import forgotten, selection, stored, visibility
from postcrunch.engine.duplicates import later_copies
from postcrunch.engine.projection import Needs, Projection, combined
from postcrunch.engine.reading import TASK_BITS
from postcrunch.engine.tables import Tables
from postcrunch.ingest.revision import Revision, emptied, made_private
from postcrunch.model import sql
from postcrunch.model.identity import FINGERPRINT, MADE_ID
from postcrunch.store import Part, Store

SMALL_ADDITION = 20  # times fewer posts than are stored: then one pass finds their few copies
PROFILE = [x for x in model.SCHEMAS["accounts"].names if x not in model.PROTECTION]


class Sifted(NamedTuple):
    revision: Revision
    duplicates: int
    learnt: forgotten.Digests  # names of what was forgotten earlier


def sift(db: Tables, store: Store, staged: list[Part], withdrawn: list[int]) -> Sifted:
    """`withdrawn` are the positions of stored rows that have been read again."""
    options, old, revision = db.options, store.manifest, Revision(store)
    filtering = options.is_filtered or not options.include_private
    beside_posts = {"accounts": frozenset({"protected"}), "edges": frozenset({"target_id"})}
    asked: Needs = beside_posts | {"posts": frozenset({"public"})} if filtering else {}
    for_filters = combined(asked, selection.needs(options, asked))
    forgetting = forgotten.NEEDS if any(old.forgotten.values()) else {}
    needs = combined(for_filters, forgetting, {"posts": frozenset({FINGERPRINT, "public"})})
    _define(db, store, staged, Projection.of(needs, options.hints, "entities"))
    for table in model.SCHEMAS:
        revision.add(table, np.array(withdrawn, np.int64))
    is_new = f"position >= {old.tasks << TASK_BITS}"
    copies = _possible_copies(db, store, is_new, withdrawn)
    later, duplicates = later_copies(db, copies)
    revision.add_found(db, "posts", f"from {later}")
    if duplicates:  # what a dropped copy says must outlast it
        private = visibility.with_a_private_copy(db, copies)
        public = f"select position from {copies} where public is not false"
        revision.add_found(db, "posts", f"{private} intersect {public}", made_private)
    if filtering:
        selection.choose(db, f"(from copies anti join {later} using (position))", for_filters)
        _filter(db, revision, is_new)
    return Sifted(revision, duplicates, _forget(db, revision, old.forgotten, is_new))


def _define(db: Tables, store: Store, staged: list[Part], projection: Projection) -> None:
    partitions = stored.partitions(db, stored.Source(store, 0), store.manifest.parts, projection)
    for part in staged:
        doubtful = stored.needs_fingerprint(path := store.staged(part), part)
        partitions.append(stored.partition_at(str(path), part, 0, doubtful))
    db.define(partitions, projection)


def _possible_copies(db: Tables, store: Store, is_new: str, withdrawn: list[int]) -> str:
    """The new posts, and those stored ones that they may repeat."""
    tests = [f"position not in ({', '.join(map(str, withdrawn))})"] if withdrawn else []
    if held := store.manifest.rows("posts"):
        ends = db.broadcast(f"select min(id) as low, max(id) as high from copies where {is_new}")
        [(low, high)] = db.rows(
            f"select coalesce(min(low), ''), coalesce(max(high), '') from {ends}"
        )
        [added] = db.total(f"select count(*) from copies where {is_new}")
        # One row may have had two ids made for it.
        made = low[: len(MADE_ID)] <= MADE_ID <= high
        low, high = (min(low, MADE_ID), max(high, MADE_ID + "~")) if made else (low, high)
        tests.append(f"id between {sql.literal(low)} and {sql.literal(high)}")  # spares whole parts
        if added * SMALL_ADDITION < held and not made:
            tests.append(f"id in (from {db.broadcast(f'select id from copies where {is_new}')})")
            columns = f"platform, id, {FINGERPRINT}, public, position"
            return db.materialized(f"select {columns} from copies where {' and '.join(tests)}")
    return f"(from copies where {' and '.join(tests) or 'true'})"


def _filter(db: Tables, revision: Revision, is_new: str) -> None:
    def outside(rows: str, chosen: str, test: str = "true") -> str:
        others = f"{rows} anti join (select position from {chosen}) using (position)"
        return f"select position from {others} where {is_new} and {test}"

    accounts = db.materialized(f"select position from {selection.chosen_sightings(db)}")
    revision.add_found(db, "posts", outside("copies", "posts"))
    revision.add_found(db, "edges", outside("all_edges", selection.chosen_edges(db)))
    revision.add_found(db, "accounts", outside("all_sightings", accounts, "protected is not true"))
    # That an account is protected decides whether its posts, and reposts of them, are public.
    protected = outside("all_sightings", accounts, "protected")
    revision.add_found(db, "accounts", protected, emptied(*PROFILE))
    # These may be private only by an original or a handle that the store does not take.
    indirect = f"public is false and (repost_of_id not null or {model.HANDLE_AS_ID} not null)"
    revision.add_found(db, "posts", f"select position from posts where {indirect}", made_private)


def _forget(
    db: Tables, revision: Revision, known: forgotten.Digests, is_new: str
) -> forgotten.Digests:
    """New rows may show whose a forgotten handle is, and so reach stored rows too."""
    learnt = forgotten.learnt(db, known, is_new)
    if "authors" in learnt:
        learnt = forgotten.joined(learnt, forgotten.learnt(db, forgotten.joined(known, learnt)))
    for digests, where in ((known, is_new), (learnt, "true")):
        for table, query in forgotten.rows_reached(db, digests, where):
            revision.add_found(db, table, query)
    return learnt
